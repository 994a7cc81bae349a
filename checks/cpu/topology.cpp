#include "checks/check.h"
#include "checks/cpu/census.h"
#include "node/machine.h"

namespace cluster_check::cpu_topology {
namespace {

constexpr Param<Count> packages{"packages", "", "Sockets that the node must have."};
constexpr Param<Count> cores{"cores", "", "Cores that it must have online, in all."};
constexpr Param<Count> threads{"threads", "", "Hardware threads that it must have online, in all."};
constexpr Param<Count> numa_nodes{"numa_nodes", "", "NUMA nodes that it must have."};
constexpr ParamInfo params[] = {packages, cores, threads, numa_nodes};

constexpr Code wrong_count{"wrong-count", "the processors are not the expected ones"};
constexpr Code cpus_offline{"cpus-offline", "installed CPUs are offline"};
constexpr Code codes[] = {wrong_count, cpus_offline};

constexpr Tolerance tolerances[] = {{packages.name, Compare::capacity},
                                    {cores.name, Compare::capacity}};

using Cpus = std::vector<std::uint64_t>;

struct Level {
    const Param<Count>& param;
    std::uint64_t Census::*count;
    std::string_view noun;
    const char* cure;
};

constexpr Level levels[] = {
    {packages, &Census::packages, "socket",
     "Look in the BMC's event log for a processor that was disabled."},
    {cores, &Census::cores, "core",
     "Look for offline CPUs, and for cores that the BIOS has disabled."},
    {threads, &Census::threads, "thread",
     "Look for offline CPUs, and compare the SMT setting with that of the other nodes."},
    {numa_nodes, &Census::numa_nodes, "NUMA node",
     "Compare the BIOS's NUMA settings (SNC, NPS, interleaving) with those of the other nodes."},
};

/// POWER numbers a core's threads in a row, and its tools leave the first few of each online.
bool same_threads_of_each_core(const Cpus& present, const Cpus& online) {
    for (const std::uint64_t per_core : {2, 4, 8}) {
        for (std::uint64_t kept = 1; kept < per_core; kept *= 2) {
            Cpus expected = present;
            std::erase_if(expected, [&](std::uint64_t cpu) { return cpu % per_core >= kept; });
            if (expected == online) return true;
        }
    }
    return false;
}

/// An offline CPU does not say which core it is part of, so this goes by the numbers.
bool only_smt_is_off(const Node& node, const Cpus& present, const Cpus& online) {
    const std::string smt = "/sys/devices/system/cpu/smt/";
    const std::string control = peek_text(node, smt + "control").value_or("notimplemented");
    if (control == "notsupported") return false;
    if (control == "notimplemented") return same_threads_of_each_core(present, online);
    const bool even = present.size() % online.size() == 0;
    // Some sites leave the switch on, and take each second thread offline by hand.
    if (control == "on") {
        return peek_count(node, smt + "active") == 0 ? even
                                                     : same_threads_of_each_core(present, online);
    }
    // In a hybrid processor, only some of the cores have a second thread.
    return even || present.size() < 2 * online.size();
}

/// The file `offline` is no help here: it also lists sockets that were never fitted.
void judge_offline(const Node& node, Verdict& verdict) {
    const std::string path = "/sys/devices/system/cpu/present";
    const auto text = find_text(node, path);
    if (!text) return;
    const auto present = parse_number_list(*text);
    if (!present) throw malformed(path, *text, "a list of CPUs");
    const Cpus& online = online_cpus(node);
    Cpus offline;
    std::set_difference(present->begin(), present->end(), online.begin(), online.end(),
                        std::back_inserter(offline));
    if (offline.empty()) return;
    if (only_smt_is_off(node, *present, online)) {
        verdict.note(fmt::format("SMT is switched off or down, which leaves {} offline",
                                 plural(offline.size(), "thread")));
        return;
    }
    const std::string list = format_number_list(offline);
    verdict.warn({
        .code = cpus_offline,
        .observed = fmt::format("{} of {} CPUs offline: {}", offline.size(), present->size(), list),
        .expected = "every installed CPU online",
        .source = path,
        .remedies = {Remedy{Who::admin, "See whether the kernel gave a reason.",
                            "sudo dmesg | grep -iE 'smpboot|offline|machine check'"},
                     Remedy{Who::admin, "If nothing is wrong with them, bring them back.",
                            "sudo chcpu --enable " + list}},
    });
}

void run(const Context& context, Verdict& verdict) {
    const Census census = take_census(context.node);
    if (!census.without_hwloc.empty()) {
        verdict.note("counted in sysfs, because hwloc could not: " + census.without_hwloc);
    }
    std::string summary = plural(census.packages, "socket") + ", " + plural(census.cores, "core");
    if (census.threads != census.cores) summary += ", " + plural(census.threads, "thread");
    verdict.summary(summary);

    for (const Level& level : levels) {
        const std::uint64_t count = census.*level.count;
        verdict.fact(level.param.name, count);
        const auto wanted = context.settings.find(level.param);
        if (!wanted || *wanted == count) continue;
        verdict.fail({
            .code = wrong_count,
            .subject = std::string{level.param.name},
            .observed = plural(count, level.noun),
            .expected = plural(*wanted, level.noun) + context.settings.cite(level.param),
            .source = "/sys/devices/system",
            .remedies = {Who::admin, level.cure, "lscpu"},
        });
    }
    judge_offline(context.node, verdict);
}

std::vector<Pin> baseline(const Context& context) {
    const Census census = take_census(context.node);
    Json parameters;
    for (const Level& level : levels) parameters.set(level.param.name, census.*level.count);
    return {{"The processors, as they are online now.", parameters}};
}

constexpr Manual manual{
    .symptoms = R"(
One node runs a job at half the speed of the others, ranks cannot be bound to their cores, or the
scheduler refuses the node for a low socket, core or thread count.)",
    .cause = R"(
The firmware has disabled a processor or some cores, CPUs were taken offline and forgotten, or a
new board or BIOS came with other settings for SMT and NUMA.)",
    .reads = R"(
The whole machine through hwloc, whatever the caller's cpuset and HWLOC_* variables say. Where
hwloc 2 cannot be loaded, the same is counted in /sys/devices/system. A GPU's memory does not count
as a NUMA node. Each parameter that is given must be met exactly. hwloc's count is kept in the
state folder until a CPU or NUMA node goes on or off line, or the node reboots.

CPUs that are present but not online warn, unless they are the threads that switching SMT off
leaves unused. Give 'threads' to make them a failure.)",
    .cures = R"(
Bring offline CPUs back with chcpu --enable, and look for maxcpus or nr_cpus on the kernel's
command line. For a lost socket or core, read the BMC's event log. Otherwise compare the BIOS
settings with those of a good node.)",
};

}  // namespace

extern constexpr Check check{
    .id = "cpu.topology",
    .summary = "All sockets, cores and threads are there and online",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .baseline = baseline,
    .tolerances = tolerances,
};

}  // namespace cluster_check::cpu_topology
