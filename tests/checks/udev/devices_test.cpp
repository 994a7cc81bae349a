#include "tests/support/support.h"

namespace cluster_check::udev_devices {
namespace {

constexpr auto id = "udev.devices";

FakeNode with_memory_blocks(int blocks) {
    FakeNode node;
    node.link("/sys/class/net/lo", "../../devices/virtual/net/lo")
        .file("/sys/class/net/bonding_masters", "")
        .folder("/sys/bus/usb");
    for (int i = 0; i < blocks; ++i) {
        node.link(fmt::format("/sys/bus/memory/devices/memory{}", i), "elsewhere");
    }
    return node;
}

TEST_CASE("devices: buses and classes count, and a class's own files do not") {
    const Result result = run_check(id, with_memory_blocks(3));
    CHECK(verdict(result) == "pass");
    CHECK(result.metrics["devices"] == 4);
    CHECK(result.facts["largest_subsystem"] == "memory");
}

TEST_CASE("devices: too many warn, and the remedy fits the subsystem") {
    const Result result = run_check(id, with_memory_blocks(10000));
    REQUIRE(verdict(result) == "warn too-many-devices");
    CHECK(result.findings[0].observed == "10001 devices, 10000 of them in memory");
    CHECK_HAS(advice(result), "block_size_bytes");
}

TEST_CASE("devices: a configured bound fails") {
    CHECK(verdict(run_check(id, with_memory_blocks(3), {"max=4"})) == "pass");
    CHECK(verdict(run_check(id, with_memory_blocks(3), {"max=3"})) == "fail too-many-devices");
}

TEST_CASE("devices: one odd subsystem leaves the count of the others") {
    const Result result = run_check(id, with_memory_blocks(3).broken("/sys/class/odd", EIO));
    CHECK(verdict(result) == "error unreadable(odd)");
    CHECK(result.metrics["devices"] == 4);
    CHECK(verdict(run_check(id, with_memory_blocks(3).broken("/sys/class/odd", EACCES))) == "pass");
}

TEST_CASE("devices: no sysfs is a skip") { CHECK(verdict(run_check(id, FakeNode{})) == "skip"); }

}  // namespace
}  // namespace cluster_check::udev_devices
