#include "preflight/sizing.h"

#include "tests/support/support.h"

namespace cluster_check::sizing_test {
namespace {

PlannedJob planned(const FakeNode& node, const char* line, const Job& given = {}) {
    return plan_job(node, "cn002", shell_split(line), given,
                    {"cluster-check", "preflight", "--", "a b"});
}

/// "here/total on nodes x threads", with 0 for what is not known.
std::string size_of(const FakeNode& node, const char* line, const Job& given = {}) {
    const Job job = planned(node, line, given).job;
    return fmt::format("{}/{} on {} x {}", job.ranks.value_or(0), job.total_ranks.value_or(0),
                       job.nodes.value_or(0), job.threads.value_or(0));
}

TEST_CASE("sizing: from the command alone") {
    const FakeNode node = FakeNode::typical(16);
    CHECK(size_of(node, "mpirun -n 6 a") == "6/6 on 0 x 0");
    CHECK(size_of(node, "mpirun a") == "16/0 on 0 x 0");
    CHECK(size_of(node, "mpirun -n 64 -ppn 8 a") == "8/64 on 8 x 0");
    CHECK(size_of(node, "mpirun -n 6 -H cn001:4,cn002:4 a") == "2/6 on 2 x 0");
    CHECK(size_of(node, "srun -N 3 -n 10 -c 2 a") == "4/10 on 3 x 2");
    CHECK(size_of(node, "srun -n 4096 a") == "16/4096 on 0 x 0");
    CHECK(size_of(node, "srun -w 'n[1-4]' -n 8 a") == "2/8 on 4 x 0");
    CHECK(size_of(node, "perf stat a") == "1/0 on 0 x 0");
}

TEST_CASE("sizing: options outrank the command, and that the environment") {
    const auto node = FakeNode::typical().variable("OMP_NUM_THREADS", "4,2");
    CHECK(size_of(node, "mpirun -n 2 a") == "2/2 on 0 x 8");
    CHECK(size_of(node, "mpirun -n 2 -x OMP_NUM_THREADS=3 a") == "2/2 on 0 x 3");
    CHECK(size_of(node, "mpirun -n 8 -x OMP_NUM_THREADS=3 a", {.ranks = 4, .threads = 5}) ==
          "4/8 on 2 x 5");
    CHECK_HAS(planned(node, "OMP_NUM_THREADS=all mpirun a").outlook.not_understood.at(0),
              "OMP_NUM_THREADS");
}

TEST_CASE("sizing: inside each batch system's job") {
    const auto slurm = FakeNode::typical()
                           .variable("SLURM_JOB_ID", "7")
                           .variable("SLURMD_NODENAME", "cn002")
                           .variable("SLURM_NTASKS", "11")
                           .variable("SLURM_TASKS_PER_NODE", "4(x2),3")
                           .variable("SLURM_NODEID", "2")
                           .variable("SLURM_JOB_NUM_NODES", "3")
                           .variable("SLURM_CPUS_PER_TASK", "2");
    CHECK(size_of(slurm, "srun a") == "3/11 on 3 x 2");
    CHECK(size_of(slurm, "") == "3/11 on 3 x 2");
    CHECK(size_of(slurm, "srun -n 6 a") == "2/6 on 3 x 2");
    CHECK(planned(slurm, "srun a").outlook.machine == "cn002, inside Slurm job 7");
    const auto pbs = FakeNode::typical()
                         .variable("PBS_NODEFILE", "/f")
                         .file("/f", "cn001\ncn001\ncn002\ncn002\ncn002\n");
    CHECK(size_of(pbs, "mpirun a") == "3/5 on 2 x 0");
    const auto sge =
        FakeNode::typical()
            .variable("PE_HOSTFILE", "/f")
            .file("/f", "cn001 2 all.q@cn001 UNDEFINED\ncn002 6 all.q@cn002 UNDEFINED\n");
    CHECK(size_of(sge, "mpirun a") == "6/8 on 2 x 0");
    CHECK(size_of(FakeNode::typical().variable("LSB_MCPU_HOSTS", "cn001 8 cn002 4 "), "mpirun a") ==
          "4/12 on 2 x 0");
}

TEST_CASE("sizing: the program is looked for where the ranks start") {
    const auto node = FakeNode::typical().file("/run/a", "", 0755);
    const auto program = [&](const char* line) { return planned(node, line).job.program.at(0); };
    CHECK(program("srun -D /run bin/a") == "/run/bin/a");
    CHECK(program("mpirun -wdir /run a") == "/run/a");
    CHECK(program("mpirun --path /x:/run a") == "/run/a");
    CHECK(program("mpirun ./a : -wdir /run ./b") == "./a");
}

TEST_CASE("sizing: on a login node, it says how to ask a compute node") {
    FakeNode node = FakeNode::typical();
    CHECK(planned(node, "a").outlook.ask_elsewhere.empty());
    node.file("/usr/bin/srun", "", 0755).link("/proc/self/exe", "/opt/cluster-check");
    CHECK(planned(node, "a").outlook.ask_elsewhere ==
          "srun --ntasks=1 /opt/cluster-check preflight -- 'a b'");
    CHECK_FALSE(planned(node.variable("SLURM_JOB_ID", "7"), "a").outlook.ask_elsewhere.empty());
}

}  // namespace
}  // namespace cluster_check::sizing_test
