#include "tests/support/support.h"

namespace cluster_check::cpu_load {
namespace {

/// The verdict on two cores with two threads each.
std::string with_load(std::string_view loads, const Strings& settings = {}) {
    FakeNode node = FakeNode::typical(4).file("/proc/loadavg", loads);
    for (int cpu = 0; cpu < 4; ++cpu) {
        node.file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings", cpu),
                  cpu < 2 ? "3" : "c");
    }
    return verdict(run_check("cpu.load", node, settings));
}

TEST_CASE("load: with no bound, only a lasting overload warns") {
    CHECK(with_load("4.5 4.2 4.0 5/200 1") == "pass");
    CHECK(with_load("30 2 1 5/200 1") == "pass");
    CHECK(with_load("0.5 30 30 5/200 1") == "pass");
    CHECK(with_load("9 8 1 5/200 1") == "warn overloaded(5m)");
}

TEST_CASE("load: a bound is absolute, or for each core or thread, and fails when it is reached") {
    CHECK(with_load("39.99 40 1", {"max_1m=40"}) == "pass");
    CHECK(with_load("40.00 1 1", {"max_1m=40"}) == "fail overloaded(1m)");
    CHECK(with_load("1 3 3", {"max_5m=1.5/core", "max_15m=1.5/thread"}) == "fail overloaded(5m)");
    CHECK_HAS(refusal([] { with_load("1 1 1", {"max_1m=2/cor"}); }), "core");
}

TEST_CASE("load: bad evidence is an error") {
    CHECK(with_load("1 2") == "error unreadable");
    CHECK(with_load("a b c") == "error unreadable");
}

}  // namespace
}  // namespace cluster_check::cpu_load
