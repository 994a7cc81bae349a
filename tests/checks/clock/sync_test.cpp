#include "tests/support/support.h"

namespace cluster_check::clock_sync {
namespace {

constexpr auto id = "clock.sync";

FakeNode off_by(Duration error) {
    return FakeNode{}.answer(
        "clock.sync",
        Reply{Json::object({{"max_error_us", error.count()}, {"time_us", 1'800'000'000'500'000}})});
}

TEST_CASE("clock: a synchronised one passes, and tells the time for comparison") {
    const Result result = run_check(id, off_by(20ms), {"required=true"});
    CHECK(verdict(result) == "pass");
    CHECK(result.metrics["unix_time"] == 1'800'000'000.5);
}

TEST_CASE("clock: incident 24, no time daemon is installed") {
    const Result result = run_check(id, off_by(16s));
    CHECK(verdict(result) == "warn unsynchronised");
    CHECK_HAS(advice(result), "chronyc makestep");
    CHECK(result.metrics["unix_time"].is_number());
    CHECK(verdict(run_check(id, off_by(16s), {"required=true"})) == "fail unsynchronised");
    CHECK(verdict(run_check(id, off_by(16s), {"max_error=1m"})) == "fail unsynchronised");
}

TEST_CASE("clock: a bound on the error") {
    CHECK(verdict(run_check(id, off_by(1s), {"max_error=1s"})) == "pass");
    CHECK(verdict(run_check(id, off_by(1001ms), {"max_error=1s"})) == "fail imprecise");
}

TEST_CASE("clock: a sandbox that refuses the call is a skip, unless the config insists") {
    const FakeNode node = FakeNode{}.answer("clock.sync", Reply{.error = EPERM});
    CHECK(verdict(run_check(id, node)) == "skip");
    CHECK(verdict(run_check(id, node, {"required=true"})) == "error unreadable");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured(), {"required=true"})) == "skip");
}

}  // namespace
}  // namespace cluster_check::clock_sync
