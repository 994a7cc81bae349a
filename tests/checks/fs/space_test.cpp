#include "node/paths.h"
#include "tests/support/support.h"

namespace cluster_check::fs_space {
namespace {

constexpr auto id = "fs.space";

Reply disk(std::uint64_t size, std::uint64_t free, std::uint64_t inodes = 1000,
           std::uint64_t free_inodes = 500, bool read_only = false) {
    return {Json::object({{"device", size},
                          {"read_only", read_only},
                          {"bytes", Json::array({size, size - free, free})},
                          {"inodes", Json::array({inodes, inodes - free_inodes, free_inodes})}})};
}

/// Every other path is on one roomy disk.
FakeNode with(const std::string& path, const Reply& reply) {
    return FakeNode::typical().answer("fs.space", [=](const Strings& args) {
        return args[0] == path ? reply : disk(500 * GiB, 400 * GiB);
    });
}

TEST_CASE("space: with no config, each file system is judged once") {
    const Result result = run_check(id, with("/dev/shm", disk(32 * GiB, 32 * GiB)));
    CHECK(verdict(result) == "pass");
    CHECK(result.summary == "/ 400 GiB free, /dev/shm 32 GiB free");
}

TEST_CASE("space: a full temporary folder only warns, until the config sets a bound") {
    FakeNode node = with("/tmp", disk(10 * GiB, MiB));
    CHECK(verdict(run_check(id, node)) == "warn low-space(/tmp)");
    const Result bound = run_check(id, node, {"path=/tmp", "min_free=1GiB"});
    REQUIRE(verdict(bound) == "fail low-space(/tmp)");
    CHECK(bound.findings[0].action == Action::drain);
    CHECK(verdict(run_check(id, node, {"path=/tmp", "min_free=1MiB"})) == "pass");
    CHECK(verdict(run_check(id, node.variable("TMPDIR", "/scratch/"))) == "pass");
}

TEST_CASE("space: a huge disk with a small share left, and a read-only image, draw no warning") {
    CHECK(verdict(run_check(id, with("/", disk(2000 * GiB, 40 * GiB)))) == "pass");
    CHECK(verdict(run_check(id, with("/", disk(GiB, 0, 1000, 0, true)))) == "pass");
}

TEST_CASE("space: incident 27, Docker's 64 MB of shared memory, and one filled by leftovers") {
    const Result small = run_check(id, with("/dev/shm", disk(64 * MiB, 64 * MiB)));
    CHECK(verdict(small) == "warn small-shm(/dev/shm)");
    CHECK_HAS(advice(small), "--shm-size");
    CHECK(verdict(run_check(id, with("/dev/shm", disk(16 * GiB, 8 * MiB)))) ==
          "warn low-space(/dev/shm)");
}

TEST_CASE("space: each bound passes at its edge and fails beyond it") {
    const FakeNode node = with("/data", disk(100 * GiB, 29 * GiB, 1000, 100));
    const char* const cases[][3] = {
        {"min_free=29%", "min_free=30%", "low-space"},
        {"min_free=29GiB", "min_free=30GiB", "low-space"},
        {"max_used=71%", "max_used=70%", "low-space"},
        {"max_used=71GiB", "max_used=70GiB", "low-space"},
        {"min_size=100GiB", "min_size=101GiB", "wrong-size"},
        {"max_size=100GiB", "max_size=99GiB", "wrong-size"},
        {"min_free_inodes=100", "min_free_inodes=11%", "low-inodes"},
        {"max_used_inodes=90%", "max_used_inodes=899", "low-inodes"},
        {"min_inodes=1k", "min_inodes=1001", "wrong-size"},
        {"max_inodes=1k", "max_inodes=999", "wrong-size"},
    };
    for (const auto& [edge, beyond, code] : cases) {
        CHECK(verdict(run_check(id, node, {"path=/data", edge})) == "pass");
        CHECK(verdict(run_check(id, node, {"path=/data", beyond})) ==
              fmt::format("fail {}(/data)", code));
    }
}

TEST_CASE("space: what cannot be measured never passes a bound") {
    const Strings bound{"path=/data", "min_free=1%"};
    CHECK(verdict(run_check(id, with("/data", {.error = ENOENT}), bound)) == "fail missing(/data)");
    CHECK(verdict(run_check(id, with("/data", {.error = ESTALE}), bound)) ==
          "fail no-answer(/data)");
    CHECK(verdict(run_check(id, with("/data", {.error = EACCES}), bound)) ==
          "error unreadable(/data)");
    CHECK(verdict(run_check(id, with("/data", disk(0, 0)), bound)) == "error unreadable(/data)");
    CHECK(verdict(run_check(id, with("/data", disk(GiB, GiB)).as_captured(), bound)) == "skip");
}

TEST_CASE("space: a user's hung temporary folder does not drain the node") {
    const Result result =
        run_check(id, with("/home/a", Reply::expiry(2s)).variable("TMPDIR", "/home/a"));
    REQUIRE(verdict(result) == "fail no-answer(/home/a)");
    CHECK(result.findings[0].action == Action::none);
}

TEST_CASE("space: only a path that cannot lead to a server is asked without isolation") {
    FakeNode node = FakeNode::typical();
    node.folder("/var/tmp")
        .folder("/home/a/ram")
        .mount("/home", "nfs4")
        .link("/scratch", "/home/a")
        .mount("/home/a/ram", "tmpfs");
    for (const char* path : {"/", "/var/tmp", "/var/absent/below"}) {
        CHECK(is_plainly_local(node, path));
    }
    for (const char* path : {"/home", "/home/a/ram", "/scratch/x", "/var/../home", "var"}) {
        CHECK(!is_plainly_local(node, path));
    }
    CHECK(!is_plainly_local(FakeNode{}, "/"));
}

TEST_CASE("space: bounds that make no sense are refused") {
    CHECK_HAS(refusal([] { run_check(id, FakeNode{}, {"min_size=2G", "max_size=1G"}); }), "above");
    CHECK_HAS(refusal([] { run_check(id, FakeNode{}, {"min_free=101%"}); }), "101%");
}

}  // namespace
}  // namespace cluster_check::fs_space
