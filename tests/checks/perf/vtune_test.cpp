#include "tests/checks/perf/kernel.h"

namespace cluster_check::perf_vtune {
namespace {

constexpr auto id = "perf.vtune";

std::string collecting(const Node& node, const std::string& analysis) {
    return verdict(
        run_check(id, node, {}, job_of({.tool = Profiler::vtune, .analysis = analysis})));
}

TEST_CASE("VTune: nothing is asked of a node where nobody plans to run it") {
    CHECK(verdict(run_check(id, perf_node({.level = 3}))) == "skip");
    CHECK(verdict(run_check(id, with_vtune_driver(perf_node(), EACCES))) == "pass");
}

TEST_CASE("VTune: either the driver or perf events will do") {
    const FakeNode barred = perf_node({.level = 3});
    CHECK(collecting(with_vtune_driver(barred), "uarch-exploration") == "pass");
    CHECK(collecting(perf_node(), "uarch-exploration") == "pass");
    CHECK(collecting(barred, "uarch-exploration") == "fail no-collector");
    CHECK(collecting(perf_node({.pmu = false}), "") == "warn no-collector");
    CHECK(collecting(barred, "hotspots") == "pass");
}

TEST_CASE("VTune: a driver that cannot be used") {
    CHECK(collecting(with_vtune_driver(perf_node({.level = 3}), EACCES), "memory-access") ==
          "fail driver-closed");
    CHECK(collecting(with_vtune_driver(perf_node(), EACCES), "") == "warn driver-closed");
    CHECK(collecting(with_vtune_driver(perf_node(), ENOENT), "") == "warn no-device");
    const Job job = job_of({.tool = Profiler::vtune});
    CHECK_HAS(advice(run_check(id, with_vtune_driver(perf_node(), EACCES), {}, job)),
              "$(id -nu 1000)");
}

TEST_CASE("VTune: memory bandwidth needs whole CPUs") {
    CHECK(collecting(perf_node(), "memory-access") == "warn per-process");
    CHECK(collecting(perf_node({.level = 0}), "memory-access") == "pass");
}

}  // namespace
}  // namespace cluster_check::perf_vtune
