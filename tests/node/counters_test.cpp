#include "node/counters.h"

#include <random>

#include "node/state.h"
#include "tests/support/support.h"

namespace cluster_check::counters_test {
namespace {

void set_clock(FakeNode& node, std::uint64_t minutes) {
    node.file("/proc/uptime", fmt::format("{}.00 0.00\n", minutes * 60));
}

/// One run that allows 10 an hour and keeps growth for two. Returns the growth that it reports.
std::uint64_t run_at(FakeNode& node, std::uint64_t minutes, std::uint64_t total,
                     bool from_zero = false) {
    set_clock(node, minutes);
    Counters counters{node, "test", 2h};
    const auto growth = from_zero ? counters.since_zero("errors", total, {10, 1h})
                                  : counters.since_first_seen("errors", total, {10, 1h});
    CHECK(counters.save().empty());
    return growth ? growth->count : 0;
}

TEST_CASE("counters: an old total is no growth, and new growth stays for the stated time") {
    FakeNode node;
    CHECK(run_at(node, 100, 5000) == 0);
    CHECK(run_at(node, 101, 5010) == 0);
    CHECK(run_at(node, 102, 5011) == 11);
    CHECK(run_at(node, 103, 5011) == 11);
    CHECK(run_at(node, 222, 5011) == 11);
    CHECK(run_at(node, 223, 5011) == 0);
    CHECK(run_at(node, 224, 5031) == 20);
}

TEST_CASE("counters: a trickle adds up over frequent runs, and not over a long gap") {
    FakeNode node;
    for (std::uint64_t minute = 0; minute <= 10; ++minute) CHECK(run_at(node, minute, minute) == 0);
    CHECK(run_at(node, 11, 11) == 11);

    FakeNode rarely;
    run_at(rarely, 0, 0);
    CHECK(run_at(rarely, 6000, 900) == 0);
    CHECK(run_at(rarely, 6001, 950) == 50);
}

TEST_CASE("counters: a reset is no growth, but what comes after it is") {
    FakeNode node;
    run_at(node, 1, 5000);
    CHECK(run_at(node, 2, 0) == 0);
    CHECK(run_at(node, 3, 40) == 40);

    FakeNode unseen;
    run_at(unseen, 1, 5000);
    CHECK(run_at(unseen, 2, 40) == 40);
}

TEST_CASE("counters: one that began at zero is judged at first sight, from the last quiet run") {
    FakeNode first;
    CHECK(run_at(first, 60000, 500, true) == 0);
    FakeNode watched;
    run_at(watched, 59990, 0, true);
    CHECK(run_at(watched, 60000, 500, true) == 500);
}

TEST_CASE("counters: runs at the same time neither lose growth nor invent it") {
    std::mt19937 random{7};
    for (int round = 0; round < 200; ++round) {
        FakeNode node;
        std::uint64_t total = 1000;
        run_at(node, 1, total);
        // Each run recalls, reads and saves; the steps of three runs are shuffled together.
        std::vector<int> steps{0, 0, 0, 1, 1, 1, 2, 2, 2, -1};
        std::shuffle(steps.begin(), steps.end(), random);
        std::optional<Counters> runs[3];
        int taken[3] = {};
        for (const int run : steps) {
            if (run < 0) {
                total += 20;
            } else if (++taken[run] == 1) {
                runs[run].emplace(node, "test", 2h);
            } else if (taken[run] == 2) {
                runs[run]->since_first_seen("errors", total, {10, 1h});
            } else {
                CHECK(runs[run]->save().empty());
            }
        }
        CHECK(run_at(node, 2, total) == 20);
    }
}

TEST_CASE("counters: a stricter run does not fail the usual ones") {
    FakeNode node;
    run_at(node, 1, 0);
    Counters strict{node, "test", 2h};
    CHECK(strict.since_first_seen("errors", 3, {0, 1h}).has_value());
    CHECK(strict.save().empty());
    CHECK(run_at(node, 2, 3) == 0);
}

TEST_CASE("counters: a damaged record is replaced, with a note") {
    for (const char* text :
         {"7", R"({"saved":1,"counters":{"errors":[1]}})", R"({"counters":{}})"}) {
        FakeNode node = FakeNode::typical();
        CHECK(remember(node, "test", Json::parse(text)).empty());
        CHECK_HAS(join(Counters(node, "test", 1h).save(), ""), "damaged");
        CHECK(Counters(node, "test", 1h).save().empty());
    }
}

TEST_CASE("counters: without a state folder it says what it cannot tell") {
    for (const auto probe : {recall_probe_name, remember_probe_name}) {
        const FakeNode node = FakeNode::typical().answer(probe, Reply{.error = EROFS});
        Counters counters{node, "test", 1h};
        CHECK(counters.since_zero("errors", 1, {}).has_value());
        CHECK_HAS(join(counters.save(), ""), "cannot tell new events from old ones");
    }
}

}  // namespace
}  // namespace cluster_check::counters_test
