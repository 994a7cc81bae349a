#include "checks/udev/timing.h"
#include "tests/support/support.h"

namespace cluster_check::udev_scan {
namespace {

using udev_timing::Timing;

constexpr auto id = "udev.scan";

FakeNode timed(const Timing& alone, const Timing& together, unsigned cpus = 16) {
    return FakeNode::typical(cpus).answer(udev_timing::probe_name, [=](const Strings& args) {
        return reply_of(args[0] == "1/1" ? alone : together);
    });
}

TEST_CASE("scan: quick and side by side passes") {
    const Result result = run_check(id, timed({60ms, 60ms, 0ms, 387}, {70ms, 70ms}));
    CHECK(verdict(result) == "pass");
    CHECK(result.metrics["devices"] == 387);
    CHECK(result.metrics["scan_ms"].number() == 60);
    CHECK(result.notes.empty());
}

TEST_CASE("scan: too few cores are not serialisation") {
    const Result result = run_check(id, timed({500ms, 500ms}, {4s, 520ms}, 1));
    CHECK(verdict(result) == "pass");
    CHECK_HAS(result.notes.at(0), "share 1 CPU");
}

TEST_CASE("scan: a loaded node is neither slow nor serialised") {
    const Result result = run_check(id, timed({3s, 200ms}, {9s, 350ms}));
    CHECK(verdict(result) == "pass");
    CHECK_HAS(result.notes.at(0), "other work");
}

TEST_CASE("scan: copies that sleep or spin behind a lock serialise") {
    CHECK(verdict(run_check(id, timed({200ms, 200ms}, {900ms, 200ms, 700ms}))) ==
          "warn serialised");
    CHECK(verdict(run_check(id, timed({200ms, 200ms}, {1600ms, 1600ms}))) == "warn serialised");
    CHECK(verdict(run_check(id, timed({2ms, 2ms}, {30ms, 2ms, 28ms}))) == "pass");
}

TEST_CASE("scan: a slow compiler gets a wrapper of its own, never an exported path") {
    const Result result =
        run_check(id, timed({1200ms, 1200ms}, {16s, 1300ms, 14s}), {"argv=icpc -V", "parallel=16"});
    REQUIRE(verdict(result) == "warn slow serialised");
    CHECK_HAS(advice(result), "~/.local/bin/icpc-no-udev");
    CHECK(!contains(advice(result), "export LD_LIBRARY_PATH"));
}

TEST_CASE("scan: a configured time fails") {
    CHECK(verdict(run_check(id, timed({60ms, 60ms}, {60ms, 60ms}), {"max_time=50ms"})) ==
          "fail slow");
}

TEST_CASE("scan: a command that fails tells nothing") {
    const Timing refused{.took = 5ms, .trouble = "exited with status 1: no seats"};
    CHECK(verdict(run_check(id, timed(refused, refused), {"argv=icpc"})) == "error unreadable");
    const Result result = run_check(id, timed({5ms, 5ms}, refused), {"argv=icpc"});
    REQUIRE(verdict(result) == "error unreadable");
    CHECK_HAS(result.findings[0].observed, "works alone");
}

TEST_CASE("scan: no libudev, or a captured tree, is a skip") {
    const Reply absent{"built without libudev", ENOPKG};
    CHECK(run_check(id, FakeNode{}.answer(udev_timing::probe_name, absent)).summary ==
          "built without libudev");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured())) == "skip");
    CHECK_HAS(refusal([] { run_check(id, FakeNode{}, {"parallel=1"}); }), "from 2 to 256");
}

}  // namespace
}  // namespace cluster_check::udev_scan
