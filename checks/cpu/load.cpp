#include "checks/check.h"
#include "checks/cpu/census.h"
#include "node/machine.h"

namespace cluster_check::cpu_load {
namespace {

/// "40", "1.5/core" or "2/thread".
struct Load {
    static constexpr std::string_view name = "load";
    enum class Per { node, core, thread };

    double value;
    Per per;

    static Load parse(std::string_view text) {
        if (!contains(text, "/")) return {parse_number(text), Per::node};
        constexpr std::string_view units[] = {"node", "core", "thread"};
        const auto [number, unit] = cut(text, '/');
        return {parse_number(number), static_cast<Per>(choose("unit", trim(unit), units))};
    }
};

constexpr Param<Load> max_1m{"max_1m", "",
                             "Fail when the 1-minute load reaches this: 40, 1.5/core or 2/thread."};
constexpr Param<Load> max_5m{"max_5m", "", "The same for the 5-minute load."};
constexpr Param<Load> max_15m{"max_15m", "", "The same for the 15-minute load."};
constexpr ParamInfo params[] = {max_1m, max_5m, max_15m};

constexpr Code overloaded{"overloaded", "the load is too high"};
constexpr Code codes[] = {overloaded};

constexpr const char* loadavg_path = "/proc/loadavg";

struct Average {
    const Param<Load>& bound;
    const char* span;
};
constexpr Average averages[] = {{max_1m, "1m"}, {max_5m, "5m"}, {max_15m, "15m"}};

/// The bound for the whole node, and how to say it.
std::pair<double, std::string> resolve(const Node& node, Load load) {
    if (load.per == Load::Per::node) return {load.value, fmt::format("under {}", load.value)};
    const bool by_core = load.per == Load::Per::core;
    const std::uint64_t count = by_core ? count_cores(node) : online_cpus(node).size();
    const double whole = load.value * static_cast<double>(count);
    return {whole, fmt::format("under {:g}, which is {} x {}", whole, load.value,
                               plural(count, by_core ? "core" : "thread"))};
}

Problem too_high(const Average& average, double load, std::string expected) {
    return {
        .code = overloaded,
        .subject = average.span,
        .observed = fmt::format("load {}", load),
        .expected = std::move(expected),
        .source = loadavg_path,
        .remedies = {Who::admin, "See whose threads are running (R) or waiting for I/O (D).",
                     "ps -eLo state,user,comm | grep '^[RD]' | sort | uniq -c | sort -rn | head"},
    };
}

void run(const Context& context, Verdict& verdict) {
    const std::string text = read_text(context.node, loadavg_path);
    const auto columns = words(text);
    std::vector<double> loads;
    for (const Average& average : averages) {
        const auto load = columns.size() < 3 ? std::nullopt : to_double(columns[loads.size()]);
        if (!load) throw malformed(loadavg_path, text, "three load averages");
        loads.push_back(*load);
        verdict.metric(fmt::format("load_{}", average.span), *load);
        if (const auto bound = context.settings.find(average.bound)) {
            const auto [most, expected] = resolve(context.node, *bound);
            if (*load < most) continue;
            verdict.fail(too_high(average, *load, expected + context.settings.cite(average.bound)));
        }
    }
    verdict.summary(fmt::format("load {}", loads[0]));
    if (!context.settings.empty()) return;

    // A node that is full of jobs has a load of one for each thread, and that is as it should be.
    const auto [most, expected] = resolve(context.node, {2, Load::Per::thread});
    if (loads[0] >= most && loads[1] >= most)
        verdict.warn(too_high(averages[1], loads[1], expected));
}

constexpr Manual manual{
    .symptoms = R"(
Everything on the node is slow, and a parallel job runs at the pace of its ranks there.)",
    .cause = R"(
More threads want to run than there are CPUs: each rank has started a thread for every core, or an
earlier job has left processes behind. Threads that wait for a hung file system also count.)",
    .reads = R"(
/proc/loadavg. A load that reaches a given bound fails. With no bound, the check warns when both the
1-minute and the 5-minute load are twice the number of hardware threads.)",
    .cures = R"(
Set OMP_NUM_THREADS so that ranks x threads fits the cores. End what process.strays reports. If the
threads are in state D, see fs.mounts and process.stuck.)",
};

}  // namespace

extern constexpr Check check{
    .id = "cpu.load",
    .summary = "The node is not overloaded",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
};

}  // namespace cluster_check::cpu_load
