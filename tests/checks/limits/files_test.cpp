#include "tests/support/support.h"

namespace cluster_check::limits_files {
namespace {

constexpr auto id = "limits.files";

FakeNode with_limits(std::uint64_t soft, std::uint64_t hard, unsigned cpus = 4) {
    return FakeNode::typical(cpus).limit("open files", soft, hard);
}

Job profiled(Profiler tool, std::uint64_t events, std::optional<std::uint64_t> threads = {}) {
    return {.threads = threads, .profiling = {.tool = tool, .events = events}};
}

TEST_CASE("open files: the minimum itself passes") {
    CHECK(verdict(run_check(id, with_limits(1024, 1024))) == "pass");
}

TEST_CASE("open files: a low soft limit is the user's to raise") {
    const Result result = run_check(id, with_limits(1023, 1024));
    REQUIRE(verdict(result) == "fail soft-too-low");
    CHECK(result.findings[0].observed == "soft limit 1023");
    CHECK(result.findings[0].remedies[0].command == "ulimit -Sn 1024");
    CHECK(result.findings[0].action == Action::none);
}

TEST_CASE("open files: a frugal profiler does not hide the launcher's need") {
    Job job = profiled(Profiler::perf_stat, 1);
    job.ranks = 300;
    const Result result = run_check(id, with_limits(1024, 4096), {}, job);
    REQUIRE(verdict(result) == "warn soft-too-low");
    CHECK(result.findings[0].remedies[0].command == "ulimit -Sn 2048");
}

TEST_CASE("open files: a low hard limit needs an administrator") {
    const Result result = run_check(id, with_limits(1024, 1024), {"min=65536"});
    REQUIRE(verdict(result) == "fail hard-too-low");
    CHECK(result.findings[0].remedies[0].who == Who::admin);
    CHECK_HAS(advice(result), "LimitNOFILE=65536");
}

TEST_CASE("open files: incident 5, a profiler runs out on 144 CPUs, even as root") {
    const Result result = run_check(id, with_limits(1024, 524288, 144).root());
    REQUIRE(verdict(result) == "warn soft-too-low");
    CHECK_HAS(result.findings[0].expected, "8 events x 144 CPUs + 10");
    CHECK(result.findings[0].remedies[0].command == "ulimit -Sn 2048");
}

TEST_CASE("open files: incident 6, events times CPUs") {
    const FakeNode node = with_limits(1024, 524288, 224);
    const Result result = run_check(id, node, {}, profiled(Profiler::none, 6));
    CHECK(verdict(result) == "warn soft-too-low");
    CHECK(result.metrics["needed"] == 1354);

    const Result named = run_check(id, node, {}, profiled(Profiler::likwid, 6));
    REQUIRE(verdict(named) == "fail soft-too-low");
    CHECK(named.findings[0].expected == "1354  (6 events x 224 CPUs + 10)");
    CHECK(verdict(run_check(id, with_limits(1024, 524288, 8), {}, profiled(Profiler::likwid, 6))) ==
          "pass");
}

TEST_CASE("open files: perf is judged by the hard limit, because it raises the soft one") {
    const Job job = profiled(Profiler::perf_record, 6);
    CHECK(verdict(run_check(id, with_limits(1024, 1354, 224), {}, job)) == "pass");
    CHECK(verdict(run_check(id, with_limits(1024, 1353, 224), {}, job)) == "fail hard-too-low");
}

TEST_CASE("open files: each tool has its own sum") {
    const auto needed = [](const Job& job) {
        return run_check(id, with_limits(65536, 65536, 16), {}, job).metrics["needed"];
    };
    CHECK(needed(profiled(Profiler::perf_stat, 6, 8)) == 16);
    CHECK(needed(profiled(Profiler::perf_record, 6, 8)) == 106);
    CHECK(needed(profiled(Profiler::papi, 6, 8)) == 58);
    CHECK(needed(profiled(Profiler::vtune, 6, 8)) == 778);
    CHECK(needed({.ranks = 128}) == 542);
}

TEST_CASE("open files: what perf adds, and what it leaves out") {
    FakeNode node = with_limits(65536, 65536, 16);
    for (int task = 70; task < 75; ++task) node.folder(fmt::format("/proc/70/task/{}", task));
    const auto needed = [&](const Profiling& profiling) {
        return run_check(id, node, {}, {.threads = 64, .profiling = profiling}).metrics["needed"];
    };
    CHECK(needed({.tool = Profiler::perf_record, .events = 6, .system_wide = true}) == 122);
    CHECK(needed({.tool = Profiler::perf_stat, .events = 6, .system_wide = true}) == 106);
    CHECK(needed({.tool = Profiler::perf_stat, .attach = {70}}) == 30);
    node.folder("/sys/bus/event_source/devices/cpu");
    CHECK(needed({.tool = Profiler::perf_stat, .attach = {70}}) == 50);
}

TEST_CASE("open files: an estimate only warns, and says that it is one") {
    const Result result =
        run_check(id, with_limits(1024, 4096, 64), {}, profiled(Profiler::vtune, 4, 64));
    REQUIRE(verdict(result) == "warn hard-too-low");
    CHECK_HAS(result.findings[0].expected, "an estimate");
}

TEST_CASE("open files: the usual minimum does not fail a job that needs less") {
    CHECK(run_check(id, with_limits(100, 100), {}, profiled(Profiler::perf_stat, 2)).status() ==
          Status::warn);
}

TEST_CASE("open files: incident 7, a billion descriptors") {
    const Result result = run_check(id, with_limits(1073741816, 1073741816));
    CHECK(verdict(result) == "warn soft-huge");
    CHECK_HAS(advice(result), "ulimit -Sn 1048576");
    CHECK(verdict(run_check(id, with_limits(1048576, 1073741816))) == "pass");
}

TEST_CASE("open files: a nearly full system table") {
    const auto with_table = [](std::string_view text) {
        return verdict(run_check(id, FakeNode::typical().file("/proc/sys/fs/file-nr", text)));
    };
    CHECK(with_table("9000\t0\t10000\n") == "warn table-full");
    CHECK(with_table("8999\t0\t10000\n") == "pass");
    CHECK(with_table("2112\t0\t9223372036854775807\n") == "pass");
}

TEST_CASE("open files: bad evidence is an error, and what a tree lacks is a skip") {
    constexpr auto path = "/proc/self/limits";
    CHECK(verdict(run_check(id, FakeNode{}.broken(path, EACCES))) == "error unreadable");
    CHECK(verdict(run_check(id, FakeNode{}.file(path, "Max open files 12x 1024"))) ==
          "error unreadable");
    CHECK(verdict(run_check(id, FakeNode{})) == "error unreadable");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured())) == "skip");
}

}  // namespace
}  // namespace cluster_check::limits_files
