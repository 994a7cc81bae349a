#include "node/loader.h"
#include "tests/checks/mpi/fakes.h"

namespace cluster_check::mpi_install {
namespace {

using namespace mpi;
constexpr auto id = "mpi.install";

FakeNode with_mpich_wrapper() {
    return debian_node().link("/etc/alternatives/mpi", "/usr/bin/mpicc.mpich");
}

/// ./app under `launcher`. A library without a slash is one that the loader does not find.
Result with_program(FakeNode node, const std::string& launcher, const Strings& libraries) {
    Loading loading{.path = "./app"};
    for (const auto& path : libraries) {
        loading.libraries.push_back(
            {std::string{base_name(path)}, contains(path, "/") ? path : "", "system"});
        if (contains(path, "/")) node.file(path, "\177ELF");
    }
    node.answer(trace_probe_name, reply_of(loading));
    return run_check(id, node, {}, {.ranks = 4, .launcher = {launcher}, .program = {"./app"}});
}

TEST_CASE("MPI install: two MPIs side by side are healthy") {
    const Result result = run_check(id, debian_node());
    CHECK(verdict(result) == "pass");
    CHECK(result.summary == "Open MPI 4.1.4");
    const Result other = run_check(id, debian_node(), {}, {.launcher = {"mpirun.mpich"}});
    CHECK(verdict(other) == "pass");
    CHECK(other.summary == "MPICH 4.0.2");
    CHECK(run_check(id, intel_node(), {}, {.ranks = 2}).summary == "Intel MPI 2021.17");
}

TEST_CASE("MPI install: incident 22, the alternatives point at different families") {
    const Result result =
        run_check(id, with_mpich_wrapper().link("/usr/bin/mpicc.openmpi", "opal_wrapper"));
    REQUIRE(verdict(result) == "fail wrapper-mismatch");
    CHECK_HAS(result.findings[0].observed, "/usr/bin/mpicc is MPICH's");
    CHECK_HAS(advice(result), "sudo update-alternatives --set mpi /usr/bin/mpicc.openmpi");
}

TEST_CASE("MPI install: an environment that puts another mpirun first") {
    const FakeNode node = debian_node()
                              .file("/env/bin/mpiexec.hydra", "\177ELF", 0755)
                              .link("/env/bin/mpirun", "mpiexec.hydra");
    CHECK(verdict(run_check(id, FakeNode{node}.variable("PATH", "/env/bin:/usr/bin"))) ==
          "fail wrapper-mismatch");
    CHECK(verdict(run_check(id, node, {}, {.launcher = {"/env/bin/mpirun"}})) == "pass");
}

TEST_CASE("MPI install: the program's library counts, and then the wrapper does not") {
    const Strings open_mpi{"/usr/lib/x/libmpi.so.40", "/usr/lib/x/libopen-rte.so.40",
                           "/usr/lib/x/libopen-pal.so.40"};
    CHECK(verdict(with_program(with_mpich_wrapper(), "mpirun", open_mpi)) == "pass");
    CHECK(verdict(with_program(with_mpich_wrapper(), "mpirun", {})) == "warn wrapper-mismatch");
    CHECK(verdict(with_program(debian_node(), "mpirun.mpich", open_mpi)) ==
          "fail library-mismatch");

    const Result result = with_program(debian_node(), "mpirun", {"/usr/lib/x/libmpich.so.12"});
    REQUIRE(verdict(result) == "fail library-mismatch");
    CHECK(result.findings[0].remedies[0].command == "/usr/bin/mpirun.mpich -n 4 ./app");
}

TEST_CASE("MPI install: MPICH's kin mix, and an early Open MPI is not one of them") {
    CHECK(verdict(with_program(intel_node(), "mpirun", {"/usr/lib/libmpich.so.12"})) == "pass");
    CHECK(verdict(
              with_program(intel_node(), "mpirun", {"/o/libmpi.so.12", "/o/libopen-pal.so.13"})) ==
          "fail library-mismatch");
}

TEST_CASE("MPI install: a library of another version, none, or two") {
    CHECK(verdict(with_program(debian_node(), "mpirun", {"/o/lib/libmpi.so.40"})) ==
          "warn version-mismatch");
    const Result missing = with_program(intel_node(), "mpirun", {"libmpi.so.12"});
    CHECK(verdict(missing) == "fail library-missing(libmpi.so.12)");
    CHECK_HAS(advice(missing), "export LD_LIBRARY_PATH=/opt/intel/lib/release${");
    CHECK(verdict(with_program(debian_node(), "mpirun",
                               {"/l/libmpi.so.40", "/l/libmpich.so.12"})) == "fail two-libraries");
}

TEST_CASE("MPI install: what has no family is not judged") {
    FakeNode node = with_mpich_wrapper().file("/usr/bin/srun", "\177ELF", 0755);
    CHECK(verdict(with_program(node, "srun", {"/l/libmpich.so.12"})) == "skip");
    node.file("/etc/alternatives/mpirun", "#!/bin/sh\nexec $SITE_MPI \"$@\"\n", 0755);
    CHECK(verdict(run_check(id, node)) == "skip");
    CHECK(verdict(run_check(id, FakeNode::typical())) == "skip");
}

TEST_CASE("MPI install: a launcher that needs mpd is known by its script") {
    const FakeNode node =
        FakeNode::typical()
            .variable("PATH", "/old/bin")
            .file("/old/bin/mpirun_rsh", "\177ELF", 0755)
            .file("/old/bin/mpiexec.py", "#!/usr/bin/env python\nfrom mpdlib import x\n", 0755)
            .link("/old/bin/mpiexec", "mpiexec.py");
    CHECK(find_launcher(node, {}).value().mpd);
    CHECK(name_of(find_launcher(node, {}).value().family) == "MVAPICH");
    CHECK(!find_launcher(intel_node(), {}).value().mpd);
}

}  // namespace
}  // namespace cluster_check::mpi_install
