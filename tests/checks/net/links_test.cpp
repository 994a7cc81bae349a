#include "tests/checks/pins.h"
#include "tests/support/support.h"

namespace cluster_check::net_links {
namespace {

constexpr auto id = "net.links";

FakeNode server() {
    FakeNode node;
    const auto add = [&](const std::string& name, const char* state, const char* speed,
                         const char* size) {
        const std::string at = "/sys/class/net/" + name;
        node.file(at + "/operstate", state).file(at + "/speed", speed).file(at + "/mtu", size);
        node.file(at + "/flags", "0x1003").file(at + "/carrier", "1");
        if (name != "lo") node.link(at + "/device", "../../../pci");
    };
    add("lo", "unknown", "", "65536");
    add("eth0", "up", "25000", "9000");
    add("eth1", "down", "-1", "1500");
    add("ib0", "up", "200000", "2044");
    return node.file("/sys/class/net/ib0/mode", "datagram\n")
        .file("/sys/class/net/bonding_masters", "");
}

TEST_CASE("links: with no config, a spare port is fine") {
    const Result result = run_check(id, server());
    CHECK(verdict(result) == "pass");
    CHECK(result.summary == "eth0 up, 25 Gb/s, MTU 9000, ib0 up, 200 Gb/s, MTU 2044");
    CHECK(result.facts["ib0.speed_gbps"] == 200);
    CHECK(verdict(run_check(id, FakeNode{})) == "skip");
}

TEST_CASE("links: half duplex and a bond on one leg are worth a warning") {
    CHECK(verdict(run_check(id, server().file("/sys/class/net/eth0/duplex", "half"))) ==
          "warn half-duplex(eth0)");
    CHECK(verdict(run_check(id, server().file("/sys/class/net/bond0/bonding/slaves",
                                              "eth0 eth1\n"))) == "warn bond-degraded(bond0)");
}

TEST_CASE("links: what the config expects") {
    const std::pair<Strings, std::string> cases[] = {
        {{"interface=lo"}, "pass"},
        {{"interface=eth0", "min_speed=25Gb/s", "mtu=9000"}, "pass"},
        {{"interface=eth0", "min_speed=100Gb/s"}, "fail slow(eth0)"},
        {{"interface=eth0", "mtu=1500"}, "fail wrong-mtu(eth0)"},
        {{"interface=eth1"}, "fail link-down(eth1)"},
        {{"interface=eth1", "up=false"}, "pass"},
        {{"interface=eth2", "up=false"}, "fail missing(eth2)"},
        {{"interface=eth*"}, "fail link-down(eth1)"},
        {{"interface=eth*", "min_up=1", "mtu=9000"}, "pass"},
        {{"interface=eth*", "min_up=2"}, "fail too-few(eth*)"},
        {{"interface=ib0", "mode=Datagram"}, "pass"},
        {{"interface=ib0", "mode=connected"}, "fail wrong-mode(ib0)"},
    };
    for (const auto& [settings, expected] : cases) {
        CHECK(verdict(run_check(id, server(), settings)) == expected);
    }
    CHECK_HAS(refusal([] { run_check(id, server(), {"mtu=9000"}); }), "without 'interface'");
}

TEST_CASE(
    "links: an unknown speed is neither fast nor slow, and an odd file affects one interface") {
    for (const char* unknown : {"-1", "65535", "4294967295"}) {
        const FakeNode node = server().file("/sys/class/net/eth0/speed", unknown);
        CHECK(verdict(run_check(id, node, {"interface=eth0", "min_speed=1"})) ==
              "error unreadable(eth0)");
    }
    const Result result = run_check(id, server().file("/sys/class/net/eth0/mtu", "N/A"));
    CHECK(verdict(result) == "error unreadable(eth0)");
    CHECK(result.facts["ib0.mtu"] == 2044);
}

TEST_CASE("links: a node passes its baseline, and fails it with a slower link") {
    const auto entries = pinned_settings(id, server());
    REQUIRE(entries.size() == 2);
    for (const Strings& entry : entries) CHECK(verdict(run_check(id, server(), entry)) == "pass");
    CHECK(verdict(run_check(id, server().file("/sys/class/net/eth0/speed", "10000"), entries[0])) ==
          "fail slow(eth0)");
}

TEST_CASE("links: the USB link to a management controller is not judged") {
    FakeNode node = server();
    node.file("/sys/class/net/eth0/duplex", "half").link("/usb/subsystem", "../bus/usb");
    node.remove("/sys/class/net/eth0/device").link("/sys/class/net/eth0/device", "/usb");
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(verdict(run_check(id, node, {"interface=eth0"})) == "warn half-duplex(eth0)");
}

}  // namespace
}  // namespace cluster_check::net_links
