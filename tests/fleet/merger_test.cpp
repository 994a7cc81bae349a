#include "core/result_json.h"
#include "reports/format.h"
#include "runner/run.h"
#include "tests/fleet/reports.h"

namespace cluster_check::fleet::merger_test {
namespace {

std::string line_of(MadeUp node, std::string_view version = program_version()) {
    node.report.version = version;
    return to_json(node.report).dump();
}

TEST_CASE("merger: equal findings fold, the gravest first and the waived last") {
    const Fleet fleet = fleet_of(6, [](MadeUp& node, int n) {
        if (n == 1) node.finding("a.a", Status::fail, "old", "", "known");
        if (n <= 2) node.finding("a.b", Status::warn, "full");
        if (n >= 4) node.finding("a.c", Status::fail, "slow", n == 4 ? "50" : "100");
    });
    REQUIRE(fleet.problems.size() == 3);
    CHECK(fleet.problems[0].nodes.names == "cn[004-006]");
    CHECK(fleet.problems[0].finding.observed == "100");
    CHECK(fleet.problems[0].cases.size() == 2);
    CHECK(fleet.problems[2].finding.waived == "known");
    CHECK(fleet.healthy.names == "cn[001-003]");
    CHECK_HAS(render_fleet_text(fleet, {}), "FAIL: 5 nodes need attention: cn[001-002,004-006]");
}

TEST_CASE("merger: every node is there once, and one without a good answer is not healthy") {
    Merger merger;
    merger.expect({"a", "b", "c", "d", "e", "e"});
    const std::string good = line_of(MadeUp{"d"});
    CHECK(merger.answer("a", good));
    CHECK_FALSE(merger.answer("b", good.substr(0, 50)));
    CHECK_FALSE(merger.answer("c", line_of(MadeUp{"c"}, "9.9")));
    merger.no_answer("e", "refused");
    merger.no_answer("a", "too late to matter");
    const Fleet fleet = std::move(merger).finish("timed out");
    CHECK(fleet.asked.count == 5);
    CHECK(fleet.healthy.names == "a");
    CHECK(fleet.status() == Status::error);
    const auto reason = [&](int node) {
        return fleet.unanswered[*fleet.nodes[node].unanswered].reason;
    };
    CHECK_HAS(reason(1), "not valid JSON");
    CHECK_HAS(reason(2), "runs version 9.9");
    CHECK(reason(3) == "timed out");
    CHECK(reason(4) == "refused");
}

TEST_CASE("merger: of two reports the later stands, or else the worse, in any order") {
    MadeUp broken{"a"};
    broken.finding("a.b", Status::fail, "c");
    for (const bool later : {false, true}) {
        MadeUp sound{"a"};
        if (later) sound.report.time = "2026-12-26T00:00:00Z";
        for (const auto& order : {std::array{&broken, &sound}, std::array{&sound, &broken}}) {
            Merger merger;
            for (const MadeUp* node : order) merger.add(node->report);
            const Fleet fleet = std::move(merger).finish();
            CHECK(fleet.status() == (later ? Status::pass : Status::fail));
            CHECK(fleet.problems.empty() == later);
            CHECK(fleet.notes.size() == 1);
        }
    }
}

TEST_CASE("merger: the text grows with the problems, not with the nodes") {
    const Fleet fleet = fleet_of(600, [](MadeUp& node, int n) {
        if (n % 2 == 0) node.finding("cpu.load", Status::warn, "high", std::to_string(n));
    });
    CHECK(render_fleet_text(fleet, {}).size() < 1200);
}

}  // namespace
}  // namespace cluster_check::fleet::merger_test
