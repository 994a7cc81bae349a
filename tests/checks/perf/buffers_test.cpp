#include "tests/checks/perf/kernel.h"

namespace cluster_check::perf_buffers {
namespace {

constexpr auto id = "perf.buffers";

FakeNode with_memlock(std::uint64_t soft, std::uint64_t hard, PerfKernel kernel = {.cpus = 2}) {
    return perf_node(kernel).limit("locked memory", soft, hard);
}

Job recorders(std::uint64_t ranks, std::optional<std::uint64_t> buffer = {}) {
    return {.ranks = ranks,
            .profiling = {.tool = Profiler::perf_record, .per_rank = true, .buffer_bytes = buffer},
            .program = {"./a.out"}};
}

std::string at(std::uint64_t kib, const Job& job) {
    return verdict(run_check(id, with_memlock(kib * KiB, kib * KiB), {}, job));
}

TEST_CASE("ring buffers: the limits at which real recorders start, to the page") {
    CHECK(at(0, recorders(1)) == "pass");
    CHECK(at(1020, recorders(1, MiB)) == "fail too-large");
    CHECK(at(1024, recorders(1, MiB)) == "pass");
    CHECK(at(1028, recorders(3)) == "fail too-large");
    CHECK(at(1032, recorders(3)) == "pass");
    CHECK(at(20, recorders(4, 128 * KiB)) == "fail too-large");
    CHECK(at(24, recorders(4, 128 * KiB)) == "pass");
    CHECK(at(0, recorders(1, 516 * KiB)) == "fail too-large");
    CHECK(at(1024, recorders(unlimited, unlimited)) == "fail too-large");
}

TEST_CASE("ring buffers: the sum is shown, and the advised size fits") {
    const Result result = run_check(id, with_memlock(64 * KiB, 64 * KiB), {}, recorders(3));
    REQUIRE(verdict(result) == "fail too-large");
    CHECK(result.notes.at(0).starts_with("ring buffers needed: "));
    CHECK_HAS(result.notes[0], "3 recorders x 2 CPUs x 516 KiB");
    CHECK_HAS(advice(result), "-m 32");
    CHECK_HAS(advice(result), "LimitMEMLOCK");
    CHECK(at(64, recorders(3, 128 * KiB)) == "pass");
    CHECK(at(64, recorders(3, 256 * KiB)) == "fail too-large");
    CHECK_HAS(advice(run_check(id, with_memlock(0, 8 * MiB), {}, recorders(3))), "ulimit -Sl 8192");
}

TEST_CASE("ring buffers: one recorder around the launcher needs no memlock") {
    Job job = recorders(64);
    job.profiling.per_rank = false;
    CHECK(at(0, job) == "pass");
    job.program.clear();
    CHECK(at(0, job) == "fail too-large");
}

TEST_CASE("ring buffers: who is exempt, and what is only an estimate") {
    CHECK(verdict(run_check(id, with_memlock(0, 0, {.root = true}), {}, recorders(8))) == "pass");
    CHECK(verdict(run_check(id, with_memlock(0, 0, {.level = -1}), {}, recorders(8))) == "pass");
    Job job = recorders(8);
    job.profiling.tool = Profiler::perf_stat;
    CHECK(at(0, job) == "pass");
    job.profiling.tool = Profiler::vtune;
    CHECK(at(0, job) == "warn too-large");
    CHECK(verdict(run_check(id, with_vtune_driver(with_memlock(0, 0)), {}, job)) == "pass");
    CHECK(verdict(run_check(id, FakeNode::typical(), {}, job)) == "skip");
}

}  // namespace
}  // namespace cluster_check::perf_buffers
