#include "checks/bench/speed_test.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "checks/bench/survey.h"
#include "node/machine.h"

namespace cluster_check::bench {
namespace {

/// Healthy sockets differ by up to a tenth under full load.
constexpr double slow_below = 0.8;

double in_hundredths(double value) { return std::round(value * 100) / 100; }

std::string subject_of(const SpeedTest& test, Numbers ids) {
    std::sort(ids.begin(), ids.end());
    return fmt::format("{}{}", test.prefix, format_number_list(ids));
}

void judge_results(const SpeedTest& test, std::span<const Unit> units, Verdict& verdict) {
    Numbers wrong;
    for (const Unit& unit : units) {
        if (unit.wrong) wrong.push_back(unit.id);
    }
    if (wrong.empty()) return;
    verdict.fail({
        .code = test.wrong,
        .subject = subject_of(test, wrong),
        .observed = "a result differs from the one that is known to be right",
        .expected = "exact results",
        .remedies = test.if_wrong(),
        .action = Action::hold,
    });
}

/// `siblings` are of one kind, and none is in doubt.
void compare_siblings(const SpeedTest& test, std::span<const Unit> siblings, bool is_virtual,
                      Verdict& verdict) {
    std::vector<double> rates;
    for (const Unit& unit : siblings) rates.push_back(unit.rate);
    // Not the median: half of them are slow when one socket of two is.
    const double usual = upper_quartile(rates);
    Numbers slow;
    for (const Unit& unit : siblings) {
        if (unit.rate < slow_below * usual) slow.push_back(unit.id);
    }
    if (slow.empty()) return;
    const std::string observed =
        fmt::format("{}{:.1f} {}", slow.size() > 1 ? "down to " : "",
                    *std::min_element(rates.begin(), rates.end()), test.measure);
    if (is_virtual) {
        return verdict.note(fmt::format(
            "{}: {} against {:.1f}, but in a virtual machine another guest can cause that",
            subject_of(test, slow), observed, usual));
    }
    verdict.warn({
        .code = test.slow,
        .subject = subject_of(test, slow),
        .observed = observed,
        .expected = fmt::format("at least {:.0f}% of the {:.1f} {} that other {}s like it reach",
                                slow_below * 100, usual, test.measure, test.unit),
        .remedies = test.if_slow(),
    });
}

void judge_siblings(const SpeedTest& test, std::span<const Unit> units, bool is_virtual,
                    Verdict& verdict) {
    std::map<std::string, std::vector<Unit>> kinds;
    std::map<std::string, Numbers> doubts;
    for (const Unit& unit : units) {
        unit.doubt.empty() ? kinds[unit.kind].push_back(unit)
                           : doubts[unit.doubt].push_back(unit.id);
    }
    Numbers alone;
    for (const auto& [kind, siblings] : kinds) {
        if (siblings.size() == 1) alone.push_back(siblings[0].id);
        compare_siblings(test, siblings, is_virtual, verdict);
    }
    for (const auto& [doubt, ids] : doubts) {
        verdict.note(
            fmt::format("{}: may be faster than measured; {}", subject_of(test, ids), doubt));
    }
    if (!alone.empty() && units.size() > 1) {
        verdict.note(fmt::format("{}: no {} with like CPUs in use to compare with",
                                 subject_of(test, alone), test.unit));
    }
}

void judge_total(const SpeedTest& test, const Context& context, std::span<const Unit> units,
                 double total, Verdict& verdict) {
    const auto min = context.settings.find(test.min);
    if (!min || total >= *min) return;
    const std::string observed = fmt::format("{:.1f} {}", total, test.measure);
    const std::string expected =
        fmt::format("at least {} {}{}", *min, test.measure, context.settings.cite(test.min));

    // The bound is for the whole of an idle node. A lesser test fails it only if it would fall
    // short with all that it lacked made up for, twice over.
    std::string doubt;
    double made_up = 0;
    for (const Unit& unit : units) {
        made_up += unit.rate / std::max(unit.share, 0.001);
        if (!unit.doubt.empty()) doubt = unit.doubt;
    }
    const std::size_t usable = usable_cpus(context.node).size();
    const std::size_t online = online_cpus(context.node).size();
    made_up *= static_cast<double>(online) / static_cast<double>(usable);
    if (usable < online)
        doubt = fmt::format("this process may use only {} of {} CPUs", usable, online);
    if (!doubt.empty() && (2 * made_up >= *min || total == 0)) {
        return verdict.unknown("", fmt::format("{} and not {}, but {}", observed, expected, doubt));
    }
    verdict.fail({
        .code = test.too_slow,
        .observed = doubt.empty() ? observed : fmt::format("{} ({})", observed, doubt),
        .expected = expected,
        .remedies = test.if_slow(),
    });
}

}  // namespace

void run_speed_test(const SpeedTest& test, const Context& context, Verdict& verdict) {
    if (context.node.captured()) throw Skip{"a captured machine cannot be measured"};
    const Numbers cpus = usable_cpus(context.node);
    const Json reply =
        context.node.probe(test.probe, {format_number_list(cpus)}).require("the speed test");
    if (reply["declined"].is_text()) {
        if (context.settings.given(test.min)) throw Unreadable{reply["declined"].text()};
        throw Skip{reply["declined"].text()};
    }

    std::vector<Unit> units;
    double total = 0;
    Strings each;
    for (const Json& item : reply["units"].items()) {
        const Unit& unit = units.emplace_back(unit_from_json(item));
        total += unit.rate;
        each.push_back(fmt::format("{}{} {:.1f}", test.prefix, unit.id, unit.rate));
    }
    verdict.fact("kernel", reply["kernel"]);
    verdict.metric(test.metric, in_hundredths(total));
    verdict.metric("threads", cpus.size());
    verdict.summary(
        fmt::format("{:.1f} {} on {}", total, test.measure, plural(cpus.size(), "CPU")));
    if (units.size() > 1) verdict.note(fmt::format("{}: {}", test.measure, join_some(each, 16)));
    judge_results(test, units, verdict);
    judge_siblings(test, units, reply["virtual"].flag(), verdict);
    judge_total(test, context, units, total, verdict);
    const auto in_doubt = [](const Unit& unit) { return !unit.doubt.empty(); };
    if (!context.settings.given(test.min) && std::all_of(units.begin(), units.end(), in_doubt)) {
        throw Skip{fmt::format("{:.1f} {}, but {}", total, test.measure, units.at(0).doubt)};
    }
}

}  // namespace cluster_check::bench
