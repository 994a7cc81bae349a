#include "tests/checks/mpi/fakes.h"

namespace cluster_check::mpi_busy_wait {
namespace {

using namespace mpi;
constexpr auto id = "mpi.busy-wait";

Json thread(int cpu_ms, int queued_ms, int sleeps) {
    return Json::object(
        {{"cpu_us", cpu_ms * 1000}, {"queued_us", queued_ms * 1000}, {"sleeps", sleeps}});
}

/// A wait of 200 ms.
Reply waited(std::vector<Json> threads, double latency = 0.4, bool counts_sleeps = true) {
    auto lines = world_of(2, "Intel(R) MPI Library 2021.17 for Linux* OS");
    lines[0].set("latency_us", latency);
    lines[1].set("wait_us", 200'000);
    lines[1].set("counts_sleeps", counts_sleeps);
    lines[1].set("threads", Json::array(std::move(threads)));
    return ended_well(lines);
}

Result judged(const Reply& reply) {
    return run_check(id, intel_node().answer(launch_probe_name, reply));
}

/// The rank spins, except that a launch whose variables hold `setting` ends in `reply`.
Result judged_with(const std::string& setting, const Reply& reply) {
    return run_check(id, intel_node().answer(launch_probe_name, [&](const Strings& args) {
        return contains(args[0], setting) ? reply : waited({thread(200, 0, 0)});
    }));
}

TEST_CASE("busy wait: a spinner is found however little CPU it gets") {
    const Result idle = judged(waited({thread(199, 1, 0)}));
    CHECK(verdict(idle) == "warn spins");
    CHECK(idle.metrics["cpu_demand"].number() == 1);
    CHECK(idle.facts["mpi"] == "Intel MPI 2021.17");
    CHECK(verdict(judged(waited({thread(1, 195, 2)}))) == "warn spins");
    CHECK(verdict(judged(waited({thread(20, 0, 0)}))) == "warn spins");  // Throttled by a cgroup.
}

TEST_CASE("busy wait: a progress thread that spins for a sleeping caller counts") {
    CHECK(verdict(judged(waited({thread(0, 0, 1), thread(190, 5, 0)}))) == "warn spins");
    CHECK(verdict(judged(waited({thread(0, 0, 1), thread(0, 0, 0)}))) == "pass");
}

TEST_CASE("busy wait: a rank that sleeps or naps passes, also on a loaded node") {
    CHECK(verdict(judged(waited({thread(0, 40, 1)}))) == "pass");
    CHECK(judged(waited({thread(26, 0, 3000)})).metrics["cpu_demand"] == 0.13);
    CHECK(judged(waited({thread(1, 190, 150)})).metrics["cpu_demand"] == 0.1);
}

TEST_CASE("busy wait: without the kernel's counts, little CPU time proves nothing") {
    CHECK(verdict(judged(waited({thread(10, 0, 0)}, 1, false))) == "error unreadable");
    CHECK(verdict(judged(waited({thread(190, 0, 0)}, 1, false))) == "warn spins");
}

TEST_CASE("busy wait: a remedy that works is verified, with its cost") {
    const Result result = judged_with("THREAD_SLEEP", waited({thread(12, 0, 1000)}, 80));
    const auto& remedies = result.findings.at(0).remedies;
    REQUIRE(remedies.size() == 2);
    CHECK(remedies[0].verified);
    CHECK(remedies[0].command ==
          "export I_MPI_WAIT_MODE=1 I_MPI_THREAD_YIELD=3 I_MPI_THREAD_SLEEP=100");
    CHECK_HAS(remedies[0].text, "6% of a CPU, and a message 80 us instead of 0.4 us");
    CHECK(!remedies[1].verified);
}

TEST_CASE("busy wait: a remedy that aborts, hangs or hardly helps is not verified") {
    const auto first_remedy = [](const Reply& reply) {
        const Result result = judged_with("WAIT_MODE", reply);
        REQUIRE(verdict(result) == "warn spins");
        for (const Remedy& remedy : result.findings[0].remedies) CHECK(!remedy.verified);
        return result.findings[0].remedies[0].text;
    };
    CHECK_HAS(first_remedy(ended_badly("exited with status 15")), "No known setting stops it");
    CHECK_HAS(first_remedy(waited({thread(140, 0, 500)})), "No known setting stops it");
    CHECK_HAS(first_remedy(Reply::expiry(30s)), "Not every known setting could be tried");
}

TEST_CASE("busy wait: a launch that goes wrong is never a pass") {
    CHECK(verdict(judged(ended_badly("exited with status 1"))) == "error unreadable");
    CHECK(verdict(judged(ended_well({}))) == "error unreadable");
    CHECK_HAS(judged(ended_well(world_of(1))).summary, "a world of 1 rank");
    CHECK(verdict(run_check(id, FakeNode::typical())) == "skip");
    CHECK(verdict(run_check(id, intel_node().as_captured())) == "skip");
    CHECK(verdict(run_check(id, intel_node(), {}, {.launcher = {"orterun"}})) ==
          "error unreadable");
}

TEST_CASE("busy wait: the launcher keeps its options, but not its count of ranks") {
    for (const char* count : {"-np 64", "-n 64", "-n64", "--ntasks=64"}) {
        Strings asked;
        const FakeNode node = intel_node().answer(launch_probe_name, [&](const Strings& args) {
            asked = args;
            return waited({thread(0, 0, 1)});
        });
        run_check(id, node, {},
                  {.launcher = shell_split(fmt::format("mpirun {} -nolocal", count))});
        CHECK(asked.at(1) == "mpirun -nolocal -n 2");
        CHECK(asked.at(2) == "/opt/intel/lib/release/libmpi.so.12");
    }
}

TEST_CASE("busy wait: srun is not made to queue a job") {
    FakeNode node = debian_node().file("/usr/bin/srun", "\177ELF", 0755);
    node.answer(launch_probe_name, waited({thread(0, 0, 1)}));
    const Job job{.launcher = {"srun"}};
    CHECK(verdict(run_check(id, node, {}, job)) == "skip");
    CHECK(verdict(run_check(id, node.variable("SLURM_JOB_ID", "7"), {}, job)) == "pass");
}

}  // namespace
}  // namespace cluster_check::mpi_busy_wait
