#include "tests/checks/mpi/fakes.h"

namespace cluster_check::mpi_env {
namespace {

using namespace mpi;

Result with(FakeNode node, const std::string& assignments, const Job& job = {}) {
    for (const auto& assignment : shell_split(assignments)) {
        const auto [name, value] = cut(assignment, '=');
        node.variable(std::string{name}, std::string{value});
    }
    return run_check("mpi.env", node.folder("/sys/class/net/eth0"), {}, job);
}

/// The status and the first code, for a planned job.
std::string judged(const FakeNode& node, const std::string& assignments) {
    return std::string{cut(verdict(with(node, assignments, {.launcher = {"mpirun"}})), '(').first};
}

FakeNode with_adapter(FakeNode node) { return node.folder("/sys/class/infiniband/mlx5_0/ports/1"); }

TEST_CASE("MPI variables: with none there is nothing to judge") {
    CHECK(verdict(with(debian_node(), "")) == "skip");
    CHECK(verdict(with(debian_node().as_captured(), "UCX_TLS=rc")) == "skip");
}

TEST_CASE("MPI variables: incident 21, a fabric that Intel MPI has dropped") {
    const Result result = with(intel_node(), "I_MPI_FABRICS=shm:tcp");
    REQUIRE(verdict(result) == "warn removed(I_MPI_FABRICS)");
    CHECK(result.findings[0].remedies[0].command == "export I_MPI_FABRICS=shm:ofi FI_PROVIDER=tcp");
    CHECK(judged(intel_node(), "I_MPI_FABRICS=shm:ofi FI_PROVIDER=tcp") == "pass");
    CHECK(judged(intel_node("2018 Update 4 Build 1"), "I_MPI_FABRICS=shm:tcp") == "pass");
    CHECK(verdict(with(FakeNode::typical(), "I_MPI_FABRICS=shm:tcp")) ==
          "warn removed(I_MPI_FABRICS)");
}

TEST_CASE("MPI variables: Intel MPI's") {
    CHECK(judged(intel_node(), "I_MPI_FABRICS=shm,ofi") == "warn malformed");
    CHECK(judged(intel_node(), "I_MPI_DAPL_UD=1") == "warn removed");
    CHECK(judged(intel_node(), "I_MPI_WAIT_MODE=enable") == "fail malformed");
    CHECK(judged(intel_node(), "I_MPI_PIN=maybe") == "warn malformed");
    CHECK(judged(intel_node(), "I_MPI_DEBUG=all") == "warn malformed");
    CHECK(judged(intel_node(),
                 "I_MPI_WAIT_MODE=1 I_MPI_PIN=Off I_MPI_DEBUG=+5,pid I_MPI_ROOT=/x") == "pass");
    CHECK(judged(intel_node("4.1 Update 3"), "I_MPI_WAIT_MODE=enable") == "pass");
    CHECK(judged(intel_node("4.1 Update 3"), "I_MPI_FABRICS=shm:dapl") == "warn not-here");
    CHECK(with(intel_node(), "I_MPI_FABRICS=shm", {.ranks = 2, .nodes = 2}).status() ==
          Status::fail);
    CHECK(judged(intel_node(), "I_MPI_FABRICS=shm") == "pass");
}

TEST_CASE("MPI variables: Open MPI's depend on its version") {
    const FakeNode five =
        debian_node().file("/usr/share/openmpi/mpicc-wrapper-data.txt", "version=5.0.3");
    CHECK(judged(debian_node(), "OMPI_MCA_btl=self,sm") == "fail removed");
    CHECK(judged(five, "OMPI_MCA_btl=self,sm") == "pass");
    CHECK(judged(five, "OMPI_MCA_btl=self,vader,openib") == "fail removed");
    CHECK(judged(five, "OMPI_MCA_btl=^openib") == "pass");
    CHECK(judged(debian_node(), "OMPI_MCA_btl=self,^tcp") == "fail malformed");
    CHECK(judged(debian_node(), "OMPI_MCA_btl=tcp") == "warn malformed");
    CHECK(judged(debian_node(), "OMPI_MCA_mpi_yield_when_idle=on") == "warn malformed");
    CHECK(
        judged(debian_node(), "OMPI_MCA_btl_tcp_if_include=eth0 OMPI_MCA_btl_tcp_if_exclude=lo") ==
        "warn malformed");
}

TEST_CASE("MPI variables: without a job nothing fails, and another family's are let be") {
    CHECK(with(intel_node(), "I_MPI_WAIT_MODE=enable").status() == Status::warn);
    CHECK(judged(debian_node(), "I_MPI_WAIT_MODE=enable") == "skip");
    CHECK(judged(intel_node(), "OMPI_MCA_btl=self,^tcp") == "skip");
}

TEST_CASE("MPI variables: a device or fabric must be here") {
    for (const char* setting : {"UCX_NET_DEVICES=mlx5_0:1", "UCX_TLS=rc_x,sm", "FI_PROVIDER=verbs",
                                "OMPI_MCA_btl=self,openib"}) {
        CAPTURE(setting);
        CHECK(judged(debian_node(), setting) == "warn not-here");
        CHECK(judged(with_adapter(debian_node()), setting) == "pass");
    }
    CHECK(judged(with_adapter(debian_node()), "UCX_NET_DEVICES=mlx5_0:2") == "warn not-here");
    CHECK(judged(with_adapter(intel_node()), "FI_PROVIDER=psm2") == "fail not-here");
    CHECK(judged(debian_node(), "OMPI_MCA_btl_tcp_if_include=ib0") == "warn not-here");
    CHECK(judged(debian_node(),
                 "OMPI_MCA_btl_tcp_if_include=10.0.0.0/8 UCX_NET_DEVICES=ib0,eth0 "
                 "FI_PROVIDER=^verbs UCX_TLS=^rc") == "pass");
}

TEST_CASE("MPI variables: the command line overrules the environment") {
    CHECK(verdict(with(intel_node(), "I_MPI_FABRICS=tcp",
                       {.environment = {"I_MPI_FABRICS=ofi"}})) == "pass");
}

TEST_CASE("MPI variables: ranks times threads against the CPUs") {
    const Result result = with(debian_node(8), "OMP_NUM_THREADS=4,2", {.ranks = 4});
    REQUIRE(verdict(result) == "warn oversubscribed");
    CHECK(result.findings[0].observed == "4 ranks x 4 threads on 8 usable CPUs");
    CHECK(result.findings[0].remedies[0].command == "export OMP_NUM_THREADS=2");
    CHECK(verdict(with(debian_node(8), "OMP_NUM_THREADS=2", {.ranks = 4})) == "pass");
    CHECK(verdict(with(debian_node(8), "", {.ranks = 9})) == "warn oversubscribed");
    CHECK(verdict(with(debian_node(8), "OMP_NUM_THREADS=four")) ==
          "warn malformed(OMP_NUM_THREADS)");
}

}  // namespace
}  // namespace cluster_check::mpi_env
