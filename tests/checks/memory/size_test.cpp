#include "tests/support/support.h"

namespace cluster_check::memory_size {
namespace {

constexpr auto id = "memory.size";

FakeNode with_numa(std::initializer_list<std::uint64_t> gibibytes) {
    FakeNode node = FakeNode::typical();
    int number = 0;
    for (const auto size : gibibytes) {
        const std::string folder = fmt::format("/sys/devices/system/node/node{}/", number);
        node.file(folder + "meminfo",
                  fmt::format("\nNode {} MemTotal:   {} kB\n", number, size * MiB))
            .file(folder + "cpulist", std::to_string(number));
        ++number;
    }
    return node;
}

TEST_CASE("memory size: a minimum without its unit is refused, and not always met") {
    CHECK_HAS(refusal([] { run_check("memory.size", FakeNode::typical(), {"min=256"}); }),
              "give a unit");
}

TEST_CASE("memory: each bound holds at its value and fails beyond it") {
    const FakeNode node = FakeNode::typical().file(
        "/proc/meminfo", "MemTotal: 64 kB\nMemAvailable: 32 kB\nSwapTotal: 8 kB\nSwapFree: 4 kB\n");
    const struct {
        const char* param;
        int holds;
        int fails;
        const char* finding;
    } rows[] = {
        {"min", 64, 65, "too-little(memory)"},
        {"max", 64, 63, "too-much(memory)"},
        {"min_swap", 8, 9, "too-little(swap)"},
        {"max_swap", 8, 0, "too-much(swap)"},
        {"min_with_swap", 72, 73, "too-little(memory and swap)"},
        {"max_with_swap", 72, 71, "too-much(memory and swap)"},
        {"min_free", 32, 33, "little-free(free memory)"},
        {"min_free_swap", 4, 5, "little-free(free swap)"},
        {"min_free_with_swap", 36, 37, "little-free(free memory and swap)"},
    };
    for (const auto& row : rows) {
        const auto at = [&](int kib) {
            return verdict(run_check(id, node, {fmt::format("{}={}k", row.param, kib)}));
        };
        CHECK(at(row.holds) == "pass");
        CHECK(at(row.fails) == fmt::format("fail {}", row.finding));
    }
    CHECK_HAS(refusal([&] { run_check(id, node, {"min=2G", "max=1G"}); }), "min is above max");
}

TEST_CASE("memory: sizes that round alike are spelled out") {
    const Result result = run_check(id, FakeNode::typical(), {"min=67108865k"});
    CHECK(result.facts["total_kib"] == 67108864);
    CHECK(result.findings.at(0).observed == "67108864 KiB");
}

TEST_CASE("memory: what a job has used up only warns") {
    const FakeNode node =
        FakeNode::typical().file("/proc/meminfo", "MemTotal: 67108864 kB\nMemAvailable: 9000 kB\n");
    CHECK(verdict(run_check(id, node)) == "warn little-free(free memory)");
}

TEST_CASE("memory: a NUMA node that has lost a DIMM") {
    CHECK(verdict(run_check(id, with_numa({256, 240}))) == "warn numa-imbalance(node1)");
    CHECK(verdict(run_check(id, with_numa({256, 240}), {"max_imbalance=5%"})) ==
          "fail numa-imbalance(node1)");
    CHECK(verdict(run_check(id, with_numa({256, 240}), {"max_imbalance=100%"})) == "pass");
    CHECK(verdict(run_check(id, with_numa({32, 0, 32, 32}))) == "warn numa-imbalance(node1)");
}

TEST_CASE("memory: reservations, nodes without CPUs and guests are no lost DIMM") {
    CHECK(verdict(run_check(id, with_numa({14, 16}))) == "pass");
    CHECK(verdict(run_check(id, with_numa({64, 64, 64, 512}))) == "pass");
    CHECK(verdict(run_check(id, with_numa({256, 16}).file("/sys/devices/system/node/node1/cpulist",
                                                          "\n"))) == "pass");
    CHECK(verdict(run_check(id, with_numa({256, 16}).file("/proc/cpuinfo",
                                                          "flags\t: fpu hypervisor"))) == "pass");
}

}  // namespace
}  // namespace cluster_check::memory_size
