#include "tests/checks/perf/kernel.h"

namespace cluster_check::perf_ptrace {
namespace {

constexpr auto id = "perf.ptrace";

FakeNode at_scope(int scope) {
    return FakeNode::typical().file("/proc/sys/kernel/yama/ptrace_scope", std::to_string(scope));
}

TEST_CASE("ptrace: incident 11, a note at scope 1 and a warning above") {
    CHECK(verdict(run_check(id, FakeNode::typical())) == "pass");
    CHECK(run_check(id, at_scope(0)).notes.empty());
    CHECK(verdict(run_check(id, at_scope(1))) == "pass");
    CHECK_HAS(run_check(id, at_scope(1)).notes.at(0), "single-copy");
    CHECK(verdict(run_check(id, at_scope(2))) == "warn restricted");
    CHECK_HAS(advice(run_check(id, at_scope(2))), "kernel.yama.ptrace_scope=0");
    CHECK_HAS(advice(run_check(id, at_scope(3))), "reboot");
    CHECK(verdict(run_check(id, at_scope(4))) == "error unreadable");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured())) == "skip");
}

TEST_CASE("ptrace: it stops VTune's user-mode sampling, but not perf, and drains nothing") {
    const Job hotspots = job_of({.tool = Profiler::vtune, .analysis = "hotspots"});
    const Result result = run_check(id, at_scope(1), {}, hotspots);
    REQUIRE(verdict(result) == "fail tracing-barred");
    CHECK(result.findings[0].action == Action::none);
    CHECK(verdict(run_check(id, at_scope(1).root(), {}, hotspots)) == "pass");
    for (const Job& job : {job_of({.tool = Profiler::vtune, .analysis = "memory-access"}),
                           job_of({.tool = Profiler::perf_record, .attach = {7}})}) {
        CHECK(verdict(run_check(id, at_scope(1), {}, job)) == "pass");
    }
}

}  // namespace
}  // namespace cluster_check::perf_ptrace
