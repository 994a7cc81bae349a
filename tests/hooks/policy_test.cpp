#include "hooks/policy.h"

#include "hooks/guard.h"
#include "tests/support/support.h"

namespace cluster_check::hooks::policy_test {
namespace {

using State = NodeStanding::State;

/// Twenty nodes, of which ours is the first.
struct Cluster : Controller {
    Cluster() {
        for (int i = 0; i < 20; ++i) rows.push_back({fmt::format("cn{}", i), "batch"});
    }
    std::vector<NodeStanding> list(bool) override {
        ++calls;
        if (dead) throw Unreachable{"no answer"};
        return rows;
    }
    void drain(const std::string& reason, bool) override {
        set(0, reason);
        if (meanwhile) meanwhile();
    }
    void resume() override { set(0, ""); }
    void set(std::size_t node, const std::string& reason) {
        rows[node].state = reason.empty() ? State::in_service : State::drained;
        rows[node].reason = reason;
    }

    std::vector<NodeStanding> rows;
    std::function<void()> meanwhile;
    int calls = 0;
    bool dead = false;
};

Result gives(Status status, const char* check = "fs.mounts", const char* name = "/home",
             const char* code = "not-mounted", Action action = Action::drain) {
    Result result{.check = check, .name = name, .skipped = status == Status::skip};
    if (status >= Status::warn) {
        result.findings.push_back(
            {.code = code, .status = status, .observed = "gone", .action = action});
    }
    return result;
}

std::string reason_of(Strings checks, const std::string& name, bool hold = false) {
    return format_reason(
        {hold, std::move(checks), (name.empty() ? "" : " " + name) + ": gone", digest(name)});
}

const std::string home_is_gone = reason_of({"fs.mounts"}, "/home");
const std::string elsewhere = "cluster-check: fabric.ports: down";

struct Rig {
    /// The node's reason after one more run, a minute later.
    std::string run(std::vector<Result> results, const std::vector<Flaw>& flaws = {}) {
        occasion.now += 1min;
        occasion.began = occasion.now - checks_take;
        log.clear();
        const Evidence evidence = weigh({.results = std::move(results)}, flaws, occasion.journal);
        decision = decide(evidence, occasion, memory, &cluster);
        CHECK(memory_from_json(memory_to_json(memory)) == memory);
        return cluster.rows[0].reason;
    }
    std::string run(Status status) { return run({gives(status)}); }

    Cluster cluster;
    Memory memory;
    Decision decision;
    std::string log;
    Duration checks_take = 1s;
    Occasion occasion{.node = "cn0",
                      .periodic = true,
                      .journal = [this](Level, const std::string& text) { log += text + "\n"; },
                      .stagger = [] { return true; }};
};

TEST_CASE_FIXTURE(Rig, "policy: only a failure of the node whose action says so drains") {
    occasion.periodic = false;
    Result waived = gives(Status::fail);
    waived.findings[0].waived = "known";
    Result own = gives(Status::fail, "limits.files");
    own.scope = Scope::process;
    for (const Result& result : {gives(Status::pass), gives(Status::warn), gives(Status::error),
                                 gives(Status::fail, "a.b", "", "c", Action::none), waived, own}) {
        CHECK(run({result}).empty());
    }
    CHECK(run({gives(Status::fail)}, {{"typo", "fs"}}).empty());
    CHECK(run({gives(Status::fail), gives(Status::error, "setup.config")}).empty());
    CHECK(cluster.calls == 0);
    CHECK(run({gives(Status::fail)}, {{"typo", "gpu.health"}}) == home_is_gone);
    CHECK(run(Status::pass) == home_is_gone);
    CHECK(run(Status::pass) == home_is_gone);
}

TEST_CASE_FIXTURE(Rig, "policy: failures count in a row, and only a verdict ends the row") {
    occasion.rules.fail_after = 2;
    for (const auto status : {Status::fail, Status::pass, Status::fail, Status::error})
        CHECK(run(status).empty());
    CHECK(run({gives(Status::pass, "a.b")}).empty());
    CHECK(run(Status::fail) == home_is_gone);
}

TEST_CASE_FIXTURE(Rig, "policy: a time-out must last") {
    const char* code = "hung";
    SUBCASE("of a mount") {}
    SUBCASE("of a server that reboots next door") { code = "no-route"; }
    const Result hung = gives(Status::fail, "fs.mounts", "/home", code);
    for (const Result& result : {hung, hung, gives(Status::pass), hung, hung})
        CHECK(run({result}).empty());
    CHECK(run({hung}) == home_is_gone);
}

TEST_CASE_FIXTURE(Rig, "policy: only clean runs of what failed resume") {
    run(Status::fail);
    const std::vector<std::vector<Result>> unclean{
        {gives(Status::error)},
        {gives(Status::skip)},
        {gives(Status::fail)},
        {gives(Status::pass, "a.b")},
        {gives(Status::pass, "fs.mounts", "/scratch")},
        {gives(Status::pass), gives(Status::fail, "a.b", "", "timed-out")},
    };
    for (const auto& results : unclean) {
        CHECK(run(Status::pass) == home_is_gone);
        CHECK(run(results) == home_is_gone);
    }
    CHECK(run(Status::pass) == home_is_gone);
    CHECK(run({gives(Status::pass)}, {{"typo", ""}}) == home_is_gone);
    CHECK(run({gives(Status::pass), gives(Status::error, "a.b", "")}) == home_is_gone);
    CHECK_HAS(log, "a.b failed before, and now gave error");
    CHECK(run(Status::warn) == home_is_gone);
    CHECK(run({gives(Status::pass), gives(Status::error, "c.d")}).empty());
}

TEST_CASE_FIXTURE(Rig, "policy: after a reboot, another entry of the same check is no cure") {
    occasion.rules.resume_after = 1;
    run(Status::fail);
    memory = {};
    CHECK(run({gives(Status::pass, "fs.mounts", "")}) == home_is_gone);
    CHECK(run({gives(Status::pass), gives(Status::fail, "fs.mounts", "/scratch")}) ==
          reason_of({"fs.mounts"}, "/scratch"));
}

TEST_CASE_FIXTURE(Rig, "policy: checks that began before another hook's fault are no cure") {
    occasion.rules.resume_after = 1;
    run(Status::fail);
    checks_take = 90s;
    CHECK(run(Status::pass) == home_is_gone);
    CHECK(memory.failing.size() == 1);
    CHECK(run(Status::pass).empty());
}

TEST_CASE_FIXTURE(Rig, "policy: a node in service under someone's reason is not out") {
    cluster.rows[0] = {"cn0", "batch", State::spoken_for, "new kernel"};
    CHECK(run(Status::fail) == "new kernel");
    CHECK(decision.out.empty());  // Or its prologue would fail, and Slurm drain it past the guard.
    CHECK_HAS(log, "not drained, as that would replace the reason 'new kernel'");
}

TEST_CASE_FIXTURE(Rig, "policy: the reason carries every check and a hold across a reboot") {
    occasion.rules.resume_after = 1;
    run(Status::fail);
    CHECK(run({gives(Status::fail, "a.b", "")}) == reason_of({"a.b", "fs.mounts"}, ""));
    memory = {};
    CHECK(!run({gives(Status::pass, "a.b", "")}).empty());
    CHECK(run({gives(Status::pass, "a.b", ""), gives(Status::pass)}).empty());

    run(Status::fail);
    const std::string held = reason_of({"memory.ecc", "fs.mounts"}, "", true);
    CHECK(held.starts_with("cluster-check: hold: memory.ecc: gone; also fs.mounts ["));
    CHECK(run({gives(Status::fail), gives(Status::fail, "memory.ecc", "", "ue", Action::hold)}) ==
          held);
    memory = {};
    CHECK(run({gives(Status::pass), gives(Status::pass, "memory.ecc", "")}) == held);
    CHECK(run(Status::fail) == held);
}

TEST_CASE_FIXTURE(Rig, "policy: a node that is drained again and again is held") {
    occasion.rules = {.resume_after = 1, .hold_after = 2, .hold_window = 1h};
    run(Status::fail);
    run(Status::pass);
    occasion.now += 1h;
    CHECK(run(Status::fail) == home_is_gone);
    run(Status::pass);
    CHECK(run(Status::fail).starts_with("cluster-check: hold: fs.mounts /home: gone, drain 2"));
}

TEST_CASE_FIXTURE(Rig, "policy: an administrator's words stay") {
    run(Status::fail);
    for (const std::string& reason : {home_is_gone + " -- keep, ticket 7", std::string{"new BIOS"},
                                      std::string{"cluster-check: fs.mounts is wrong here"}}) {
        memory = {};
        cluster.set(0, reason);
        CHECK(run({gives(Status::fail, "a.b", "", "c", Action::hold)}) == reason);
        for (int i = 0; i < 3; ++i) CHECK(run(Status::pass) == reason);
    }
}

TEST_CASE_FIXTURE(Rig, "policy: of the comments on a node in service, only ours is cleared") {
    cluster.rows[0].reason = "rack 4";
    CHECK(run(Status::pass) == "rack 4");
    cluster.rows[0].reason = home_is_gone;
    CHECK(run(Status::pass).empty());
}

TEST_CASE_FIXTURE(Rig, "policy: an administrator who comes during the delay wins") {
    occasion.stagger = [&] {
        cluster.set(0, "mine");
        return true;
    };
    CHECK(run(Status::fail) == "mine");
}

TEST_CASE_FIXTURE(Rig, "policy: the guard counts our drains, before and after") {
    for (std::size_t node = 10; node < 20; ++node) cluster.set(node, "maintenance");
    cluster.set(1, elsewhere);
    SUBCASE("there is room") { CHECK(run(Status::fail) == home_is_gone); }
    SUBCASE("there is none") {
        SUBCASE("from the start") { cluster.set(2, elsewhere); }
        SUBCASE("after the delay") {
            occasion.stagger = [&] {
                cluster.set(2, elsewhere);
                return true;
            };
        }
        SUBCASE("after the drain") {
            cluster.meanwhile = [&] { cluster.set(2, elsewhere); };
        }
        CHECK(run(Status::fail).empty());
        CHECK(decision.out.empty());
        CHECK(memory.drains.empty());
        CHECK_HAS(log, "has drained 2 of the 20 nodes in partition batch");
    }
}

TEST_CASE("policy: the guard allows one node, and heeds the tightest partition") {
    Cluster cluster;
    CHECK(!room_for("cn0", cluster.rows, {.max_share = 0}).full());
    CHECK(!room_for("cn0", cluster.rows, {.max_count = 0}).full());
    CHECK(room_for("cn0", cluster.rows, {.max_share = 0.35}).allowed == 7);
    cluster.set(1, elsewhere);
    CHECK(!room_for("cn0", cluster.rows, {}).full());
    cluster.rows.push_back({"cn0", "debug"});
    cluster.rows.push_back({"cn1", "debug", State::drained, elsewhere});
    CHECK(room_for("cn0", cluster.rows, {}).full());
}

TEST_CASE_FIXTURE(Rig, "policy: observing, and a dead controller, change nothing") {
    occasion.rules.resume_after = 1;
    SUBCASE("observing") { occasion.observe = true; }
    SUBCASE("dead") { cluster.dead = true; }
    CHECK(run(Status::fail).empty());
    CHECK(decision.out.empty());
    CHECK_HAS(log, cluster.dead ? "no answer" : "would drain");
    cluster.set(0, home_is_gone);
    CHECK(run({gives(Status::fail, "a.b")}) == home_is_gone);
    CHECK(run(Status::pass) == home_is_gone);
}

TEST_CASE("policy: memory of another format is refused") {
    Json json = memory_to_json({});
    json.set("format", 2);
    CHECK(refusal([&] { memory_from_json(json); }) == "it is of format 2, not 1");
}

}  // namespace
}  // namespace cluster_check::hooks::policy_test
