#include "checks/toolchain/trial.h"
#include "tests/support/support.h"

namespace cluster_check::toolchain_compile {
namespace {

using toolchain::Outcome;

constexpr auto id = "toolchain.compile";

FakeNode with_compilers(const Strings& names, const std::string& broken = {},
                        const Outcome& how = {}) {
    FakeNode node;
    for (const auto& name : names) node.file("/usr/bin/" + name, "", 0755);
    return node.answer(toolchain::trial_probe_name, [=](const Strings& args) {
        return reply_of(args[2] == broken ? how : Outcome{Outcome::End::works, args[2] + " 1.0"});
    });
}

TEST_CASE("compile: what is found is tried, and a variable comes first") {
    const Result result =
        run_check(id, with_compilers({"cc", "g++", "mpicc", "mpif90"}).variable("CC", "icx -O2"));
    CHECK(verdict(result) == "pass");
    CHECK(result.summary == "built and ran with icx, mpicc, g++");
    CHECK(result.facts["cc"] == "icx 1.0");
    CHECK(verdict(run_check(id, with_compilers({}))) == "skip");
}

TEST_CASE("compile: a language that is asked for must be there") {
    CHECK(verdict(run_check(id, with_compilers({"cc"}), {"languages=c, FORTRAN"})) ==
          "fail no-compiler(Fortran)");
    CHECK(verdict(run_check(id, with_compilers({"cc"}), {"mpi=true"})) ==
          "fail no-compiler(C with MPI)");
    CHECK_HAS(refusal([] { run_check(id, FakeNode{}, {"languages=fortan"}); }), "'fortran'");
}

TEST_CASE("compile: a wrapper that nobody asked for only warns") {
    const FakeNode node =
        with_compilers({"cc", "mpicc"}, "mpicc", {Outcome::End::no_build, "no mpi.h"});
    CHECK(verdict(run_check(id, node)) == "warn build-failed(C with MPI)");
    CHECK(verdict(run_check(id, node, {"mpi=true"})) == "fail build-failed(C with MPI)");
    CHECK(verdict(run_check(id, node, {"mpi=false"})) == "pass");
}

TEST_CASE("compile: the remedy fits the cause, and a hang is no verdict") {
    const auto run_with = [](const Outcome& how) {
        return run_check(id, with_compilers({"icc"}, "icc", how));
    };
    CHECK_HAS(advice(run_with({Outcome::End::no_build, "Error: A license could not be obtained"})),
              "license.servers");
    CHECK(verdict(run_with({Outcome::End::no_run, "no libimf.so"})) == "fail run-failed(C)");
    CHECK(verdict(run_with({Outcome::End::untold, "gave no answer"})) == "error unreadable(C)");
}

}  // namespace
}  // namespace cluster_check::toolchain_compile
