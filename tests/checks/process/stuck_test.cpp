#include "node/state.h"
#include "tests/checks/process/tasks.h"

namespace cluster_check::process_stuck {
namespace {

constexpr auto id = "process.stuck";
const FakeTask sleeper{20, "cp", 1001, 1, 'D'};

/// The result of a second run, ten minutes after a first.
Result later(FakeNode& node, const Strings& settings = {}) {
    CHECK(verdict(run_check(id, node, settings)) == "pass");
    return run_check(id, node.file("/proc/uptime", "100600.00 0.00"), settings);
}

TEST_CASE("stuck: a moment in state D is not, and minutes are") {
    FakeNode node = running({sleeper}).file("/proc/20/wchan", "rpc_wait_bit_killable");
    CHECK(verdict(run_check(id, node)) == "pass");
    const Result result = later(node);
    REQUIRE(verdict(result) == "warn stuck");
    CHECK_HAS(result.findings[0].observed, "10 min or more: cp (pid 20, in rpc_wait_bit_killable)");
    CHECK(verdict(run_check(id, node, {"max=0"})) == "fail stuck");
    for (const char* allows : {"max=1", "after=11m", "ignore=c?"}) {
        CHECK(verdict(run_check(id, node, {allows})) == "pass");
    }
    CHECK(verdict(run_check(id, node.remove("/proc/20"))) == "pass");
}

TEST_CASE("stuck: a process that woke in between is merely busy") {
    FakeNode node = running({sleeper});
    run_check(id, node);
    FakeTask busy = sleeper;
    ++busy.switches;
    CHECK(verdict(run_check(id, add_task(node, busy).file("/proc/uptime", "100600.00 0"))) ==
          "pass");
}

TEST_CASE("stuck: kernel threads, frozen jobs and our own probes are left out") {
    FakeNode node = running({{.pid = 19, .name = "vendord", .state = 'D', .kernel = true},
                             sleeper,
                             {21, "cluster-check", 0, 1, 'D'},
                             {22, "cluster-check"}});
    as_task(node, 22).file("/proc/20/wchan", "__refrigerator");
    CHECK(verdict(later(node)) == "pass");
}

TEST_CASE("stuck: a thread is found when its process was killed, or the load gives it away") {
    const auto with = [](char state, const char* load) {
        FakeNode node = running({{.pid = 20, .name = "python", .state = state, .threads = 2}});
        add_task(node, {21, "worker", 0, 1, 'D'}, "/proc/20/task/21").file("/proc/loadavg", load);
        return verdict(later(node));
    };
    CHECK(with('Z', "0.0 0 0 1/200 1") == "warn stuck");
    CHECK(with('S', "1.0 0 0 1/200 1") == "warn stuck");
}

TEST_CASE("stuck: without a state folder it says what it cannot tell, and can watch instead") {
    const FakeNode node =
        running({sleeper}).answer(recall_probe_name, Reply{"no state folder", EROFS});
    const Result result = run_check(id, node);
    CHECK_HAS(result.summary, "for a time unknown");
    CHECK_HAS(result.notes.at(0), "no state folder");
    CHECK(verdict(run_check(id, node, {"watch=1ms"})) == "warn stuck");
}

TEST_CASE("stuck: a damaged record is replaced, with a note") {
    FakeNode node = running({sleeper});
    remember(node, id, "nonsense");
    CHECK_HAS(run_check(id, node).notes.at(0), "damaged");
    CHECK(verdict(later(node)) == "warn stuck");
}

}  // namespace
}  // namespace cluster_check::process_stuck
