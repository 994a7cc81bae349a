#include "checks/check.h"
#include "node/counters.h"
#include "node/machine.h"

namespace cluster_check::memory_ecc {
namespace {

constexpr Param<Count> max_corrected{
    "max_corrected", "10",
    "Corrected errors a day on one DIMM. More warn, or fail if this is given."};
constexpr Param<Count> max_uncorrected{"max_uncorrected", "0",
                                       "Uncorrected errors a day on one DIMM. More fail."};
constexpr Param<Count> min_controllers{"min_controllers", "",
                                       "Memory controllers that must report through EDAC."};
constexpr Param<Time> keep{"keep", "24h", "For how long errors stay reported."};
constexpr ParamInfo params[] = {max_corrected, max_uncorrected, min_controllers, keep};

constexpr Code uncorrected{"uncorrected", "uncorrected memory errors"};
constexpr Code old_uncorrected{"old-uncorrected", "uncorrected memory errors since the last boot"};
constexpr Code corrected{"corrected", "many corrected memory errors"};
constexpr Code retired{"retired-pages", "the kernel has retired faulty pages of memory"};
constexpr Code too_few{"too-few-controllers", "memory errors are not being counted"};
constexpr Code codes[] = {uncorrected, old_uncorrected, corrected, retired, too_few};

constexpr const char* edac = "/sys/devices/system/edac/mc";
constexpr const char* read_log = "sudo dmesg | grep -iE 'edac|mce|memory failure'";

/// The errors of one kind on one DIMM, or those that its controller could not place.
struct Tally {
    std::string subject;
    std::string path;
    std::uint64_t total;
    std::optional<Duration> age;
    bool placed;
};

/// `kind` is "ce" or "ue". A controller that has counted nothing costs one read.
std::vector<Tally> read_tallies(const Node& node, const std::string& controller,
                                std::string_view kind) {
    const std::string folder = fmt::format("{}/{}", edac, controller);
    const std::string total_path = fmt::format("{}/{}_count", folder, kind);
    std::uint64_t unplaced = read_count(node, total_path);
    if (unplaced == 0) return {};

    std::optional<Duration> age;
    if (const auto seconds = peek_count(node, folder + "/seconds_since_reset")) {
        age = std::chrono::seconds{std::min<std::uint64_t>(*seconds, UINT32_MAX)};
    }
    std::vector<Tally> tallies;
    const auto add = [&](const std::string& name, const std::string& path,
                         const std::string& label_path) {
        const std::uint64_t total = peek_count(node, path).value_or(0);
        if (total == 0) return;
        const std::string label = peek_text(node, label_path).value_or("");
        tallies.push_back(
            {label.empty() ? controller + "/" + name : label, path, total, age, true});
        unplaced = left_of(unplaced, total);
    };
    const Strings names = find_names(node, folder);
    for (const auto& name : names) {
        if (!name.starts_with("dimm") && !name.starts_with("rank")) continue;
        const std::string dimm = fmt::format("{}/{}", folder, name);
        add(name, fmt::format("{}/dimm_{}_count", dimm, kind), dimm + "/dimm_label");
    }
    // Older kernels place only corrected errors, and do so by row and channel.
    const bool by_row = tallies.empty() && kind == "ce";
    for (const auto& name : names) {
        if (!by_row || !name.starts_with("csrow")) continue;
        for (const auto& file : find_names(node, fmt::format("{}/{}", folder, name))) {
            if (!glob_matches("ch*_ce_count", file)) continue;
            const std::string channel = fmt::format("{}/{}", name, cut(file, '_').first);
            const std::string start = fmt::format("{}/{}", folder, channel);
            add(channel, start + "_ce_count", start + "_dimm_label");
        }
    }
    if (unplaced > 0) tallies.push_back({controller, total_path, unplaced, age, false});
    return tallies;
}

Remedies replace(const Tally& tally) {
    if (!tally.placed) {
        return {Who::admin, "Find the DIMM in the BMC's event log or the kernel's, and replace it.",
                read_log};
    }
    return {Who::admin, "Replace this DIMM. The BMC's event log gives the name of its slot.",
            "sudo ipmitool sel elist"};
}

void judge_uncorrected(const Settings& settings, const Tally& tally, Counters& counters,
                       Verdict& verdict) {
    const std::uint64_t most = settings[max_uncorrected];
    const auto growth = counters.since_zero(tally.path, tally.total, {most, 24h}, tally.age);
    if (!growth && tally.total <= most) return;
    verdict.report(
        growth ? Status::fail : Status::warn,
        {
            .code = growth ? uncorrected : old_uncorrected,
            .subject = tally.subject,
            .observed = growth ? plural(growth->count, "uncorrected error") + " " + growth->when()
                               : plural(tally.total, "uncorrected error") + ", none of them recent",
            .expected = (most == 0 ? "none" : fmt::format("at most {} a day", most)) +
                        settings.cite(max_uncorrected),
            .source = tally.path,
            .remedies = replace(tally),
            .action = Action::hold,
        });
}

void judge_corrected(const Settings& settings, const Tally& tally, Counters& counters,
                     Verdict& verdict) {
    const std::uint64_t most = settings[max_corrected];
    const auto growth = counters.since_zero(tally.path, tally.total, {most, 24h}, tally.age);
    if (!growth) return;
    verdict.report(
        settings.given(max_corrected) ? Status::fail : Status::warn,
        {
            .code = corrected,
            .subject = tally.subject,
            .observed = plural(growth->count, "corrected error") + " " + growth->when(),
            .expected = fmt::format("at most {} a day{}", most, settings.cite(max_corrected)),
            .source = tally.path,
            .remedies = replace(tally),
            .action = Action::hold,
        });
}

/// The only trace of an error where the firmware keeps the counts to itself.
void judge_retired(const Node& node, Verdict& verdict) {
    if (node.captured() && !exists(node, "/proc/meminfo")) return;
    const std::uint64_t bytes = find_meminfo(node, "HardwareCorrupted").value_or(0);
    if (bytes == 0) return;
    verdict.warn({
        .code = retired,
        .observed = format_bytes(bytes) + " retired since the last boot",
        .expected = "none",
        .source = "/proc/meminfo",
        .remedies = {Who::admin,
                     "Find the DIMM and replace it: a reboot puts these pages back in use.",
                     read_log},
    });
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Settings& settings = context.settings;
    const auto controllers = find_numbered(node, edac, "mc");
    verdict.about("retired pages", [&] { judge_retired(node, verdict); });
    if (const auto least = settings.find(min_controllers); least && controllers.size() < *least) {
        verdict.fail({
            .code = too_few,
            .observed = plural(controllers.size(), "memory controller"),
            .expected = fmt::format("at least {}{}", *least, settings.cite(min_controllers)),
            .source = edac,
            .remedies = {Who::admin, "See why the EDAC driver for this processor is not loaded.",
                         read_log},
        });
    }
    if (controllers.empty()) {
        if (!verdict.result().findings.empty()) return;
        throw Skip{"no EDAC controller, so ECC errors are not known"};
    }
    verdict.fact("controllers", controllers.size());

    Counters counters{node, std::string{context.check.id}, settings[keep]};
    const auto judge_all = [&](std::string_view kind, auto judge) {
        std::uint64_t sum = 0;
        for (const auto number : controllers) {
            const std::string controller = fmt::format("mc{}", number);
            verdict.about(controller, [&] {
                for (const Tally& tally : read_tallies(node, controller, kind)) {
                    sum = capped_sum(sum, tally.total);
                    judge(settings, tally, counters, verdict);
                }
            });
        }
        return sum;
    };
    const std::uint64_t bad = judge_all("ue", judge_uncorrected);
    const std::uint64_t mended = judge_all("ce", judge_corrected);
    for (auto& note : counters.save()) verdict.note(std::move(note));
    verdict.metric("uncorrected", bad);
    verdict.metric("corrected", mended);
    if (!verdict.result().findings.empty()) return;
    verdict.summary(bad + mended == 0 ? "no ECC errors" : plural(bad + mended, "ECC error"));
}

constexpr Manual manual{
    .symptoms = R"(
Jobs die with SIGBUS or give wrong results on one node, or it reboots by itself. A storm of
corrected errors makes a node slow long before that.)",
    .cause = R"(
A DIMM is failing, or sits badly in its slot. A reboot clears the counts and mends nothing.)",
    .reads = R"(
The counts of each controller under /sys/devices/system/edac/mc, and where those are not zero, of
each DIMM. HardwareCorrupted in /proc/meminfo. With no controller the errors are not known, and the
check is skipped.

An uncorrected error fails for the time 'keep' after the run that first sees it, and holds the node
until a person resumes it; after that it warns. Corrected errors are judged by their rate. Without
a state folder every uncorrected error counts as new, and the rate is the mean since counting began.)",
    .cures = R"(
Replace the DIMM. EDAC's label gives its socket and channel; the BMC's event log, or ras-mc-ctl with
the board's labels, gives the slot. To keep a node in service until the part arrives, add a waiver
with an 'until' date.)",
};

}  // namespace

extern constexpr Check check{
    .id = "memory.ecc",
    .summary = "No DIMM reports errors",
    .scope = Scope::node,
    .cost = Cost::prolog,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
};

}  // namespace cluster_check::memory_ecc
