#include "fleet/changes.h"

#include "tests/fleet/reports.h"

namespace cluster_check::fleet::changes_test {
namespace {

void as_new(MadeUp&, int) {}

/// "NODES TYPE STATUS OLD>NEW" of each change.
std::string changes(const Merger& before, const Merger& after) {
    const Json json = to_json(changes_between(before, after));
    Strings all;
    for (const Json& one : json["changes"].items()) {
        all.push_back(fmt::format("{} {} {} {}>{}", one["nodes"].text(), one["type"].text(),
                                  one["status"].text(), one["old"].to_string(),
                                  one["new"].to_string()));
    }
    return join(all, "; ");
}

TEST_CASE("changes: noise is no change") {
    const auto run = [](int time) {
        return merger_of(3, [=](MadeUp& node, int) {
            node.gib(256, time * 100).metric("bench.memory", "gb_per_s", 300 + time);
            node.metric("clock.sync", "unix_time", 1e4 * time).metric("cpu.load", "load_1m", time);
            node.finding("cpu.load", Status::warn, "high", std::to_string(time));
        });
    };
    CHECK(changes(run(1), run(9)) == "");
}

TEST_CASE("changes: equal ones fold, the gravest first") {
    const Merger before = merger_of(5, [](MadeUp& node, int n) {
        node.metric("bench.memory", "gb_per_s", 300);
        if (n == 1) node.finding("memory.size", Status::fail, "small");
        if (n == 2) node.finding("gpu.health", Status::warn, "hot");
    });
    const Merger after = merger_of(4, [](MadeUp& node, int n) {
        node.metric("bench.memory", "gb_per_s", n > 2 ? 100 + n : 300);
        node.fact("node.inventory", "bios", "2.20");
        if (n == 2) node.finding("gpu.health", Status::fail, "hot");
    });
    CHECK(changes(before, after) ==
          "cn002 problem fail warn>fail; cn005 missing error pass>null; "
          "cn[001-004] fact warn 2.19.0>2.20; cn[003-004] metric warn 300>103; "
          "cn001 cured pass fail>null");
}

TEST_CASE("changes: a check that did not look has seen no cure") {
    const Merger before =
        merger_of(4, [](MadeUp& node, int) { node.finding("a.b", Status::fail, "c"); });
    const Merger after = merger_of(4, [](MadeUp& node, int n) {
        if (n == 1) node.finding("a.b", Status::error, "timeout");
        if (n == 2) node.result("a.b").skipped = true;
        if (n == 4) node.finding("a.b", Status::fail, "c", "", "known");
    });
    CHECK(changes(before, after) ==
          "cn001 problem error null>error; cn002 status warn fail>skip; "
          "cn003 status warn fail>null; cn004 problem pass fail>waived");
}

TEST_CASE("changes: one node is compared with one of any name") {
    const Merger other = merger_of(
        1, [](MadeUp& node, int) { node.fact("cpu.topology", "cores", 32).report.host = "other"; });
    CHECK(changes(merger_of(1, as_new), other) == "other fact warn 64>32");
    CHECK(changes(merger_of(1, as_new), merger_of(2, as_new)) == "cn002 added pass null>pass");
}

}  // namespace
}  // namespace cluster_check::fleet::changes_test
