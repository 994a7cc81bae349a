#include "checks/cpu/census.h"
#include "tests/support/support.h"

namespace cluster_check::cpu_topology {
namespace {

constexpr auto id = "cpu.topology";

FakeNode two_sockets() {
    return FakeNode::typical(16).answer(census_probe_name, Reply{Json::array({2, 8, 16, 2})});
}

/// The verdict on 16 installed CPUs.
std::string with_online(std::string_view online, std::string_view control, int active = 0) {
    const std::string folder = "/sys/devices/system/cpu/";
    FakeNode node = two_sockets();
    node.file(folder + "present", "0-15").file(folder + "online", online);
    if (!control.empty()) node.file(folder + "smt/control", control);
    return verdict(run_check(id, node.file(folder + "smt/active", std::to_string(active))));
}

TEST_CASE("topology: each count must be met exactly") {
    const Result result =
        run_check(id, two_sockets(), {"packages=2", "cores=8", "threads=16", "numa_nodes=2"});
    CHECK(verdict(result) == "pass");
    CHECK(result.summary == "2 sockets, 8 cores, 16 threads");
    CHECK(verdict(run_check(id, two_sockets(), {"cores=16"})) == "fail wrong-count(cores)");
    CHECK(verdict(run_check(id, two_sockets(), {"threads=8"})) == "fail wrong-count(threads)");
}

TEST_CASE("topology: hwloc is asked again once a CPU or NUMA node has come or gone") {
    FakeNode node = two_sockets();
    const auto counted = [&](int cores) {
        node.answer(census_probe_name, Reply{Json::array({2, cores, 16, 2})});
        return run_check(id, node).facts["cores"];
    };
    CHECK(counted(8) == 8);
    CHECK(counted(7) == 8);
    node.file("/sys/devices/system/cpu/online", "0-13");
    CHECK(counted(7) == 7);
    node.file("/sys/devices/system/node/online", "0-3");
    CHECK(counted(6) == 6);
}

TEST_CASE("topology: offline CPUs warn, with the command that brings them back") {
    FakeNode node = two_sockets();
    const Result result = run_check(id, node.file("/sys/devices/system/cpu/present", "0-17"));
    CHECK(verdict(result) == "warn cpus-offline");
    CHECK_HAS(advice(result), "chcpu --enable 16-17");
}

TEST_CASE("topology: SMT switched off on purpose is no fault") {
    CHECK(with_online("0-7", "off") == "pass");
    CHECK(with_online("0-7", "forceoff") == "pass");
    CHECK(with_online("0-7", "on") == "pass");
    CHECK(with_online("0,2,4,6,8-15", "off") == "pass");
    CHECK(with_online("0-3,8-11", "4", 1) == "pass");
    CHECK(with_online("0,8", "") == "pass");
}

TEST_CASE("topology: SMT does not excuse other offline CPUs") {
    CHECK(with_online("0-6", "off") == "warn cpus-offline");
    CHECK(with_online("0-7", "notsupported") == "warn cpus-offline");
    CHECK(with_online("0-3,8-10", "on", 1) == "warn cpus-offline");
    CHECK(with_online("0-7", "on", 1) == "warn cpus-offline");
    CHECK(with_online("0-7", "") == "warn cpus-offline");
}

TEST_CASE("topology: without hwloc and without sysfs, it cannot tell") {
    FakeNode node = FakeNode::typical().answer(census_probe_name, Reply::expiry(2s));
    CHECK(verdict(run_check(id, node)) == "error unreadable");
    CHECK(verdict(run_check(id, node.as_captured())) == "skip");
}

}  // namespace
}  // namespace cluster_check::cpu_topology
