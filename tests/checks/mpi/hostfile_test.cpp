#include "tests/support/support.h"

namespace cluster_check::mpi_hostfile {
namespace {

constexpr auto id = "mpi.hostfile";

FakeNode with_host_file(std::string_view text) {
    return FakeNode::typical()
        .file("/hosts", text)
        .file("/usr/bin/orterun", "", 0755)
        .file("/usr/bin/mpiexec.hydra", "", 0755)
        .answer("resolve", [](const Strings& args) {
            const std::string& name = args[0];
            if (name.starts_with("slow")) return Reply::expiry(3s);
            if (name.starts_with("typo")) return Reply{Strings{}};
            return Reply{Strings{name.starts_with("lo") ? "127.0.1.1" : "10.0.0.1"}};
        });
}

std::string verdict_on(std::string_view text, const Strings& launcher = {},
                       std::optional<std::uint64_t> ranks = {}) {
    return verdict(run_check(id, with_host_file(text), {},
                             {.total_ranks = ranks, .launcher = launcher, .hostfile = "/hosts"}));
}

TEST_CASE("host file: a sound one gives its hosts and slots") {
    const Result result = run_check(id, with_host_file("cn002:4\ncn001:4\n"), {"path=/hosts"});
    CHECK(verdict(result) == "pass");
    CHECK(result.facts["hosts"] == "cn[001-002]");
    CHECK(result.metrics["slots"] == 8);
    CHECK(verdict(run_check(id, with_host_file(""))) == "skip");
}

TEST_CASE("host file: a scheduler's is found, and is in its own dialect") {
    FakeNode node =
        with_host_file("cn001 4 all.q@cn001 UNDEFINED\n").variable("PE_HOSTFILE", "/hosts");
    CHECK(verdict(run_check(id, node, {}, {.launcher = {"orterun"}})) == "pass");
    CHECK(verdict(run_check(id, node.remove("/hosts"))) == "skip");
    CHECK(verdict(run_check(id, node, {"path=/hosts"})) == "fail missing");
}

TEST_CASE("host file: each launcher misreads the other's dialect") {
    CHECK(verdict_on("cn1:4\n", {"orterun"}) == "fail misread(colon)");
    CHECK(verdict_on("cn1:4\n", {"mpiexec.hydra"}) == "pass");
    CHECK(verdict_on("cn1 slots=4\n", {"orterun"}) == "pass");
    CHECK(verdict_on("cn1 slots=4\n", {"mpiexec.hydra"}) == "fail misread(open-mpi-option)");
    CHECK(verdict_on("cn1 4\n", {"orterun"}) == "warn misread(bare-count)");
    CHECK(verdict_on("\xef\xbb\xbf# all\ncn1\n") == "warn misread(byte-order-mark)");

    const FakeNode on_path = with_host_file("cn1:4\n").link("/usr/bin/mpirun", "orterun");
    CHECK(verdict(run_check(id, on_path, {"path=/hosts"})) == "warn misread(colon)");
}

TEST_CASE("host file: a malformed one names its line") {
    const Result result = run_check(id, with_host_file("cn1\ncn2:x\n"), {"path=/hosts"});
    REQUIRE(verdict(result) == "fail malformed");
    CHECK_HAS(result.findings[0].observed, "/hosts:2: 'x'");
}

TEST_CASE("host file: too few slots stop only Open MPI") {
    CHECK(verdict_on("cn1 slots=2\ncn2 slots=2\n", {"orterun"}, 4) == "pass");
    CHECK(verdict_on("cn1 slots=2\ncn2 slots=2\n", {"orterun"}, 5) == "fail too-few-slots");
    CHECK(verdict_on("cn1 slots=2\n", {"orterun", "--oversubscribe"}, 5) == "pass");
    CHECK(verdict_on("cn1:2\n", {"mpiexec.hydra"}, 5) == "warn too-few-slots");
    CHECK(verdict_on("cn1\ncn2\n", {"orterun"}, 8) == "pass");
    CHECK(verdict_on("cn1\ncn2\n", {"orterun"}, 9) == "warn too-few-slots");
}

TEST_CASE("host file: names that are unknown, on loopback, or get no answer") {
    CHECK(verdict_on("cn1\ntypo1\ntypo2\n") == "fail unknown-name(typo[1-2])");
    CHECK(verdict_on("cn1\nlo1\n") == "fail loopback(lo1)");
    CHECK(verdict_on("cn1\nlocalhost\n") == "warn loopback(localhost)");
    CHECK(verdict_on("localhost\n") == "pass");
    CHECK(verdict_on("cn1\nslow1\n") == "error unreadable(slow1)");
}

TEST_CASE("host file: a dead name service is asked for only a few names") {
    int asked = 0;
    const FakeNode node = with_host_file("cn[1-5000]\n").answer("resolve", [&](const Strings&) {
        ++asked;
        return Reply::expiry(3s);
    });
    CHECK(verdict(run_check(id, node, {"path=/hosts"})) == "error unreadable(cn[1-5000])");
    CHECK(asked == 32);
}

TEST_CASE("host file: logins are tried only when asked, and grouped by cause") {
    FakeNode node = with_host_file("cn001\nada@typo1\ncn2\ncn3\ncn4\ncn5\n");
    node.command("ssh *BatchMode=yes* -- ada@typo1 true", exited(0))
        .command("* -- cn[23] true",
                 exited(255, "", "Welcome\ncn2: Permission denied (publickey)."))
        .command("* -- cn4 true", exited(255, "", "Host key verification failed."))
        .command("* -- cn5 true", {.end = Finished::End::timed_out, .took = 5s});
    CHECK(verdict(run_check(id, node, {"path=/hosts"})) == "fail unknown-name(typo1)");
    const Result result = run_check(id, node, {"path=/hosts", "ssh=true"});
    REQUIRE(verdict(result) == "fail ssh-denied(cn[2-3]) ssh-host-key(cn4) ssh-failed(cn5)");
    CHECK(result.findings[0].observed == "cn2: Permission denied (publickey).");
    CHECK(verdict(run_check(id, with_host_file("cn2\n"), {"path=/hosts", "ssh=true"})) ==
          "error unreadable(ssh)");
}

}  // namespace
}  // namespace cluster_check::mpi_hostfile
