#include "node/state.h"
#include "tests/support/support.h"

namespace cluster_check::memory_ecc {
namespace {

constexpr auto id = "memory.ecc";

FakeNode& put(FakeNode& node, const std::string& file, const std::string& text) {
    return node.file("/sys/devices/system/edac/mc/" + file, text);
}

/// Up for 100 days.
FakeNode with_edac() {
    FakeNode node = FakeNode::typical().file("/proc/uptime", "8640000 0");
    for (const char* file : {"mc0/ce_count", "mc0/ue_count", "mc1/ce_count", "mc1/ue_count"})
        put(node, file, "0");
    put(node, "mc0/dimm0/dimm_label", "A1");
    return put(node, "mc0/dimm1/dimm_label", "B1");
}

FakeNode& count(FakeNode& node, const std::string& kind, const std::string& total) {
    put(node, "mc0/" + kind + "_count", total);
    return put(node, "mc0/dimm1/dimm_" + kind + "_count", total);
}

TEST_CASE("ECC: an uncorrected error names its DIMM, holds the node for a day, and then warns") {
    FakeNode node = with_edac();
    CHECK(verdict(run_check(id, node)) == "pass");
    const Result result = run_check(id, count(node, "ue", "1"));
    REQUIRE(verdict(result) == "fail uncorrected(B1)");
    CHECK(result.findings[0].action == Action::hold);
    CHECK(verdict(run_check(id, node.file("/proc/uptime", "8726400 0"))) == "fail uncorrected(B1)");
    CHECK(verdict(run_check(id, node.file("/proc/uptime", "8726401 0"))) ==
          "warn old-uncorrected(B1)");
    CHECK(verdict(run_check(id, count(node, "ue", "2"))) == "fail uncorrected(B1)");
}

TEST_CASE("ECC: the same count after a reset is a new error") {
    FakeNode node = with_edac();
    run_check(id, count(node, "ue", "1"));
    CHECK(verdict(run_check(id, node.file("/proc/uptime", "9000000 0"))) ==
          "warn old-uncorrected(B1)");
    put(node, "mc0/seconds_since_reset", "60").file("/proc/uptime", "9000600 0");
    CHECK(verdict(run_check(id, node)) == "fail uncorrected(B1)");
}

TEST_CASE("ECC: corrected errors are judged by their rate") {
    FakeNode node = with_edac();
    CHECK(verdict(run_check(id, count(node, "ce", "500"))) == "pass");
    CHECK(verdict(run_check(id, count(node, "ce", "510"))) == "pass");
    CHECK(verdict(run_check(id, count(node, "ce", "511"))) == "warn corrected(B1)");
    CHECK(verdict(run_check(id, node, {"max_corrected=9"})) == "fail corrected(B1)");

    FakeNode reloaded = with_edac();
    put(reloaded, "mc0/seconds_since_reset", "3600");
    CHECK(verdict(run_check(id, count(reloaded, "ce", "500"))) == "warn corrected(B1)");
}

TEST_CASE("ECC: errors without a DIMM are the controller's, and old kernels name a channel") {
    FakeNode node = with_edac();
    put(node, "mc1/ue_count", "1");
    put(node, "mc0/ce_count", "9000");
    put(node, "mc0/csrow2/ch1_ce_count", "9000");
    CHECK(verdict(run_check(id, node)) == "fail uncorrected(mc1) corrected(mc0/csrow2/ch1)");
}

TEST_CASE("ECC: an odd count affects only its controller") {
    FakeNode node = with_edac();
    put(node, "mc1/ue_count", "99999999999999999999999");
    CHECK(verdict(run_check(id, count(node, "ue", "1"))) == "fail uncorrected(B1) unreadable(mc1)");
}

TEST_CASE("ECC: no controller is not the same as no errors, and leaves no state") {
    FakeNode node = FakeNode::typical();
    CHECK(verdict(run_check(id, node)) == "skip");
    CHECK(recall(node, id).value.is_null());
    CHECK(verdict(run_check(id, node, {"min_controllers=1"})) == "fail too-few-controllers");
    CHECK(verdict(run_check(id, node.file("/proc/meminfo", "HardwareCorrupted: 4 kB"))) ==
          "warn retired-pages");
}

}  // namespace
}  // namespace cluster_check::memory_ecc
