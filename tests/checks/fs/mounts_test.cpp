#include "tests/checks/pins.h"
#include "tests/support/support.h"

namespace cluster_check::fs_mounts {
namespace {

constexpr auto id = "fs.mounts";

/// /home answers, and /scratch gives `reply`.
FakeNode with_scratch(const Reply& reply) {
    return FakeNode::typical()
        .mount("/home", "nfs4", "srv:/home", "rw,hard")
        .mount("/scratch", "gpfs", "fs1")
        .answer("mount.find", Reply{})
        .answer("mount.touch",
                [=](const Strings& args) { return args[0] == "/scratch" ? reply : Reply{}; });
}

TEST_CASE("mounts: with no config, every network mount is asked") {
    CHECK(run_check(id, with_scratch({})).summary == "2 of 2 network mounts answered");
    CHECK(verdict(run_check(id, FakeNode::typical())) == "skip");
    CHECK(verdict(run_check(id, with_scratch({.error = EIO}).as_captured())) == "skip");
}

TEST_CASE("mounts: a pattern for the whole list of options") {
    const FakeNode node = with_scratch({});
    CHECK(verdict(run_check(id, node, {"path=/home", "option_list=rw,h*"})) == "pass");
    CHECK(verdict(run_check(id, node, {"path=/home", "option_list=hard"})) ==
          "fail wrong-options(/home)");
}

TEST_CASE("mounts: incident 25, mounted but stale") {
    const Result result = run_check(id, with_scratch({.error = ESTALE}));
    REQUIRE(verdict(result) == "fail stale(/scratch)");
    CHECK_HAS(result.findings[0].observed, "Stale file handle");
    CHECK_HAS(advice(result), "umount --force --lazy /scratch");
}

TEST_CASE("mounts: a soft mount's time-out is a time-out") {
    for (const int error : {ETIMEDOUT, EHOSTDOWN, EHOSTUNREACH})
        CHECK(verdict(run_check(id, with_scratch({.error = error}))) == "fail hung(/scratch)");
}

TEST_CASE("mounts: incident 26, a hung one fails alone, and drains only if the config names it") {
    const FakeNode node = with_scratch(Reply::expiry(750ms));
    CHECK(verdict(run_check(id, node)) == "fail hung(/scratch)");
    CHECK(run_check(id, node).findings[0].action == Action::none);
    CHECK(run_check(id, node, {"path=/scratch/"}).findings.at(0).action == Action::drain);
}

TEST_CASE("mounts: what shows nothing about the mount is never a failure") {
    CHECK(verdict(run_check(id, with_scratch(Reply::expiry(5ms)))) == "error unreadable(/scratch)");
    CHECK(verdict(run_check(id, with_scratch({"cannot start a process", EAGAIN}))) ==
          "error unreadable(/scratch)");
    CHECK(verdict(run_check(id, with_scratch({.error = EACCES}))) == "pass");
    CHECK(verdict(run_check(id, with_scratch({.error = EACCES}), {"path=/scratch"})) ==
          "error unreadable(/scratch)");
}

TEST_CASE("mounts: a user's own sshfs only warns") {
    const auto node = with_scratch(Reply::expiry(1s))
                          .mount("/scratch", "fuse.sshfs", "me@far:", "rw,user_id=1000");
    CHECK(verdict(run_check(id, node)) == "warn hung(/scratch)");
}

TEST_CASE("mounts: type, source and options") {
    const auto home = [](const char* setting) {
        return verdict(run_check(id, with_scratch({}), {"path=/home", setting}));
    };
    for (const auto* setting : {"type=nfs*", "source=/^srv:/", "options=rw,hard,!noexec"})
        CHECK(home(setting) == "pass");
    CHECK(home("type=lustre") == "fail wrong-type(/home)");
    CHECK(home("source=other:/home") == "fail wrong-source(/home)");
    CHECK(home("options=ro") == "fail wrong-options(/home)");
    CHECK(home("options=!hard") == "fail wrong-options(/home)");
    CHECK(verdict(run_check(id, with_scratch({}), {"path=/home/alice"})) ==
          "fail not-mounted(/home/alice)");
}

TEST_CASE("mounts: an expired ticket, or a snapshot that the server dropped, is no fault") {
    CHECK(verdict(run_check(id, with_scratch({.error = EKEYEXPIRED}))) == "pass");
    FakeNode node =
        with_scratch({}).mount("/home/.snapshot/hourly.1", "nfs4", "srv:/home/.snapshot/hourly.1");
    node.answer("mount.touch", [](const Strings& args) {
        return Reply{.error = contains(args[0], "hourly") ? ESTALE : 0};
    });
    CHECK(verdict(run_check(id, node)) == "pass");
}

TEST_CASE("mounts: a baseline expects none that comes and goes") {
    FakeNode node = with_scratch({});
    const auto before = pinned_settings(id, node);
    node.mount("/home/ann", "nfs4", "srv:/home/ann")
        .mount("/net", "autofs")
        .mount("/net/a", "nfs", "a:/")
        .mount("/net/a/b", "nfs", "a:/b")
        .mount("/var/lib/kubelet/pods/1/volumes/v", "nfs4", "srv:/v");
    CHECK(pinned_settings(id, node) == before);
    node.mount("/home/apps", "nfs4", "other:/apps");
    CHECK(pinned_settings(id, node).size() == before.size() + 1);
}

}  // namespace
}  // namespace cluster_check::fs_mounts
