#include "tests/checks/perf/kernel.h"

namespace cluster_check::perf_events {
namespace {

constexpr auto id = "perf.events";

Result under(const Node& node, Profiling profiling) {
    return run_check(id, node, {}, job_of(std::move(profiling)));
}
Result recording(const Node& node) { return under(node, {.tool = Profiler::perf_record}); }

TEST_CASE("perf events: the default level and a machine without counters are no news") {
    const Result result = run_check(id, perf_node({.pmu = false}));
    CHECK(verdict(result) == "pass");
    CHECK(result.summary == "user events");
    CHECK(result.facts["user_mode"] == true);
    CHECK(result.facts["kernel_mode"] == false);
    CHECK(result.facts["hardware_counters"] == false);
    CHECK(verdict(recording(perf_node({.pmu = false}))) == "pass");
}

TEST_CASE("perf events: incident 8, level 3 on a kernel with the patch") {
    const FakeNode node = perf_node({.level = 3});
    CHECK(verdict(run_check(id, node)) == "warn paranoid");
    const Result result = recording(node);
    REQUIRE(verdict(result) == "fail paranoid");
    CHECK(result.findings[0].action == Action::none);
    CHECK_HAS(advice(result), "kernel.perf_event_paranoid=2");
}

TEST_CASE("perf events: incident 9, level 4 and a root without capabilities") {
    FakeNode node = perf_node({.level = 4, .barring_level = 4}).status("Uid", "0 0 0 0");
    const Result result = recording(node);
    CHECK(verdict(result) == "fail paranoid");
    CHECK_HAS(advice(result), "--cap-add");
    CHECK(verdict(recording(perf_node({.level = 3, .barring_level = 4}))) == "pass");
}

TEST_CASE("perf events: incident 10, a filter is named, and the level is not") {
    for (const int error : {EPERM, ENOSYS, EACCES}) {
        FakeNode node = perf_node({.level = 3}).status("Seccomp", "2");
        const Result result = recording(node.answer("perf.open", every_call(error, false)));
        CHECK(verdict(result) == "fail seccomp");
        CHECK(!contains(advice(result), "sysctl"));
    }
}

TEST_CASE("perf events: a filter that lets the call through is not blamed") {
    CHECK(verdict(recording(perf_node({.level = 3}).status("Seccomp", "2"))) == "fail paranoid");
}

TEST_CASE("perf events: a kernel without them, and a policy against them") {
    FakeNode bare = FakeNode::typical().answer("perf.open", every_call(ENOSYS, false));
    CHECK(verdict(recording(bare)) == "fail unsupported");
    CHECK(verdict(recording(bare.status("Seccomp", "2"))) == "fail unsupported");
    CHECK(verdict(recording(perf_node().answer("perf.open", every_call(EACCES, true)))) ==
          "fail denied");
}

TEST_CASE("perf events: incident 5, running out of descriptors is no matter of permissions") {
    const Result result = recording(perf_node().answer("perf.open", every_call(EMFILE, true)));
    CHECK(verdict(result) == "error no-descriptor");
    CHECK_HAS(advice(result), "ulimit -Sn");
    CHECK(result.facts["user_mode"].is_null());
}

TEST_CASE("perf events: one finding advises the level that meets every need") {
    const Profiling all{.tool = Profiler::perf_record, .system_wide = true, .kernel = true};
    const Result result = under(perf_node({.level = 3}), all);
    CHECK(verdict(result) == "fail paranoid");
    CHECK_HAS(advice(result), "paranoid=0");
    CHECK(verdict(under(perf_node({.level = 0}), all)) == "pass");
    CHECK_HAS(advice(under(perf_node(), {.tool = Profiler::perf_stat, .kernel = true})),
              "paranoid=1");
}

TEST_CASE("perf events: tools that count need a PMU") {
    FakeNode node = perf_node({.pmu = false}).file("/dev/cpu/0/msr", "");
    CHECK(verdict(under(node, {.tool = Profiler::papi})) == "fail no-pmu");
    CHECK(verdict(under(node, {.tool = Profiler::likwid})) == "fail no-pmu");
    CHECK(verdict(under(node, {.tool = Profiler::perf_stat, .hardware = true})) == "fail no-pmu");
    CHECK(verdict(under(perf_node(), {.tool = Profiler::papi})) == "pass");
}

TEST_CASE("perf events: a tool with another way in is not stopped") {
    FakeNode barred = perf_node({.level = 3});
    CHECK(verdict(under(barred, {.tool = Profiler::vtune})) == "fail paranoid");
    CHECK(verdict(under(barred, {.tool = Profiler::vtune, .analysis = "hotspots"})) == "pass");
    CHECK(verdict(under(with_vtune_driver(barred), {.tool = Profiler::vtune})) == "pass");
    CHECK(verdict(under(barred, {.tool = Profiler::nsight})) == "warn paranoid");
    CHECK(verdict(under(barred, {.tool = Profiler::likwid})) == "fail paranoid");
    CHECK(verdict(under(barred.file("/dev/cpu/0/msr", ""), {.tool = Profiler::likwid})) ==
          "warn paranoid");
}

TEST_CASE("perf events: root learns what users get, and the config speaks for them") {
    const Result result = run_check(id, perf_node({.level = 3, .root = true}));
    CHECK(verdict(result) == "warn paranoid(ordinary users)");
    CHECK(result.summary == "all events (users: no events)");
    CHECK(result.facts["ordinary.user_mode"] == false);
    CHECK(verdict(run_check(id, perf_node({.root = true}), {"require=kernel,hardware"})) ==
          "fail paranoid(ordinary users)");
    CHECK(verdict(run_check(id, perf_node({.level = 1}), {"require=kernel,hardware"})) == "pass");
    CHECK_HAS(refusal([] { run_check(id, perf_node(), {"require=kernal"}); }), "'kernel'");
}

TEST_CASE("perf events: each process to attach to is tried") {
    FakeNode node = perf_node().answer("perf.attach", [](const Strings& args) {
        return Reply{args[0] == "1" ? EACCES : args[0] == "2" ? ESRCH : 0};
    });
    CHECK(verdict(under(node, {.tool = Profiler::perf_stat, .attach = {1, 2, 3}})) ==
          "fail not-owner(process 1) no-process(process 2)");
}

TEST_CASE("perf events: a captured tree is judged only as far as its level tells") {
    const auto captured = [](int level, std::string_view release) {
        return perf_node({.level = level})
            .file("/proc/sys/kernel/osrelease", release)
            .as_captured();
    };
    CHECK(verdict(recording(captured(2, "6.1.0-18-amd64"))) == "pass");
    CHECK(verdict(recording(captured(3, "6.1.0-18-amd64"))) == "fail paranoid");
    CHECK(verdict(recording(captured(3, "6.8.0-31-generic"))) == "warn paranoid");
    CHECK(verdict(recording(captured(4, "6.8.0-31-generic"))) == "fail paranoid");
    CHECK(verdict(under(perf_node({.pmu = false}).as_captured(), {.tool = Profiler::papi})) ==
          "skip");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured())) == "skip");
}

TEST_CASE("perf events: an odd level is an error") {
    CHECK(verdict(run_check(id, perf_node().file("/proc/sys/kernel/perf_event_paranoid", "x"))) ==
          "error unreadable");
}

}  // namespace
}  // namespace cluster_check::perf_events
