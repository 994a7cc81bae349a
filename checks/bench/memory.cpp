#include "checks/bench/measure.h"
#include "checks/bench/speed_test.h"

namespace cluster_check::bench_memory {
namespace {

constexpr Param<Number> min{"min", "", "Fail below this many GB/s for the whole node."};
constexpr ParamInfo params[] = {min};

constexpr Code slow_node{"slow-numa-node", "a NUMA node's memory is slower than its siblings'"};
constexpr Code too_slow{"too-slow", "memory is too slow"};
constexpr Code wrong_result{"wrong-result", "memory returns wrong data"};
constexpr Code codes[] = {slow_node, too_slow, wrong_result};

constexpr Tolerance tolerances[] = {{"gb_per_s", Compare::low, 0.15}};

Remedies if_slow() {
    return {Remedy{Who::admin, "Look for lost memory and for errors that are being corrected.",
                   "cluster-check memory"},
            Remedy{Who::admin, "See that every channel has a DIMM, and that all run at one speed.",
                   "sudo dmidecode --type 17 | grep -E 'Locator|Size|Speed'"}};
}

Remedies if_wrong() {
    return {Who::admin,
            "Keep jobs off this node and distrust their recent results. See that ECC is on, and "
            "find the DIMM with the vendor's memory test.",
            "cluster-check memory.ecc kernel.log"};
}

void run(const Context& context, Verdict& verdict) {
    bench::run_speed_test({.probe = bench::memory_probe,
                           .min = min,
                           .metric = "gb_per_s",
                           .measure = "GB/s",
                           .unit = "NUMA node",
                           .prefix = "node",
                           .slow = slow_node,
                           .too_slow = too_slow,
                           .wrong = wrong_result,
                           .if_slow = if_slow,
                           .if_wrong = if_wrong},
                          context, verdict);
}

constexpr Manual manual{
    .symptoms = R"(
Stencil, sparse and other memory-bound codes are slower on this node, or on half of its ranks, while
compute-bound ones are not.)",
    .cause = R"(
A DIMM is missing, disabled or in the wrong slot, so that the channels are not filled evenly. Or the
memory trained at a lower speed, is throttled for heat, or is busy correcting errors.)",
    .reads = R"(
For about a second, a thread pinned to each CPU that the caller may use runs STREAM's triad in
double precision on memory that it touched first, with non-temporal stores and without. Then it
checks the results. It needs hwloc 2. A NUMA node's rate is the upper quartile of the milliseconds
in which its threads had their CPUs to themselves. The metric 'gb_per_s' is the sum over the nodes,
at 24 bytes for an element and 10^9 bytes to the GB.

The arrays are 4 to 12 times the caches, and at most half of what free memory, control groups and
ulimit leave. With less room the check is skipped, or is an error if 'min' is set.

A NUMA node under 80% of its siblings is a warning. Siblings have the same cores and caches in use.
A node is left out if other work never let it run undisturbed or ran on CPUs outside the test, or if
the arrays landed on another node. In a virtual machine a slow node is only a note, since other
guests cannot be seen. If all are left out, the check is skipped.

'min' is for the whole of an idle node. A disturbed test, or one on some of the CPUs, that misses it
is an error and not a failure, unless it misses by far more than that explains.)",
    .cures = R"(
Reseat or replace the DIMM, and fill the channels as the board's manual says. To find a node whose
memory is all slow, compare nodes with 'cluster-check fleet', or set min to nine tenths of what a
healthy one reaches.)",
};

}  // namespace

extern constexpr Check check{
    .id = "bench.memory",
    .summary = "Every NUMA node's memory is as fast as its siblings'",
    .scope = Scope::node,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .timeout = 30s,
    .tolerances = tolerances,
};

}  // namespace cluster_check::bench_memory
