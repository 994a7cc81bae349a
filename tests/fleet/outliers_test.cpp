#include "core/result_json.h"
#include "tests/fleet/reports.h"

namespace cluster_check::fleet::outliers_test {
namespace {

std::string odd(int count, const Edit& edit) { return outliers_in(fleet_of(count, edit)); }

TEST_CASE("outliers: a fact is compared with the majority, and is a warning") {
    const Fleet fleet = fleet_of(5, [](MadeUp& node, int n) {
        if (n == 4) node.fact("node.inventory", "bios", "2.17.1");
    });
    REQUIRE(outliers_in(fleet) == "cn004 bios");
    CHECK(describe(fleet.outliers[0]) == "bios 2.17.1; 4 nodes have 2.19.0");
    CHECK(fleet.status() == Status::warn);
    CHECK(fleet.healthy.names == "cn[001-005]");
    CHECK(fleet.attention.names == "cn004");
}

TEST_CASE("outliers: without a majority there is a note, but none on serial numbers") {
    const Fleet fleet = fleet_of(8, [](MadeUp& node, int n) {
        node.fact("node.inventory", "bios", n % 2).fact("plugin.asset", "serial", n);
        node.fact("net.links", fmt::format("enx{}.mtu", n), 1500);
    });
    CHECK(outliers_in(fleet) == "");
    CHECK(fleet.notes == Strings{"cn[001-008] differ, with no majority, in node.inventory.bios"});
}

TEST_CASE("outliers: a missing fact counts only if the check looked") {
    CHECK(odd(9, [](MadeUp& node, int n) {
              if (n > 3) node.fact("net.links", "ib0.mtu", 2044);
              if (n == 1) node.result("net.links").skipped = true;
              if (n == 2) node.finding("net.links", Status::error, "timeout");
              if (n == 9) node.fact("net.links", "usb0.mtu", 1500);
          }) == "cn001 ib0.mtu; cn009 usb0.mtu");
}

TEST_CASE("outliers: a failure or a waiver says it already, unless the peers have one too") {
    const auto slow = [](Status status, const char* waiver, bool everywhere) {
        return odd(5, [&](MadeUp& node, int n) {
            node.fact("fabric.ports", "rate_gbps", n == 2 ? 100 : 200);
            if (n == 2 || everywhere) node.finding("fabric.ports", status, "slow", "", waiver);
        });
    };
    CHECK(slow(Status::fail, "", false) == "");
    CHECK(slow(Status::warn, "cable on order", false) == "");
    CHECK(slow(Status::warn, "", false) == "cn002 rate_gbps");
    CHECK(slow(Status::fail, "", true) == "cn002 rate_gbps");
}

TEST_CASE("outliers: limits must agree even between two nodes, within their tolerance") {
    CHECK(odd(2, [](MadeUp& node, int n) {
              node.fact("limits.memlock", "soft", n == 1 ? Json{"unlimited"} : Json{65536});
              node.fact("limits.threads", "nproc", 1030000 + n);
          }) == "cn002 soft");
}

TEST_CASE("outliers: MPI and the working folder are compared across kinds") {
    const Fleet fleet = fleet_of(6, [](MadeUp& node, int n) {
        if (n == 6) node.fact("gpu.health", "count", 4).fact("node.inventory", "bios", "1.0");
        node.fact("mpi.install", "version", n == 6 ? "5.0.1" : "4.1.4");
        node.fact("fs.workdir", "inode", n == 3 ? "1000001" : "1000000");
    });
    CHECK(fleet.kinds.size() == 2);
    CHECK(outliers_in(fleet) == "cn003 inode; cn006 version");
}

TEST_CASE("outliers: a metric counts if it is declared, far out, and on the bad side") {
    const Fleet fleet = fleet_of(20, [](MadeUp& node, int n) {
        const double speed = n == 1 ? 150 : n == 2 ? 200 : n == 3 ? 450 : n == 4 ? 280 : 300;
        node.metric("bench.memory", "gb_per_s", speed);
        node.metric("cpu.load", "load_1m", n == 5 ? 64 : 0.1);
        node.metric("plugin.site", "ms", n == 6 ? 90 : 10)
            .metric("plugin.site", "drops", n == 20 ? 1 : 0);
        node.metric("plugin.site", "scattered", n * 100);
    });
    REQUIRE(outliers_in(fleet) == "cn[001-002] gb_per_s; cn006 ms");
    CHECK(describe(fleet.outliers[0]) == "gb_per_s down to 150; 17 nodes have about 300");
}

/// Each node answers 10 s after it was asked, and has read its clock a moment before.
Fleet with_clocks(const std::vector<double>& offsets, bool saved = false) {
    const std::chrono::system_clock::time_point asked{1'800'000'000s};
    const Timing timing{asked, asked + 10s};
    Merger merger;
    int n = 0;
    for (const double offset : offsets) {
        MadeUp node{fmt::format("cn{}", ++n)};
        node.metric("clock.sync", "unix_time", 1'800'000'010 + offset);
        node.report.version = Merger{}.finish().version;
        const std::string line = to_json(node.report).dump();
        if (saved) {
            merger.add(node.report, Json::parse(line_to_save("x", line, timing))["collected"]);
        } else {
            merger.answer(node.report.host, line, timing);
        }
    }
    return std::move(merger).finish();
}

TEST_CASE("outliers: a clock is skewed only if the wait for the answer cannot explain it") {
    for (const bool saved : {false, true}) {
        const Fleet fleet = with_clocks({0, -9, 1, 30, -0.5, -400}, saved);
        REQUIRE(outliers_in(fleet) == "cn4 skew_s; cn6 skew_s");
        CHECK(fleet.outliers[0].value == 30);
        CHECK(fleet.outliers[1].value == -390);
        CHECK(fleet.notes.empty());
    }
    CHECK(outliers_in(with_clocks({300, 0})) == "cn1 skew_s");
}

TEST_CASE("outliers: if our own clock is wrong, the nodes are not blamed") {
    const Fleet fleet = with_clocks({-610, -610, -610, 0});
    CHECK(outliers_in(fleet) == "cn4 skew_s");
    CHECK(fleet.notes ==
          Strings{"the clock of the machine that asked is 600 s or more ahead of the nodes'"});
}

TEST_CASE("outliers: reports that were made at different times show no skew") {
    CHECK(odd(5, [](MadeUp& node, int n) {
              node.metric("clock.sync", "unix_time", n == 1 ? 1e9 : 1.8e9);
          }) == "");
}

}  // namespace
}  // namespace cluster_check::fleet::outliers_test
