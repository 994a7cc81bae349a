#include "core/result_json.h"
#include "tests/checks/process/tasks.h"

namespace cluster_check::process_usage {
namespace {

constexpr auto id = "process.usage";

/// Each has run for 1000 s on four CPUs.
FakeTask hog(int pid, const char* name, std::uint64_t uid, int parent = 1) {
    return {.pid = pid,
            .name = name,
            .uid = uid,
            .parent = parent,
            .started = 99000,
            .cpu_seconds = 4000,
            .pages = 262144};
}

TEST_CASE("usage: each limit") {
    const FakeNode node = running({hog(20, "solver", 1001)});
    CHECK(verdict(run_check(id, node)) == "skip");
    const char* const cases[][3] = {
        {"max_cpu=400%", "max_cpu=399%", "cpu"},
        {"max_memory=17GiB", "max_memory=1023MiB", "memory"},
        {"max_memory=50%", "max_memory=1%", "memory"},
        {"max_virtual=256GiB", "max_virtual=255GiB", "memory"},
        {"max_cpu_time=4000s", "max_cpu_time=1h", "time"},
        {"max_age=1000s", "max_age=15m", "time"},
    };
    for (const auto& [within, beyond, code] : cases) {
        CHECK(verdict(run_check(id, node, {within})) == "pass");
        CHECK(verdict(run_check(id, node, {beyond})) == fmt::format("fail {}(solver)", code));
    }
}

TEST_CASE("usage: processes are read only if the machine's totals let one be above the limit") {
    FakeNode node = running({hog(20, "solver", 1001)});
    node.file("/sys/devices/system/cpu/possible", "0-3\n")
        .file("/proc/meminfo", "MemTotal: 9000000 kB\nAnonPages: 1000000 kB\nMapped: 48576 kB\n");
    CHECK(verdict(run_check(id, node, {"max_cpu=399%"})) == "fail cpu(solver)");
    CHECK(verdict(run_check(id, node, {"max_memory=1023MiB"})) == "fail memory(solver)");
    node.broken("/proc/20/stat", EMFILE);
    CHECK(verdict(run_check(id, node, {"max_cpu=400%", "max_memory=1GiB"})) == "pass");
    CHECK(verdict(run_check(id, node, {"max_cpu=400%", "max_age=1h"})) == "error unreadable");
}

TEST_CASE("usage: which processes an entry speaks of") {
    const FakeNode node =
        running({hog(20, "solver", 1001), hog(21, "make", 1002), hog(22, "a-long-daemon-name", 0)});
    const std::pair<const char*, const char*> cases[] = {
        {"system_users=false", "fail cpu(solver) cpu(make)"},
        {"system_users=true", "fail cpu(solver) cpu(make) cpu(a-long-daemon-n)"},
        {"process=a-long-daemon-name", "fail cpu(a-long-daemon-n)"},
        {"process=!make", "fail cpu(solver)"},
        {"user=root", "fail cpu(a-long-daemon-n)"},
        {"user=!alice", "fail cpu(make)"},
        {"user=/^al/", "fail cpu(solver)"},
        {"user=carol", "error unreadable"},
        {"command=make --tok*", "fail cpu(make)"},
    };
    for (const auto& [setting, expected] : cases) {
        const Result result = run_check(id, node, {setting, "max_cpu=100%"});
        CHECK(verdict(result) == expected);
        CHECK(!contains(to_json(result).dump(), "hunter2"));
    }
}

TEST_CASE("usage: this run and what it started are never reported") {
    FakeNode node = running({hog(20, "bash", 1001), hog(21, "cluster-check", 1001, 20),
                             hog(22, "cluster-check", 1001, 21), hog(23, "cluster-check", 1001, 21),
                             hog(24, "plugin", 1001, 23)});
    CHECK(verdict(run_check(id, as_task(node, 22), {"max_cpu=1%"})) == "fail cpu(bash)");
}

TEST_CASE("usage: an entry without a limit is refused") {
    CHECK_HAS(refusal([] { run_check(id, FakeNode{}, {"user=bob"}); }), "give a limit");
    CHECK_HAS(refusal([] { run_check(id, FakeNode{}, {"max_cpu=4"}); }), "400%");
}

}  // namespace
}  // namespace cluster_check::process_usage
