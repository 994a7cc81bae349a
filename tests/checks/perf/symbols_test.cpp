#include "tests/checks/perf/kernel.h"

namespace cluster_check::perf_symbols {
namespace {

constexpr auto id = "perf.symbols";

FakeNode restricted(int restriction, PerfKernel kernel, bool shown = false) {
    return perf_node(kernel)
        .file("/proc/sys/kernel/kptr_restrict", std::to_string(restriction))
        .answer("perf.kallsyms", Reply{shown});
}

TEST_CASE("kernel symbols: hidden ones matter only to a run that samples the kernel") {
    const Job job = job_of({.tool = Profiler::perf_record});
    CHECK(verdict(run_check(id, restricted(1, {.level = 1}))) == "pass");
    CHECK(verdict(run_check(id, restricted(1, {.level = 2}), {}, job)) == "pass");
    CHECK(verdict(run_check(id, restricted(0, {.level = 1}, true), {}, job)) == "pass");
    const Result result = run_check(id, restricted(1, {.level = 1}), {}, job);
    CHECK(verdict(result) == "warn symbols-hidden");
    CHECK_HAS(advice(result), "kptr_restrict=0");
    CHECK_HAS(advice(run_check(id, restricted(2, {.root = true}), {}, job)), "kptr_restrict=1");
    CHECK_HAS(advice(run_check(id, restricted(0, {.root = true}), {}, job)), "CONFIG_KALLSYMS");
}

TEST_CASE("kernel symbols: the watchdog matters only to a run that may fill the counters") {
    const FakeNode node = perf_node().file("/proc/sys/kernel/nmi_watchdog", "1\n");
    const auto counting = [](const Node& on, std::uint64_t events) {
        return verdict(run_check(id, on, {}, job_of({.tool = Profiler::papi, .events = events})));
    };
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(counting(node, 3) == "pass");
    CHECK(counting(node, 4) == "warn counter-taken");
    CHECK(counting(perf_node().file("/proc/sys/kernel/nmi_watchdog", "0\n"), 4) == "pass");
    CHECK(counting(perf_node().broken("/proc/sys/kernel/nmi_watchdog", EIO), 4) ==
          "error unreadable(NMI watchdog)");
}

}  // namespace
}  // namespace cluster_check::perf_symbols
