#include "checks/bench/measure.h"
#include "checks/bench/speed_test.h"

namespace cluster_check::bench_flops {
namespace {

constexpr Param<Number> min{"min", "", "Fail below this many GFLOP/s for the whole node."};
constexpr ParamInfo params[] = {min};

constexpr Code slow_core{"slow-core", "a core is slower than its siblings"};
constexpr Code too_slow{"too-slow", "the processors are too slow"};
constexpr Code wrong_result{"wrong-result", "a core computes wrong results"};
constexpr Code codes[] = {slow_core, too_slow, wrong_result};

constexpr Tolerance tolerances[] = {{"gflops", Compare::low, 0.15}};

Remedies if_slow() {
    return {Remedy{Who::admin, "Look for a capped clock, throttling or a stray process.",
                   "cluster-check cpu process.strays"},
            Remedy{Who::admin, "If there is none, check cooling, power supplies and power caps.",
                   "sudo ipmitool sel elist"}};
}

Remedies if_wrong() {
    return {Who::admin,
            "Keep jobs off this node and distrust their recent results. Undo any overclocking or "
            "undervolting; otherwise have the processor replaced."};
}

void run(const Context& context, Verdict& verdict) {
    bench::run_speed_test({.probe = bench::flops_probe,
                           .min = min,
                           .metric = "gflops",
                           .measure = "GFLOP/s",
                           .unit = "core",
                           .prefix = "cpu",
                           .slow = slow_core,
                           .too_slow = too_slow,
                           .wrong = wrong_result,
                           .if_slow = if_slow,
                           .if_wrong = if_wrong},
                          context, verdict);
}

constexpr Manual manual{
    .symptoms = R"(
A parallel job is slower whenever it includes this node, and its other ranks wait in collectives.)",
    .cause = R"(
One core or socket runs at a lower clock: a loose heat sink, a failed fan or power supply, a power
cap, or a frequency limit that a job left behind. Rarely, a core computes wrong results.)",
    .reads = R"(
For about a second, a thread pinned to each CPU that the caller may use does double-precision
multiply-adds with AVX-512, AVX2 or NEON, and checks every result. It needs hwloc 2. A core's rate
is the upper quartile of the milliseconds in which its threads had their CPUs to themselves. The
metric 'gflops' is the sum over the cores. A core is named after its first CPU.

A core under 80% of its siblings is a warning. Siblings are cores of the same kind, with as many
threads in use, in sockets with as many in use. A core is left out if other work never let it run
undisturbed, ran on its other thread, or kept a quarter of its socket busy. In a virtual machine a
slow core is only a note, since other guests cannot be seen. If all are left out, the check is
skipped.

'min' is for the whole of an idle node. A disturbed test, or one on some of the CPUs, that misses it
is an error and not a failure, unless it misses by far more than that explains.)",
    .cures = R"(
cpu.frequency shows limits and throttling, and the BMC's log shows heat and power. To find a node
whose cores are all slow, compare nodes with 'cluster-check fleet', or set min to nine tenths of
what a healthy one reaches.)",
};

}  // namespace

extern constexpr Check check{
    .id = "bench.flops",
    .summary = "Every core computes right, and as fast as its siblings",
    .scope = Scope::node,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .timeout = 30s,
    .tolerances = tolerances,
};

}  // namespace cluster_check::bench_flops
