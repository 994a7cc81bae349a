#include "tests/checks/perf/kernel.h"

namespace cluster_check::perf_sample {
namespace {

constexpr auto id = "perf.sample";

Json arrived(int samples, int inside) {
    return Json::object({{"samples", samples}, {"inside", inside}});
}

/// The clock samples well, and cycles as told.
std::string with_cycles(const Json& cycles, const Job& job = {}) {
    const FakeNode node = perf_node().answer("perf.sample", [&](const Strings& args) {
        return Reply{args[0] == "cycles" ? cycles : arrived(100, 100)};
    });
    return verdict(run_check(id, node, {}, job));
}

TEST_CASE("sampling: enough samples must arrive, and most must land") {
    CHECK(with_cycles(arrived(10, 8)) == "pass");
    CHECK(with_cycles(arrived(9, 9)) == "warn no-samples(cycles)");
    CHECK(with_cycles(arrived(100, 79)) == "warn misplaced(cycles)");
}

TEST_CASE("sampling: a fault fails the profiler that would meet it") {
    const Job record = job_of({.tool = Profiler::perf_record});
    CHECK(with_cycles(arrived(0, 0), record) == "fail no-samples(cycles)");
    CHECK(with_cycles(arrived(0, 0), job_of({.tool = Profiler::perf_record, .events = 1})) ==
          "warn no-samples(cycles)");
    CHECK(with_cycles(arrived(0, 0), job_of({.tool = Profiler::papi})) ==
          "warn no-samples(cycles)");
    CHECK(with_cycles(Json::object({{"open_error", EOPNOTSUPP}}), record) ==
          "warn cannot-sample(cycles)");
    CHECK(with_cycles(Json::object({{"map_error", EPERM}}), record) == "fail no-buffer(cycles)");
}

TEST_CASE("sampling: what could not be tried is no pass") {
    CHECK(with_cycles(Json::object({{"open_error", EMFILE}})) == "error unreadable(cycles)");
    CHECK(verdict(run_check(id, perf_node({.level = 3}))) == "skip");
    CHECK(verdict(run_check(id, perf_node().as_captured())) == "skip");
}

}  // namespace
}  // namespace cluster_check::perf_sample
