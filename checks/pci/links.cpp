#include <map>
#include <set>

#include "checks/check.h"
#include "checks/pci/aer.h"
#include "checks/pci/expected.h"

namespace cluster_check::pci_links {
namespace {

constexpr Param<Commas<ExpectedCard>> expect{
    "expect", "", "Cards that must be there, with id and least link: 13:00.0=15b3:1003 8GT/s x8."};
constexpr ParamInfo params[] = {expect, max_corrected, keep};

constexpr Code downtrained{"downtrained", "a PCIe link is slower than both of its ends can be"};
constexpr Code narrow_slot{"narrow-slot", "a card has more lanes than its slot gives it"};
constexpr Code too_slow{"too-slow", "a PCIe link is slower than expected"};
constexpr Code missing{"card-missing", "an expected card is not there"};
constexpr Code off_the_bus{"no-answer", "a card has stopped answering"};
constexpr Code codes[] = {downtrained, narrow_slot, too_slow,     missing,
                          off_the_bus, aer_fatal,   aer_nonfatal, aer_corrected};

constexpr const char* retrain =
    "Cut the node's power. If that is no cure, reseat the card and its riser.";

Problem link_problem(Code code, const PciFunction& function, LinkMode now, std::string expected,
                     const char* cure = retrain) {
    return {
        .code = code,
        .subject = function.address,
        .observed = fmt::format("{} at {}", kind_of(function), now.text()),
        .expected = std::move(expected),
        .source = function.path + "current_link_*",
        .remedies = {Who::admin, cure,
                     fmt::format("sudo lspci -vv -s {} | grep Lnk", shell_quote(function.address))},
    };
}

bool falls_short(const Node& node, const PciFunction& function, LinkMode now, LinkMode least,
                 Verdict& verdict) {
    if (now.width == 0 || now.width < least.width) return true;
    if (now.speed == 0 || now.speed >= least.speed) return false;
    // Only amdgpu tells sysfs whether a GPU is at work.
    const bool busy = peek_count(node, function.path + "gpu_busy_percent") >= 90;
    if (busy || !idles_slowly(node, function)) return true;
    verdict.note(fmt::format("{} is at {}, as an idle GPU may be", function.address, now.text()));
    return false;
}

bool is_rdma_adapter(const Node& node, const PciFunction& function) {
    return is_fabric_adapter(node, function) || exists(node, function.path + "infiniband");
}

/// Returns whether the card has a link to judge.
bool judge_card(const Node& node, const Card& card, Verdict& verdict) {
    const PciFunction& function = card.function;
    if (card.port.empty() && !is_fabric_adapter(node, function)) return false;
    if (is_suspended(node, function)) return false;
    const LinkMode now = read_link_mode(node, function.path, "current");
    if (now.width == 0) {
        // A card that has dropped off the bus keeps its folder, and its registers read as all ones.
        constexpr std::uint64_t all_ones = 63;
        if (peek_count(node, function.path + "current_link_width") == all_ones) {
            verdict.warn(link_problem(off_the_bus, function, now, "a link"));
        }
        return false;
    }
    const LinkMode own = read_link_mode(node, function.path, "max");
    if (own.width == 0) return false;
    if (now.width >= own.width && now.speed >= own.speed) return true;

    const LinkMode slot =
        card.port.empty() ? LinkMode{} : read_link_mode(node, function.path + "../", "max");
    const LinkMode best{std::min(own.speed, slot.speed), std::min(own.width, slot.width)};
    if (falls_short(node, function, now, best, verdict)) {
        verdict.warn(
            link_problem(downtrained, function, now, best.text() + ", as card and slot can do"));
    } else if (now.width < own.width &&
               (function.is_display() || is_rdma_adapter(node, function))) {
        verdict.warn(link_problem(
            narrow_slot, function, now, fmt::format("x{}, as the card can do", own.width),
            "Move it to a wider slot, or undo the slot's bifurcation in the BIOS."));
    } else if (slot.width == 0) {
        verdict.note(fmt::format("{} is at {} of {}; its slot does not say what it can do",
                                 function.address, now.text(), own.text()));
        return false;
    } else if (best.width < own.width || best.speed < own.speed) {
        verdict.note(fmt::format("{} could do {}, and its slot {}", function.address, own.text(),
                                 slot.text()));
    }
    return true;
}

/// `found` is what is at its address, if anything.
void judge_expected(const Context& context, const ExpectedCard& wanted, const PciFunction* found,
                    Verdict& verdict) {
    const Node& node = context.node;
    const std::string cited = context.settings.cite(expect);
    if (found != nullptr && !wanted.id.empty()) {
        // An id that cannot be read is not another card's.
        for (const char* file : {"vendor", "device"}) read_count(node, found->path + file);
    }
    const std::string id = found == nullptr ? "nothing" : pci_id(node, *found);
    if (found == nullptr || (!wanted.id.empty() && id != wanted.id)) {
        return verdict.fail({
            .code = missing,
            .subject = wanted.address,
            .observed = id + " at this address",
            .expected = (wanted.id.empty() ? "a card" : wanted.id) + cited,
            .source = "/sys/bus/pci/devices",
            .remedies = {Who::admin, retrain, "lspci -nn"},
        });
    }
    if ((wanted.mode.width == 0 && wanted.mode.speed == 0) || is_suspended(node, *found)) return;
    // A link that reads as nonsense is a fault; a file that cannot be read is not.
    read_count(node, found->path + "current_link_width");
    const LinkMode now = read_link_mode(node, found->path, "current");
    if (falls_short(node, *found, now, wanted.mode, verdict)) {
        verdict.fail(link_problem(too_slow, *found, now, wanted.mode.text() + cited));
    } else if (now.speed == 0 && wanted.mode.speed > 0) {
        throw Unreadable{found->path + "current_link_speed gives no speed"};
    }
}

void run(const Context& context, Verdict& verdict) {
    const auto expected = context.settings.all(expect);
    std::map<std::string_view, const PciFunction*> at;
    for (const PciFunction& function : read_pci_functions(context.node))
        at[function.address] = &function;
    std::set<std::string_view> configured;
    for (const ExpectedCard& card : expected) {
        verdict.about(card.address,
                      [&] { judge_expected(context, card, at[card.address], verdict); });
        if (card.mode.width > 0) configured.insert(card.address);
    }
    std::uint64_t links = 0;
    for (const Card& card : find_cards(context.node)) {
        // What the config says of a link replaces what its two ends say.
        if (configured.contains(card.function.address) || judge_card(context.node, card, verdict))
            ++links;
    }
    const std::size_t counting = judge_aer(context, verdict);
    verdict.metric("links", links);
    if (!verdict.result().findings.empty()) return;
    if (links + counting + expected.size() == 0) throw Skip{"no PCIe link to judge"};
    verdict.summary(links > 0      ? plural(links, "link") + " up to speed"
                    : counting > 0 ? "no errors"
                                   : plural(expected.size(), "card") + " present");
}

std::vector<Pin> baseline(const Context& context) {
    Strings cards;
    for (const ExpectedCard& card : cards_to_expect(context.node)) cards.push_back(card.text());
    if (cards.empty()) return {};
    return {{"Each card and its link. A GPU's speed varies, and is left out.",
             Json::object({{"expect", cards}})}};
}

constexpr Manual manual{
    .symptoms = R"(
One node's network or GPU transfers run at a half or an eighth of the usual rate, with nothing
logged. Or a card vanishes in the middle of a job.)",
    .cause = R"(
A link with a dirty contact or a bad riser trains to fewer lanes or a lower speed, and carries on.)",
    .reads = R"(
The link and AER files under /sys/bus/pci/devices.

A link is judged once, at the card or switch below it, against the lesser of what its two ends can
do. Less than that warns, as does a card
        that has stopped answering. A slot that is narrower than its card warns only for a GPU or an RDMA
adapter. A GPU slows its link down when idle, so its speed counts only while sysfs shows it busy,
which NVIDIA's driver does not. A device that is powered down is not woken. A card in 'expect'
fails if it is missing, or below the link given there.

A fatal error fails for the time 'keep', and holds the node until a person resumes it; after that
it warns. Other uncorrected errors warn for that time, as do corrected ones that come too fast.)",
    .cures = R"(
Take the node off power, which retrains every link; a reboot may not. Then reseat the card and its
riser, and compare the BIOS's link speed and bifurcation with a good node's. If a link is narrow by
design, name it in 'expect' as it is.)",
};

}  // namespace

extern constexpr Check check{
    .id = "pci.links",
    .summary = "PCIe links run at full speed and without errors",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .baseline = baseline,
};

}  // namespace cluster_check::pci_links
