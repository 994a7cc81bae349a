#include "node/state.h"
#include "tests/support/support.h"

namespace cluster_check::fabric_errors {
namespace {

constexpr auto id = "fabric.errors";

FakeNode& put(FakeNode& node, const std::string& file, const char* text,
              const std::string& device = "mlx5_7") {
    return node.file("/sys/class/infiniband/" + device + "/ports/1/" + file, text);
}

FakeNode with_port() {
    FakeNode node = FakeNode::typical();
    put(node, "state", "4: ACTIVE");
    put(node, "lid", "0xd4b");
    for (const char* counter : {"link_downed", "symbol_error", "port_xmit_discards"}) {
        put(node, std::string{"counters/"} + counter, "2");
    }
    return put(node, "counters/port_xmit_wait", "4294967295");
}

TEST_CASE("fabric errors: incident 15, a flap is still reported when the link is back") {
    FakeNode node = with_port();
    CHECK(verdict(run_check(id, node)) == "pass");
    put(node, "state", "1: DOWN");
    CHECK(verdict(run_check(id, put(node, "counters/link_downed", "3"))) ==
          "fail link-flaps(mlx5_7:1)");

    node.file("/proc/uptime", "100600 0");
    const Result result = run_check(id, put(node, "state", "4: ACTIVE"));
    REQUIRE(verdict(result) == "fail link-flaps(mlx5_7:1)");
    CHECK(result.findings[0].action == Action::hold);
    CHECK_HAS(result.findings[0].observed, "last seen 10 min ago");
    CHECK(verdict(run_check(id, node.file("/proc/uptime", "103601 0"))) == "pass");
}

TEST_CASE("fabric errors: totals warn, and growth fails") {
    FakeNode node = with_port();
    CHECK(verdict(run_check(id, put(node, "counters/symbol_error", "5000"))) ==
          "warn high-totals(mlx5_7:1)");
    CHECK(verdict(run_check(id, put(node, "counters/symbol_error", "5010"))) ==
          "warn high-totals(mlx5_7:1)");
    CHECK(verdict(run_check(id, put(node, "counters/symbol_error", "5011"))) ==
          "fail errors-growing(mlx5_7:1)");
}

TEST_CASE("fabric errors: drops are not this node's fault, unless the config says so") {
    FakeNode node = with_port();
    run_check(id, node);
    put(node, "counters/port_xmit_discards", "900");
    CHECK(verdict(run_check(id, node)) == "warn drops-growing(mlx5_7:1)");
    CHECK(verdict(run_check(id, node, {"max_drops=100"})) == "fail drops-growing(mlx5_7:1)");
}

TEST_CASE("fabric errors: a saturated counter says so, and clearing it is no growth") {
    FakeNode node = with_port();
    const Result result = run_check(id, put(node, "counters/link_downed", "255"));
    REQUIRE(verdict(result) == "warn high-totals(mlx5_7:1)");
    CHECK_HAS(result.findings[0].observed, "link_downed at least 255");
    CHECK_HAS(advice(result), "perfquery -R -C mlx5_7 -P 1");
    CHECK(verdict(run_check(id, put(node, "counters/link_downed", "0"))) == "pass");
}

TEST_CASE("fabric errors: incident 20, a port without counters does not hide the others") {
    FakeNode node = with_port();
    put(node, "state", "4: ACTIVE", "irdma0");
    put(node, "counters/symbol_error", "N/A (no PMA)", "irdma0");
    CHECK(verdict(run_check(id, put(node, "counters/symbol_error", "99"))) ==
          "warn high-totals(mlx5_7:1)");
    put(node, "counters/symbol_error", "99999999999999999999999", "irdma0");
    CHECK(verdict(run_check(id, node)) == "error unreadable(irdma0:1) high-totals(mlx5_7:1)");
}

TEST_CASE("fabric errors: a spare port is not judged, and leaves no state") {
    FakeNode node = with_port();
    put(node, "state", "1: DOWN");
    put(node, "lid", "0x0");
    CHECK(verdict(run_check(id, put(node, "counters/symbol_error", "65535"))) == "skip");
    CHECK(recall(node, id).value.is_null());
}

TEST_CASE("fabric errors: a counter that cannot be read never passes a bound") {
    FakeNode node = with_port();
    node.broken("/sys/class/infiniband/mlx5_7/ports/1/counters/link_downed", EINVAL);
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(verdict(run_check(id, node, {"max_flaps=1"})) == "error unreadable(mlx5_7:1)");
}

}  // namespace
}  // namespace cluster_check::fabric_errors
