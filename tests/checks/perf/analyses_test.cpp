#include "checks/perf/analyses.h"

#include "tests/checks/perf/kernel.h"

namespace cluster_check::perf_analyses {
namespace {

/// One letter for each kind: y, n or ?.
std::string table(const Node& node, const Profiling& profiling, Strings checks = {}) {
    const Job job = job_of(profiling);
    checks.insert(checks.end(), {"perf.events", "perf.ptrace", "perf.vtune", "perf.gpu"});
    std::vector<Result> results;
    for (const auto& id : checks) results.push_back(run_check(id, node, {}, job));
    std::string letters;
    for (const Analysis& analysis : possible_analyses(results, job)) {
        letters += !analysis.works ? '?' : *analysis.works ? 'y' : 'n';
        if (analysis.works != true) CHECK_MESSAGE(!analysis.why.empty(), analysis.kind);
    }
    return letters;
}

TEST_CASE("analyses: user, kernel, counters, system-wide and attach follow the kernel") {
    const Profiling record{.tool = Profiler::perf_record};
    CHECK(table(perf_node({.level = 3}), record) == "nnnnn");
    CHECK(table(perf_node({.level = 2}), record) == "ynyny");
    CHECK(table(perf_node({.level = 0, .pmu = false}), record) == "yynyy");
    CHECK(table(perf_node().answer("perf.open", every_call(EMFILE, true)), record) == "?????");
    CHECK(table(perf_node().answer("perf.attach", Reply{EACCES}),
                {.tool = Profiler::perf_stat, .attach = {1}}) == "ynynn");
    CHECK(!possible_analyses({}, job_of(record)).at(0).works.has_value());
}

TEST_CASE("analyses: samples that did not arrive count") {
    const FakeNode node = perf_node({.level = 0, .pmu = false})
                              .answer("perf.sample", Reply{Json::object({{"samples", 0}})});
    CHECK(table(node, {.tool = Profiler::perf_record}, {"perf.sample"}) == "nnnyy");
}

TEST_CASE("analyses: VTune has its driver, and its timers if ptrace is allowed") {
    const Profiling vtune{.tool = Profiler::vtune};
    FakeNode barred = perf_node({.level = 3});
    CHECK(table(with_vtune_driver(barred), vtune) == "yyyyy");
    CHECK(table(with_vtune_driver(barred), {.tool = Profiler::perf_record}) == "nnnnn");
    CHECK(table(barred, vtune) == "ynnny");
    CHECK(table(barred.file("/proc/sys/kernel/yama/ptrace_scope", "1"), vtune) == "nnnnn");
}

TEST_CASE("analyses: Nsight also has GPU counters") {
    const auto with_gpu = [](int admin_only) {
        return table(perf_node().file("/proc/driver/nvidia/params",
                                      fmt::format("RmProfilingAdminOnly: {}\n", admin_only)),
                     {.tool = Profiler::nsight});
    };
    CHECK(with_gpu(0) == "ynynyy");
    CHECK(with_gpu(1) == "ynynyn");
}

}  // namespace
}  // namespace cluster_check::perf_analyses
