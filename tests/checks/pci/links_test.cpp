#include "tests/support/support.h"

namespace cluster_check::pci_links {
namespace {

constexpr auto id = "pci.links";
constexpr auto bridge = "0x060400";
constexpr auto adapter = "0x020700";
constexpr auto gpu = "0x030200";
constexpr auto disk = "0x010802";

/// Adds the last function of `route`. Links are written "SPEED WIDTH".
void add(FakeNode& node, const std::string& route, const char* type, std::string_view now,
         std::string_view most) {
    const std::string folder = "/sys/devices/pci0000:00/" + route;
    node.file(folder + "/class", type)
        .file(folder + "/vendor", "0x15b3")
        .file(folder + "/device", "0x101b");
    for (const auto& [which, link] : {std::pair{"current", now}, std::pair{"max", most}}) {
        const auto [speed, width] = cut(link, ' ');
        node.file(fmt::format("{}/{}_link_speed", folder, which),
                  fmt::format("{} GT/s PCIe\n", speed));
        node.file(fmt::format("{}/{}_link_width", folder, which), width);
    }
    node.link(fmt::format("/sys/bus/pci/devices/{}", base_name(route)),
              "../../.." + folder.substr(4));
}

FakeNode in_slot(const char* type, std::string_view now, std::string_view own,
                 std::string_view slot) {
    FakeNode node = FakeNode::typical();
    add(node, "0000:00:01.0", bridge, now, slot);
    add(node, "0000:00:01.0/0000:01:00.0", type, now, own);
    add(node, "0000:00:01.0/0000:01:00.1", type, now, own);
    return node;
}

std::string card_file(const std::string& name) {
    return "/sys/bus/pci/devices/0000:01:00.0/" + name;
}

TEST_CASE("PCIe: a link is judged by the lesser of its two ends") {
    CHECK(verdict(run_check(id, in_slot(adapter, "8.0 8", "8.0 8", "16.0 16"))) == "pass");
    CHECK(verdict(run_check(id, in_slot(disk, "8.0 2", "16.0 4", "8.0 2"))) == "pass");
    CHECK(verdict(run_check(id, in_slot(disk, "5.0 4", "16.0 4", "8.0 8"))) ==
          "warn downtrained(0000:01:00.0)");
}

TEST_CASE("PCIe: incident 14, one warning for a card of two functions at x8 of x16") {
    const Result result = run_check(id, in_slot(adapter, "8.0 8", "8.0 16", "8.0 16"));
    REQUIRE(verdict(result) == "warn downtrained(0000:01:00.0)");
    CHECK(result.findings[0].observed == "network adapter at 8 GT/s x8");
    CHECK(verdict(run_check(id, in_slot(adapter, "8.0 8", "8.0 16", "8.0 8"))) ==
          "warn narrow-slot(0000:01:00.0)");
}

TEST_CASE("PCIe: incident 29, a GPU held at Gen2 counts only while it is busy") {
    FakeNode node = in_slot(gpu, "5.0 16", "32.0 16", "32.0 16");
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(verdict(run_check(id, node.file(card_file("gpu_busy_percent"), "0"))) == "pass");
    CHECK(verdict(run_check(id, node.file(card_file("gpu_busy_percent"), "100"))) ==
          "warn downtrained(0000:01:00.0)");
    CHECK(verdict(run_check(id, in_slot(gpu, "2.5 8", "32.0 16", "32.0 16"))) ==
          "warn downtrained(0000:01:00.0)");
}

TEST_CASE("PCIe: a switch is judged by its upper link, and not by the ports of its slots") {
    FakeNode node = FakeNode::typical();
    add(node, "0000:00:01.0", bridge, "16.0 16", "16.0 16");
    add(node, "0000:00:01.0/0000:01:00.0", bridge, "16.0 16", "16.0 16");
    add(node, "0000:00:01.0/0000:01:00.0/0000:02:00.0", bridge, "8.0 4", "16.0 16");
    add(node, "0000:00:01.0/0000:01:00.0/0000:02:00.0/0000:03:00.0", disk, "8.0 4", "8.0 4");
    CHECK(run_check(id, node).summary == "2 links up to speed");
    CHECK(verdict(run_check(id, node.file(card_file("current_link_width"), "4"))) ==
          "warn downtrained(0000:01:00.0)");
}

TEST_CASE("PCIe: a device that is powered down is not judged") {
    FakeNode node = in_slot(disk, "2.5 1", "8.0 4", "8.0 4");
    CHECK(verdict(run_check(id, node.file(card_file("power/runtime_status"), "suspended"))) ==
          "skip");
}

TEST_CASE("PCIe: what the config expects is binding, and accepts a narrow slot") {
    FakeNode node = in_slot(adapter, "8.0 8", "8.0 16", "8.0 8");
    const auto expecting = [&](const std::string& card) {
        return verdict(run_check(id, node, {"expect=" + card}));
    };
    CHECK(expecting("01:00.0=15B3:101B 8 GT/s x8") == "pass");
    CHECK(expecting("01:00.0=16GT/s x8") == "fail too-slow(0000:01:00.0)");
    CHECK(expecting("01:00.0=10de:2330 x8") == "fail card-missing(0000:01:00.0)");
    CHECK(expecting("01:00.0=x8, 02:00.0") == "fail card-missing(0000:02:00.0)");
    CHECK_HAS(refusal([&] { expecting("01:00.0=fast"); }), "is not a card");
    node.file(card_file("current_link_width"), "63");
    CHECK(expecting("01:00.0=x8") == "fail too-slow(0000:01:00.0)");
    node.broken(card_file("current_link_width"), EINVAL);
    CHECK(expecting("01:00.0=x8") == "error unreadable(0000:01:00.0)");
}

TEST_CASE("PCIe: a fatal error fails for a day, and corrected ones warn by their rate") {
    FakeNode node = in_slot(disk, "8.0 4", "8.0 4", "8.0 4");
    node.file(card_file("aer_dev_fatal"), "DLP 0\nTOTAL_ERR_FATAL 0\n")
        .file(card_file("aer_dev_correctable"), "RxErr 900\nTOTAL_ERR_COR 900\n");
    CHECK(verdict(run_check(id, node)) == "pass");
    node.file(card_file("aer_dev_fatal"), "DLP 1\nTOTAL_ERR_FATAL 1\n")
        .file(card_file("aer_dev_correctable"), "RxErr 1900\nTOTAL_ERR_COR 1900\n");
    const Result result = run_check(id, node);
    REQUIRE(verdict(result) == "fail aer-fatal(0000:01:00.0) aer-corrected(0000:01:00.0)");
    CHECK_HAS(result.findings[0].observed, "(DLP)");
    CHECK(verdict(run_check(id, node.file("/proc/uptime", "200000 0"))) ==
          "warn aer-fatal(0000:01:00.0)");
}

TEST_CASE("PCIe: a card that has dropped off the bus is not passed over") {
    CHECK(verdict(run_check(id, in_slot(gpu, "Unknown 63", "Unknown 63", "16.0 16"))) ==
          "warn no-answer(0000:01:00.0)");
}

TEST_CASE("PCIe: an expected card whose id cannot be read is not missing") {
    FakeNode node = in_slot(adapter, "8.0 8", "8.0 8", "8.0 8");
    node.file("/sys/devices/pci0000:00/0000:00:01.0/0000:01:00.0/vendor", "");
    CHECK(verdict(run_check(id, node, {"expect=01:00.0=15b3:101b"})) ==
          "error unreadable(0000:01:00.0)");
}

}  // namespace
}  // namespace cluster_check::pci_links
