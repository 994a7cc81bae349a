#include "tests/checks/mpi/fakes.h"

namespace cluster_check::mpi_launch {
namespace {

using namespace mpi;
constexpr auto id = "mpi.launch";

/// A rank for each "HOST:CPUS".
std::vector<Json> placed(const Strings& places, bool tcp = false) {
    auto lines = world_of(places.size());
    for (std::size_t i = 0; i < lines.size(); ++i) {
        lines[i].set("host", cut(places[i], ':').first);
        lines[i].set("cpus", cut(places[i], ':').second);
        lines[i].set("sum", lines.size() * (lines.size() + 1) / 2);
        lines[i].set("intact", true);
        lines[i].set("tcp", tcp);
    }
    return lines;
}

/// cn1, whose CPUs 0 and 2 are one core, and 1 and 3 another.
FakeNode threaded_node() {
    FakeNode node = debian_node().file("/proc/sys/kernel/hostname", "cn1\n");
    for (int cpu = 0; cpu < 4; ++cpu) {
        node.file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu),
                  cpu % 2 == 0 ? "0,2" : "1,3");
    }
    return node;
}

Result launched(const std::vector<Json>& lines, FakeNode node = threaded_node(), Job job = {}) {
    job.total_ranks = lines.size();
    return run_check(id, node.answer(launch_probe_name, ended_well(lines)), {}, job);
}

TEST_CASE("MPI launch: a sound one passes, with its steps timed apart") {
    const Result result = launched(placed({"cn1:0,2", "cn1:1,3"}));
    CHECK(verdict(result) == "pass");
    CHECK(result.summary == "2 ranks of Open MPI 4.1.4: start 100 ms, MPI_Init 200 ms, exit 50 ms");
}

TEST_CASE("MPI launch: ranks that share a core") {
    CHECK(verdict(launched(placed({"cn1:0", "cn1:0"}))) == "warn shared-core(cn1)");
    CHECK(verdict(launched(placed({"cn1:0", "cn1:2"}))) == "warn shared-core(cn1)");
    CHECK(verdict(launched(placed({"cn1:0,2", "cn1:0,2"}))) == "warn shared-core(cn1)");
    CHECK(verdict(launched(placed({"cn1:0-3", "cn1:0-3"}))) == "pass");
    CHECK(verdict(launched(placed({"cn1:0", "cn1:1", "cn1:2", "cn1:3"}))) == "pass");
    CHECK(verdict(launched(placed({"cn1:0", "cn2:0"}))) == "pass");
}

TEST_CASE("MPI launch: TCP between nodes is a finding only beside an active RDMA port") {
    const auto lines = placed({"cn1:0", "cn2:0"}, true);
    CHECK(verdict(launched(lines)) == "pass");
    const FakeNode fabric =
        threaded_node().file("/sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
    CHECK(verdict(launched(lines, fabric)) == "warn tcp-fallback");
    CHECK(verdict(launched(placed({"cn1:0", "cn2:0"}), fabric)) == "pass");
}

TEST_CASE("MPI launch: all ranks on one of two planned nodes") {
    const Job job{.nodes = 2, .hostfile = "hosts"};
    CHECK(verdict(launched(placed({"cn1:0", "cn1:1"}), threaded_node(), job)) ==
          "warn too-few-nodes");
    CHECK(verdict(launched(placed({"cn1:0", "cn2:0"}), threaded_node(), job)) == "pass");
}

TEST_CASE("MPI launch: a big job is not started on a login node") {
    std::string command;
    FakeNode node = threaded_node().answer(launch_probe_name, [&](const Strings& args) {
        command = args[1];
        return ended_badly("exited with status 1");
    });
    CHECK(verdict(run_check(id, node, {}, {.total_ranks = 512})) == "fail launch-failed");
    CHECK(command == "mpirun -n 4");
    run_check(id, node, {}, {.total_ranks = 512, .hostfile = "hosts"});
    CHECK(command == "mpirun -machinefile hosts -n 512");
}

TEST_CASE("MPI launch: a hang, or a rank not heard from, is an error") {
    auto lines = placed({"cn1:0", "cn1:1"});
    lines.pop_back();
    for (const Reply& reply : {Reply::expiry(30s), ended_well(lines)}) {
        CHECK(verdict(run_check(id, threaded_node().answer(launch_probe_name, reply))) ==
              "error unreadable");
    }
}

}  // namespace
}  // namespace cluster_check::mpi_launch
