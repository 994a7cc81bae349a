#include "checks/cpu/census.h"
#include "tests/support/support.h"

namespace cluster_check::cpu_frequency {
namespace {

constexpr auto id = "cpu.frequency";

FakeNode with_clocks(const char* driver, const char* governor, const char* limit = "3500000") {
    FakeNode node = FakeNode::typical(4);
    for (int cpu = 0; cpu < 4; ++cpu) {
        const std::string folder = cpu_folder(cpu) + "cpufreq/";
        node.file(folder + "scaling_driver", driver)
            .file(folder + "scaling_governor", governor)
            .file(folder + "scaling_max_freq", limit)
            .file(folder + "cpuinfo_max_freq", "3500000");
    }
    return node;
}

TEST_CASE("frequency: powersave is a fault only where it holds the lowest clock") {
    CHECK(verdict(run_check(id, with_clocks("intel_pstate", "powersave"))) == "pass");
    CHECK(verdict(run_check(id, with_clocks("amd-pstate-epp", "powersave"))) == "pass");
    const Result result = run_check(id, with_clocks("acpi-cpufreq", "powersave"));
    CHECK(verdict(result) == "warn wrong-governor(cpu0-3)");
    CHECK_HAS(advice(result), "cpupower -c 0-3 frequency-set -g performance");
}

TEST_CASE("frequency: the odd governor out warns, and the config's is binding") {
    FakeNode node = with_clocks("acpi-cpufreq", "ondemand");
    CHECK(verdict(run_check(id, node, {"governor=performance"})) == "fail wrong-governor(cpu0-3)");
    node.file(cpu_folder(0) + "cpufreq/scaling_governor", "userspace");
    CHECK(verdict(run_check(id, node)) == "warn wrong-governor(cpu0)");
}

TEST_CASE("frequency: a cap warns, but turbo clocks that the limit never shows are no cap") {
    FakeNode node = with_clocks("acpi-cpufreq", "performance", "2250000");
    CHECK(verdict(run_check(id, node)) == "warn capped(cpu0-3)");
    CHECK(verdict(run_check(id, node, {"min_mhz=2250"})) == "pass");
    CHECK(verdict(run_check(id, node, {"min_mhz=2251"})) == "fail capped(cpu0-3)");

    FakeNode turbo_off = node;
    turbo_off.file("/sys/devices/system/cpu/intel_pstate/no_turbo", "1");
    CHECK(verdict(run_check(id, turbo_off)) == "pass");
    CHECK(verdict(run_check(id, turbo_off, {"turbo=on"})) == "fail wrong-turbo");
    node.file(cpu_folder(0) + "cpufreq/scaling_available_frequencies", "2250000 1500000 ");
    CHECK(verdict(run_check(id, node)) == "pass");
}

TEST_CASE("frequency: throttling warns while it is recent") {
    FakeNode node = FakeNode::typical(2);
    node.file(cpu_folder(0) + "topology/core_siblings_list", "0-1");
    const std::string count = cpu_folder(0) + "thermal_throttle/package_throttle_count";
    CHECK(verdict(run_check(id, node.file(count, "300"))) == "pass");
    CHECK(verdict(run_check(id, node.file(count, "900"))) == "warn throttled(cpu0-1)");
    CHECK(verdict(run_check(id, node.file("/proc/uptime", "103601 0"))) == "pass");
}

TEST_CASE("frequency: without cpufreq it skips, unless the config expects it") {
    CHECK(verdict(run_check(id, FakeNode::typical())) == "skip");
    CHECK(verdict(run_check(id, FakeNode::typical(), {"governor=performance"})) ==
          "fail no-cpufreq");
}

TEST_CASE("frequency: an odd file affects only its CPU") {
    FakeNode node = with_clocks("acpi-cpufreq", "performance");
    node.file(cpu_folder(1) + "cpufreq/scaling_max_freq", "fast")
        .file(cpu_folder(2) + "cpufreq/scaling_max_freq", "800000");
    CHECK(verdict(run_check(id, node)) == "error unreadable(cpu1) capped(cpu2)");
}

TEST_CASE("frequency: a driver that cannot be read is not a missing one") {
    const Result result = run_check(id, with_clocks("acpi-cpufreq", "performance", "<unknown>"),
                                    {"governor=performance"});
    CHECK(result.status() == Status::error);
}

}  // namespace
}  // namespace cluster_check::cpu_frequency
