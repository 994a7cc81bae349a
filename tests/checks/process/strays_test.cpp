#include "core/result_json.h"
#include "tests/checks/process/tasks.h"

namespace cluster_check::process_strays {
namespace {

constexpr auto id = "process.strays";

/// Alice has a job. Bob has none, and a process.
FakeNode compute_node() {
    return running({{10, "slurmd"},
                    {11, "slurmstepd"},
                    {12, "bash", 1001, 11},
                    {13, "solver", 1001, 12},
                    {14, "munged", 110},
                    {15, "dnsmasq", 65534},
                    {20, "miner", 1002}});
}

TEST_CASE("strays: without a scheduler nobody is one") {
    CHECK(verdict(run_check(id, running({{20, "vim", 1002}}), {"max=0"})) == "skip");
    CHECK(verdict(run_check(id, running({{20, "vim", 1002}, {21, "flux-broker-3"}}),
                            {"job_parent=flux-broker*"})) == "warn stray(bob)");
}

TEST_CASE("strays: one warns, and fails only beyond a bound") {
    const Result result = run_check(id, compute_node());
    REQUIRE(verdict(result) == "warn stray(bob)");
    CHECK(result.findings[0].observed == "1 process: miner");
    CHECK_HAS(advice(result), "sudo kill 20");
    CHECK(!contains(to_json(result).dump(), "hunter2"));
    CHECK(verdict(run_check(id, compute_node(), {"max=0"})) == "fail stray(bob)");
    CHECK(verdict(run_check(id, compute_node(), {"max=1"})) == "pass");
}

TEST_CASE("strays: what the config allows, by whole names") {
    for (const char* allows : {"allow_users=carol,bob", "allow_users=1002", "allow_processes=min*",
                               "min_uid=2000", "grace=2d"}) {
        CHECK(verdict(run_check(id, compute_node().answer("user", Reply{}), {allows})) == "pass");
    }
    CHECK(verdict(run_check(id, compute_node(), {"allow_processes=mine"})) == "warn stray(bob)");
    CHECK(verdict(run_check(id, compute_node().file("/etc/login.defs", "UID_MIN\t 5000\n"))) ==
          "pass");
}

TEST_CASE("strays: a user with a job may have more, unless the config says not") {
    FakeNode node = compute_node().remove("/proc/20");
    add_task(node, {21, "orted", 1001});
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(verdict(run_check(id, node, {"by_user=false"})) == "warn stray(alice)");
}

TEST_CASE("strays: the control group tells an adopted login and a service from a leftover") {
    const auto in = [](FakeNode node, const char* group) {
        return verdict(run_check(id, node.file("/proc/20/cgroup", group)));
    };
    constexpr auto job = "0::/system.slice/slurmstepd.scope/job_7/step_extern/user/task_0\n";
    CHECK(in(compute_node(), job) == "pass");
    CHECK(in(running({{10, "slurmd"}, {20, "miner", 1002}}), job) == "warn stray(bob)");
    CHECK(in(compute_node(), "0::/system.slice/node_exporter.service\n") == "pass");
    CHECK(in(compute_node(), "0::/system.slice/slurmd.service\n") == "warn stray(bob)");
    CHECK(in(compute_node(), "0::/user.slice/user-1002.slice/user@1002.service\n") ==
          "warn stray(bob)");
}

TEST_CASE("strays: neither a zombie nor whoever runs the check is one") {
    FakeNode node = compute_node();
    add_task(node, {30, "sudo", 0, 20});
    add_task(node, {31, "cluster-check", 0, 30});
    CHECK(verdict(run_check(id, as_task(node, 31))) == "pass");
    CHECK(verdict(run_check(id, running({{10, "slurmd"}, {20, "miner", 1002, 1, 'Z'}}))) == "pass");
}

TEST_CASE("strays: hidden processes are not a pass") {
    const FakeNode node = compute_node().mount("/proc", "proc", "proc", "rw,hidepid=2");
    CHECK(verdict(run_check(id, node)) == "skip");
    CHECK(verdict(run_check(id, node, {"max=0"})) == "error unreadable");
}

}  // namespace
}  // namespace cluster_check::process_strays
