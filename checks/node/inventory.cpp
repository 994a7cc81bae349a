#include "checks/check.h"
#include "checks/node/items.h"

namespace cluster_check::node_inventory {
namespace {

bool is_of_adapter(std::string_view name) {
    return name.starts_with(firmware_prefix) || name.starts_with(board_prefix);
}

struct Expectation {
    static constexpr std::string_view name = "NAME=PATTERN";

    std::string item;  ///< May be a glob.
    Pattern value;

    static Expectation parse(std::string_view text) {
        const std::string item = lowercase(trim(cut(text, '=').first));
        const auto value = trim(cut(text, '=').second);
        if (value.empty()) {
            throw BadInput{fmt::format("'{}' is not NAME=PATTERN, such as bios=2.19.*", text)};
        }
        const Strings known = inventory_names();
        const auto fits = [&](const std::string& known_name) {
            return glob_matches(item, known_name);
        };
        if (!is_of_adapter(item) && std::none_of(known.begin(), known.end(), fits)) {
            throw unknown_name("item", item, known);
        }
        return {item, Pattern{value}};
    }
};

constexpr Param<Many<Expectation>> expect{
    "expect", "",
    "What items must be, as in { bios = \"2.19.*\", \"firmware_mlx5_*\" = \"28.39.*\" }."};
constexpr ParamInfo params[] = {expect};

constexpr Code differs{"differs", "a version or setting is not the expected one"};
constexpr Code missing{"missing", "something that is expected is not there"};
constexpr Code codes[] = {differs, missing};

constexpr Tolerance tolerances[] = {
    {"product", Compare::model},
    {"vendor", Compare::model},
    {"cpu_model", Compare::model},
};

/// Returns false if a captured tree does not hold the answer.
bool judge(const Context& context, const Expectation& wanted,
           const std::vector<InventoryItem>& items, Verdict& verdict) {
    const std::string expected = wanted.value.text() + context.settings.cite(expect);
    bool found = false;
    for (const InventoryItem& item : items) {
        if (!glob_matches(wanted.item, lowercase(item.name)) || is_absent(item.value.error))
            continue;
        found = true;
        if (item.value.error != 0) {
            verdict.unknown(item.name, fmt::format("cannot read {}: {}", item.source,
                                                   error_text(item.value.error)));
        } else if (!wanted.value.matches(item.value.text)) {
            verdict.fail({
                .code = differs,
                .subject = item.name,
                .observed = item.value.text.empty() ? "nothing" : item.value.text,
                .expected = expected,
                .source = item.source,
                .remedies = {Who::admin,
                             "Bring the node into line with the others, or the config up to date."},
            });
        }
    }
    if (found || wanted.value.negated()) return true;
    if (context.node.captured() && !is_of_adapter(wanted.item)) return false;
    verdict.fail({
        .code = missing,
        .subject = wanted.item,
        .observed = "this node has no such item",
        .expected = expected,
        .remedies = {Who::admin, "See whether the device is there and its driver is loaded.",
                     "lspci -k"},
    });
    return true;
}

void run(const Context& context, Verdict& verdict) {
    const auto expectations = context.settings.all(expect);
    const bool thorough =
        std::any_of(expectations.begin(), expectations.end(), [](const auto& wanted) {
            return glob_matches(wanted.item, "cpu_model") || glob_matches(wanted.item, "microcode");
        });
    const auto items = read_inventory(context.node, thorough);
    Strings shown;
    std::size_t known = 0;
    for (const InventoryItem& item : items) {
        if (item.value.error != 0) continue;
        ++known;
        verdict.fact(item.name, item.value.text);
        if (item.name == "kernel") shown.push_back("kernel " + item.value.text);
        if (item.name == "bios") shown.push_back("BIOS " + item.value.text);
    }
    for (const Expectation& wanted : expectations) {
        if (!judge(context, wanted, items, verdict))
            verdict.note(wanted.item + " is not in this tree");
    }
    if (!verdict.result().findings.empty()) return;
    if (!verdict.result().notes.empty()) throw Skip{verdict.result().notes.front()};
    if (known == 0) throw Skip{"no versions to be read"};
    verdict.summary(shown.empty() ? plural(known, "item") : join(shown, ", "));
}

std::vector<Pin> baseline(const Context& context) {
    Strings pinned;
    for (const InventoryItem& item : read_inventory(context.node, false)) {
        if (item.value.error != 0 || item.value.text.empty()) continue;
        if (item.name == "product" || item.name == "bios" ||
            item.name.starts_with(firmware_prefix)) {
            pinned.push_back(item.name + "=" + literal_pattern(item.value.text));
        }
    }
    if (pinned.empty()) return {};
    return {{"The model and its firmware. Change these when you upgrade.",
             Json::object({{"expect", pinned}})}};
}

constexpr Manual manual{
    .symptoms = R"(
A job is slow or fails only when certain nodes are in it, and they pass every test by themselves.)",
    .cause = R"(
A node missed an upgrade, booted an old image, or came back from repair with the factory's firmware.)",
    .reads = R"(
These items, which become facts for fleet and diff to compare:

    kernel, os, cmdline, microcode
    bios, bios_date, bios_vendor, vendor, product, board
    firmware_DEVICE, board_DEVICE    of each RDMA adapter
    driver_MODULE                    nvidia, amdgpu, mlx5_core, mlx4_core, hfi1, efa, lustre
    cpu_model                        only when it is expected

The command line leaves out what names one node, such as root= and ip=, and what may be a secret.

Nothing is judged without 'expect'. There, a name may be a glob, and a value is a glob or a /regex/,
which a leading ! negates. An item that differs fails, and so does one that is missing.)",
    .cures = R"(
Upgrade or reimage the node. To see which nodes differ without writing a config:

    cluster-check fleet -w 'cn[001-512]' node.inventory)",
};

}  // namespace

extern constexpr Check check{
    .id = "node.inventory",
    .summary = "Kernel, firmware and drivers are the expected ones",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .baseline = baseline,
    .tolerances = tolerances,
};

}  // namespace cluster_check::node_inventory
