#include "tests/checks/perf/kernel.h"

namespace cluster_check::perf_gpu {
namespace {

constexpr auto id = "perf.gpu";

FakeNode with_driver(std::string_view admin_only) {
    return FakeNode::typical().file(
        "/proc/driver/nvidia/params",
        fmt::format("ResmanDebugLevel: 4294967295\nRmProfilingAdminOnly: {}\n", admin_only));
}

Job ncu() { return job_of({.tool = Profiler::nsight, .gpu_counters = true}); }

TEST_CASE("GPU counters: incident 12, reserved ones matter to GPU profiling only") {
    CHECK(verdict(run_check(id, with_driver("1"))) == "pass");
    Job nsys = job_of({.tool = Profiler::nsight});
    CHECK(verdict(run_check(id, with_driver("1"), {}, nsys)) == "warn admin-only");
    nsys.program = {"./a.out"};
    CHECK(verdict(run_check(id, with_driver("1"), {}, nsys)) == "pass");

    const Result result = run_check(id, with_driver("1"), {}, ncu());
    REQUIRE(verdict(result) == "fail admin-only");
    CHECK(result.findings[0].action == Action::none);
    CHECK_HAS(advice(result), "NVreg_RestrictProfilingToAdminUsers=0");
    CHECK(verdict(run_check(id, with_driver("1").root(), {}, ncu())) == "pass");
    CHECK(verdict(run_check(id, with_driver("0"), {}, ncu())) == "pass");
}

TEST_CASE("GPU counters: DCGM is in the way only of a profiler") {
    const FakeNode node = with_driver("0").process(900, "nv-hostengine");
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(verdict(run_check(id, node, {}, ncu())) == "warn held-by-dcgm");
}

TEST_CASE("GPU counters: no driver, or an odd one") {
    CHECK(verdict(run_check(id, FakeNode::typical())) == "skip");
    CHECK(verdict(run_check(id, FakeNode::typical(), {}, ncu())) == "warn no-driver");
    CHECK(verdict(run_check(id, with_driver("maybe"))) == "error unreadable");
}

}  // namespace
}  // namespace cluster_check::perf_gpu
