#include "tests/support/support.h"

namespace cluster_check::limits_threads {
namespace {

constexpr auto id = "limits.threads";

FakeNode in_cgroup(const std::string& unit, const char* most, const char* current) {
    const std::string folder = "/sys/fs/cgroup/system.slice/" + unit;
    return FakeNode::typical(16)
        .mount("/sys/fs/cgroup", "cgroup2")
        .file("/proc/self/cgroup", "0::/system.slice/" + unit + "/job\n")
        .file(folder + "/job/pids.max", "max\n")
        .file(folder + "/pids.max", most)
        .file(folder + "/pids.current", current);
}

TEST_CASE("threads: usual limits pass, even on a big node") {
    CHECK(verdict(run_check(id, FakeNode::typical(256))) == "pass");
    CHECK(verdict(run_check(id, FakeNode::typical(256), {}, {.ranks = 256, .threads = 4})) ==
          "pass");
}

TEST_CASE("threads: incident 1, a low soft nproc") {
    FakeNode node = FakeNode::typical(48)
                        .limit("processes", 1024, 1549338)
                        .process(50, "python", 1000, 'S', 100);
    const Result result = run_check(id, node);
    REQUIRE(verdict(result) == "warn little-headroom(nproc)");
    CHECK(result.metrics["headroom"] == 924);
    CHECK_HAS(advice(result), "needs no root. ulimit -Su");
    CHECK_HAS(advice(result), "OMP_NUM_THREADS");
    CHECK(verdict(run_check(id, node, {}, {.ranks = 22, .threads = 42})) == "pass");
    CHECK(verdict(run_check(id, node, {}, {.ranks = 25, .threads = 37})) ==
          "fail too-few-threads(nproc)");
    CHECK(verdict(run_check(id, node.root())) == "pass");
    CHECK(run_check(id, node.file("/proc/self/uid_map", "0 1000 1")).status() == Status::warn);
}

TEST_CASE("threads: incident 2, the address space is named and not nproc") {
    const auto limited = [](std::uint64_t bytes) {
        return FakeNode::typical(32).limit("address space", bytes, bytes);
    };
    const Result result = run_check(id, limited(10 * GiB));
    CHECK(verdict(result) == "warn little-headroom(address-space)");
    CHECK_HAS(advice(result), "h_vmem");
    CHECK(verdict(run_check(id, limited(20 * GiB))) == "pass");
}

TEST_CASE("threads: stacks that fit, but not with their malloc arenas, are an estimate") {
    const FakeNode node = FakeNode::typical().limit("address space", GiB, unlimited);
    CHECK(verdict(run_check(id, node, {}, {.ranks = 64, .threads = 8})) == "pass");
    CHECK(verdict(run_check(id, node, {}, {.threads = 100})) ==
          "warn little-headroom(address-space)");
    CHECK(verdict(run_check(id, node, {}, {.threads = 200})) ==
          "fail too-few-threads(address-space)");
}

TEST_CASE("threads: incident 3, a huge stack limit") {
    FakeNode node = FakeNode::typical().limit("stack size", 500 * MiB, unlimited);
    CHECK(verdict(run_check(id, node)) == "warn stack-huge(stack)");
    CHECK_HAS(advice(run_check(id, node)), "ulimit -Ss 8192");
    node.limit("address space", 4 * GiB, 4 * GiB);
    CHECK(verdict(run_check(id, node, {}, {.threads = 16})) ==
          "fail too-few-threads(address-space) stack-huge(stack)");
    CHECK(verdict(run_check(id, node.limit("stack size", unlimited, unlimited), {},
                            {.threads = 16})) == "pass");
    CHECK(verdict(run_check(id, FakeNode::typical().limit("stack size", 65 * GiB, unlimited))) ==
          "fail too-few-threads(stack)");
}

TEST_CASE("threads: incident 4, TasksMax on an ancestor of the cgroup") {
    const FakeNode node = in_cgroup("condor.service", "512", "30");
    const Result result = run_check(id, node);
    CHECK(verdict(result) == "warn little-headroom(cgroup-pids)");
    CHECK(result.metrics["headroom"] == 482);
    CHECK_HAS(advice(result), "set-property condor.service TasksMax=infinity");
    CHECK(run_check(id, node, {}, {.ranks = 16, .threads = 32}).status() == Status::fail);
    CHECK(verdict(run_check(id, in_cgroup("a.service", "max", "30"))) == "pass");
}

TEST_CASE("threads: each of the other limits can be the one that binds") {
    const auto with = [](const char* path, const char* text) {
        return verdict(run_check(id, FakeNode::typical().file(path, text), {"min=5000"}));
    };
    CHECK(with("/proc/sys/kernel/threads-max", "5199") == "fail too-few-threads(threads-max)");
    CHECK(with("/proc/sys/kernel/threads-max", "5200") == "pass");
    CHECK(with("/proc/sys/kernel/pid_max", "4096") == "fail too-few-threads(pid-max)");
    CHECK(with("/proc/sys/vm/max_map_count", "10000") == "fail too-few-threads(map-count)");
    CHECK(with("/proc/sys/vm/overcommit_memory", "2") == "fail too-few-threads(overcommit)");
    CHECK(with("/proc/sys/kernel/pid_max", "many") == "error unreadable(pid-max)");
    CHECK(verdict(run_check(id, FakeNode::typical().limit("data size", 64 * MiB, unlimited),
                            {"min=8"})) == "fail too-few-threads(data)");
}

}  // namespace
}  // namespace cluster_check::limits_threads
