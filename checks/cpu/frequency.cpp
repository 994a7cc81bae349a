#include <set>

#include "checks/check.h"
#include "checks/cpu/census.h"
#include "checks/cpu/clocks.h"
#include "core/lists.h"
#include "node/counters.h"
#include "node/machine.h"

namespace cluster_check::cpu_frequency {
namespace {

constexpr Param<Match> governor{"governor", "", "The governor that every CPU must have."};
constexpr Param<Count> min_mhz{"min_mhz", "", "The clock that every CPU must be allowed to reach."};
constexpr Param<Flag> turbo{"turbo", "", "Whether turbo clocks must be on, or off."};
constexpr Param<Count> max_throttles{"max_throttles", "100",
                                     "Times an hour that a core or socket may slow down for heat. "
                                     "More warn, or fail if this is given."};
constexpr Param<Time> keep{"keep", "1h", "For how long throttling stays reported."};
constexpr ParamInfo params[] = {governor, min_mhz, turbo, max_throttles, keep};
constexpr ParamInfo need_cpufreq[] = {governor, min_mhz, turbo};

constexpr Code wrong_governor{"wrong-governor", "CPUs have the wrong governor"};
constexpr Code capped{"capped", "CPU clocks are capped"};
constexpr Code wrong_turbo{"wrong-turbo", "turbo clocks are not set as expected"};
constexpr Code no_cpufreq{"no-cpufreq", "the kernel does not control the CPU clocks"};
constexpr Code throttled{"throttled", "CPUs slow down because they are too hot"};
constexpr Code codes[] = {wrong_governor, capped, wrong_turbo, no_cpufreq, throttled};

constexpr Tolerance tolerances[] = {{"max_mhz", Compare::majority, 0.03}};

using Cpus = std::vector<std::uint64_t>;

std::string subject_of(const Cpus& cpus) { return "cpu" + format_number_list(cpus); }

std::string source_of(const Clocks& group, const char* file) {
    return cpu_folder(group.cpus.front()) + "cpufreq/" + file;
}

std::string set_frequency(const Clocks& group, const std::string& option) {
    return fmt::format("sudo cpupower -c {} frequency-set {}", format_number_list(group.cpus),
                       option);
}

/// The governor of most CPUs.
std::string usual_governor(const std::vector<Clocks>& groups) {
    const auto users = [&](const Clocks& like) {
        std::size_t count = 0;
        for (const Clocks& group : groups) {
            if (group.governor == like.governor) count += group.cpus.size();
        }
        return std::pair{!like.held_at_lowest(), count};
    };
    const auto fewer = [&](const Clocks& a, const Clocks& b) { return users(a) < users(b); };
    return std::max_element(groups.begin(), groups.end(), fewer)->governor;
}

void judge_governor(const Settings& settings, const Clocks& group, const std::string& usual,
                    Verdict& verdict) {
    const auto wanted = settings.find(governor);
    const bool lowest = group.held_at_lowest();
    if (wanted ? wanted->matches(group.governor) : !lowest && group.governor == usual) return;

    std::string advised = lowest && group.governor == usual ? "performance" : usual;
    std::string expected = lowest ? advised : advised + ", like the other CPUs";
    if (wanted) {
        const bool plain = wanted->text() == literal_pattern(wanted->text());
        advised = plain ? wanted->text() : "performance";
        expected = wanted->text() + settings.cite(governor);
    }
    verdict.report(
        wanted ? Status::fail : Status::warn,
        {
            .code = wrong_governor,
            .subject = subject_of(group.cpus),
            .observed = group.governor + (lowest ? ", which holds the lowest clock" : ""),
            .expected = expected,
            .source = source_of(group, "scaling_governor"),
            .remedies = {Who::admin, "Set the governor.",
                         set_frequency(group, "-g " + shell_quote(advised))},
        });
}

void judge_limit(const Settings& settings, const Clocks& group, Verdict& verdict) {
    const auto least = settings.find(min_mhz);
    const std::uint64_t mhz = group.limit_khz / 1000;
    const std::uint64_t able = group.unlimited_khz / 1000;
    if (mhz >= least.value_or(able - able / 10)) return;
    verdict.report(
        least ? Status::fail : Status::warn,
        {
            .code = capped,
            .subject = subject_of(group.cpus),
            .observed = fmt::format("at most {} MHz", mhz),
            .expected = fmt::format("{} MHz{}", least.value_or(able), settings.cite(min_mhz)),
            .source = source_of(group, "scaling_max_freq"),
            .remedies = {Who::admin,
                         "Lift the cap. If it comes back, look for a power limit or a failed power "
                         "supply in the BMC.",
                         set_frequency(group,
                                       fmt::format("-u {}MHz", std::max(able, least.value_or(0))))},
        });
}

void judge_turbo(const Context& context, Verdict& verdict) {
    const auto on = find_turbo(context.node);
    if (on) verdict.fact("turbo", *on);
    const auto wanted = context.settings.find(turbo);
    if (!wanted || on == wanted) return;
    if (!on) return verdict.unknown("turbo", "this cpufreq driver does not say whether it is on");
    verdict.fail({
        .code = wrong_turbo,
        .observed = *on ? "on" : "off",
        .expected = (*wanted ? "on" : "off") + context.settings.cite(turbo),
        .source = "/sys/devices/system/cpu",
        .remedies = {Who::admin,
                     "Set it in the BIOS, or in intel_pstate/no_turbo or cpufreq/boost.",
                     "cpupower frequency-info"},
    });
}

/// Returns whether the node has cpufreq.
bool judge_clocks(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    std::vector<Clocks> groups;
    const Cpus& cpus = online_cpus(context.node);
    if (exists(context.node, cpu_folder(cpus.front()) + "cpufreq")) {
        for (const auto cpu : cpus) {
            verdict.about(subject_of({cpu}), [&] { add_clocks(context.node, cpu, groups); });
        }
    }
    if (groups.empty()) {
        const ParamInfo* asked = nullptr;
        for (const ParamInfo& param : need_cpufreq) {
            if (settings.given(param)) asked = &param;
        }
        const bool unread = !verdict.result().findings.empty();
        if (asked == nullptr || unread || context.node.captured()) return false;
        verdict.fail({
            .code = no_cpufreq,
            .observed = "no cpufreq driver",
            .expected = fmt::format("one, to meet '{}'{}", asked->name, settings.cite(*asked)),
            .source = cpu_folder(cpus.front()) + "cpufreq",
            .remedies = {Who::admin, "Let the BIOS give the operating system control of P-states.",
                         "cpupower frequency-info"},
        });
        return false;
    }
    const std::string usual = usual_governor(groups);
    std::uint64_t highest = 0;
    for (const Clocks& group : groups) {
        judge_governor(settings, group, usual, verdict);
        judge_limit(settings, group, verdict);
        highest = std::max(highest, group.limit_khz);
    }
    judge_turbo(context, verdict);
    verdict.fact("governor", usual);
    verdict.fact("driver", groups.front().driver);
    verdict.fact("max_mhz", highest / 1000);
    verdict.summary(usual + " governor");
    return true;
}

/// The CPUs of each package, at one read a package.
std::vector<Cpus> packages_of(const Node& node) {
    std::vector<Cpus> packages;
    std::set<std::uint64_t> placed;
    for (const auto cpu : online_cpus(node)) {
        if (placed.contains(cpu)) continue;
        const auto list = peek_text(node, cpu_folder(cpu) + "topology/core_siblings_list");
        const Cpus siblings = parse_number_list(list.value_or("")).value_or(Cpus{});
        const bool sound = std::binary_search(siblings.begin(), siblings.end(), cpu);
        const Cpus& package = packages.emplace_back(sound ? siblings : Cpus{cpu});
        placed.insert(package.begin(), package.end());
    }
    return packages;
}

/// Returns whether the node counts throttling, as Intel's processors do.
bool judge_heat(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Cpus& cpus = online_cpus(node);
    if (!exists(node, cpu_folder(cpus.front()) + "thermal_throttle")) return false;
    const std::uint64_t most = context.settings[max_throttles];
    Counters counters{node, std::string{context.check.id}, context.settings[keep]};
    Cpus hot;
    Growth worst;
    std::string source;
    const auto watch = [&](std::string_view part, const Cpus& sharing) {
        const std::uint64_t cpu = sharing.front();
        const auto path =
            fmt::format("{}thermal_throttle/{}_throttle_count", cpu_folder(cpu), part);
        const std::uint64_t total = find_count(node, path).value_or(0);
        const auto growth = counters.since_zero(fmt::format("{} {}", part, cpu), total, {most, 1h});
        if (!growth) return;
        hot.insert(hot.end(), sharing.begin(), sharing.end());
        if (growth->count <= worst.count) return;
        worst = *growth;
        source = path;
    };
    for (const Cpus& package : packages_of(node)) {
        verdict.about(subject_of(package), [&] { watch("package", package); });
    }
    for (const auto cpu : cpus) verdict.about(subject_of({cpu}), [&] { watch("core", {cpu}); });
    sort_unique(hot);
    for (auto& note : counters.save()) verdict.note(std::move(note));
    if (hot.empty()) return true;
    verdict.report(
        context.settings.given(max_throttles) ? Status::fail : Status::warn,
        {
            .code = throttled,
            .subject = subject_of(hot),
            .observed = fmt::format("throttled {} {}", plural(worst.count, "time"), worst.when()),
            .expected =
                fmt::format("at most {} an hour{}", most, context.settings.cite(max_throttles)),
            .source = source,
            .remedies = {Who::admin, "Check the fans, the air or water flow, and the heat sink.",
                         "sudo ipmitool sdr elist"},
            .action = Action::hold,
        });
    return true;
}

void run(const Context& context, Verdict& verdict) {
    const bool has_clocks = judge_clocks(context, verdict);
    const bool counts_heat = judge_heat(context, verdict);
    if (has_clocks || !verdict.result().findings.empty()) return;
    if (!counts_heat) throw Skip{"the kernel does not control the clocks"};
    verdict.summary("not throttled");
}

constexpr Manual manual{
    .symptoms = R"(
One node is slower than its equals, or timings differ from run to run. Nothing is logged.)",
    .cause = R"(
A job or a tuning daemon changed the governor or capped the clock and did not put it back; the
firmware limits power after losing a power supply; or a fan or a heat sink has failed.)",
    .reads = R"(
cpufreq and thermal_throttle of each online CPU, under /sys/devices/system/cpu.

With no config it warns of CPUs whose governor differs from the others', of a 'powersave' that
really holds the lowest clock (under intel_pstate and amd-pstate-epp it does not), of a limit over
10% below what the CPU can do, and of frequent throttling. A parameter that is given and not met
fails. Throttling then holds the node until a person resumes it, because an idle node cools down.)",
    .cures = R"(
Set the governor and the limit with cpupower frequency-set, and make them last in the tuned profile
or the scheduler's epilogue. For throttling, compare the BMC's sensors with those of a good node.)",
};

}  // namespace

extern constexpr Check check{
    .id = "cpu.frequency",
    .summary = "The CPUs may run at full speed",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .tolerances = tolerances,
};

}  // namespace cluster_check::cpu_frequency
