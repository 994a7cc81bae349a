#include "node/tape.h"
#include "tests/support/support.h"

namespace cluster_check::fabric_ports {
namespace {

constexpr auto id = "fabric.ports";

struct Port {
    std::string device;
    const char* state = "4: ACTIVE";
    const char* physical = "5: LinkUp";
    const char* lid = "0x12";
    const char* rate = "200 Gb/sec (4X HDR)";
    const char* layer = "InfiniBand";
};

std::string folder_of(const std::string& device) {
    return "/sys/class/infiniband/" + device + "/ports/1/";
}

FakeNode with_ports(const std::vector<Port>& ports) {
    FakeNode node = FakeNode::typical();
    for (const Port& port : ports) {
        const std::string at = folder_of(port.device);
        node.file(at + "state", port.state)
            .file(at + "phys_state", port.physical)
            .file(at + "lid", port.lid)
            .file(at + "rate", port.rate)
            .file(at + "link_layer", port.layer);
    }
    return node;
}

Port spare(const std::string& device, const char* lid = "0x0") {
    return {device, "1: DOWN", "2: Polling", lid, "10 Gb/sec (4X SDR)"};
}

TEST_CASE("ports: min_best_rate holds only the fastest port to it") {
    const FakeNode node = with_ports(
        {{.device = "mlx5_0", .rate = "25 Gb/sec (1X EDR)", .layer = "Ethernet"}, {"mlx5_1"}});
    CHECK(verdict(run_check(id, node, {"min_best_rate=200"})) == "pass");
    CHECK(verdict(run_check(id, node, {"min_best_rate=400"})) == "fail rate-low(mlx5_1:1)");
}

TEST_CASE("ports: each kind passes when it is active") {
    const Result result = run_check(
        id,
        with_ports(
            {{"mlx5_0"},
             {.device = "hfi1_0", .rate = "100 Gb/sec (4X EDR)"},
             {.device = "mlx5_1", .lid = "0x0", .rate = "25 Gb/sec (1X EDR)", .layer = "Ethernet"},
             {.device = "efa_0", .lid = "0x0", .layer = "Unknown"}}));
    CHECK(verdict(result) == "pass");
    CHECK(result.facts["active_ports"] == 4);
    CHECK(result.facts["mlx5_0:1.rate_gbps"] == 200);
}

TEST_CASE("ports: no adapter is a skip, unless the config expects one") {
    CHECK(verdict(run_check(id, FakeNode::typical())) == "skip");
    CHECK(verdict(run_check(id, FakeNode::typical(), {"min_active=1"})) == "fail port-missing");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured(), {"min_rate=100"})) ==
          "fail port-missing");
    CHECK(verdict(run_check(id, with_ports({{"mlx5_0"}}), {"port=mlx5_1:1"})) ==
          "fail port-missing(mlx5_1:1)");
}

TEST_CASE("ports: incident 14, a port left in INIT points at the subnet manager") {
    const Result result =
        run_check(id, with_ports({spare("mlx5_0"), {"mlx5_1", "2: INIT", "5: LinkUp", "0xffff"}}));
    CHECK(verdict(result) == "fail no-subnet-manager(mlx5_1:1)");
    CHECK_HAS(advice(result), "subnet manager");
}

TEST_CASE("ports: incident 15, a port that is down with a real LID was in use") {
    const Result result = run_check(id, with_ports({{"mlx5_0"}, spare("mlx5_7", "0x364")}));
    REQUIRE(verdict(result) == "fail port-down(mlx5_7:1)");
    CHECK(result.findings[0].observed == "DOWN, Polling; it had LID 868");
    CHECK(result.findings[0].action == Action::drain);
    CHECK_HAS(advice(result), "cable");
}

TEST_CASE("ports: incident 16, half rate shows only against a setting or a sibling") {
    const Port half{.device = "mlx5_1", .rate = "100 Gb/sec (2X HDR)"};
    CHECK(verdict(run_check(id, with_ports({half}))) == "pass");
    CHECK(verdict(run_check(id, with_ports({half}), {"min_rate=200Gb/s"})) ==
          "fail rate-low(mlx5_1:1)");
    CHECK(verdict(run_check(id, with_ports({half}), {"min_rate=56"})) == "pass");
    FakeNode both = with_ports({{"mlx5_0"}, half});
    CHECK(verdict(run_check(id, both)) == "warn rate-low(mlx5_1:1)");
    CHECK(verdict(run_check(id, both.file("/sys/class/infiniband/mlx5_1/hca_type", "MT4119"))) ==
          "pass");
}

TEST_CASE("ports: incident 17, Omni-Path's states are printed as they were seen") {
    const Result offline =
        run_check(id, with_ports({{"hfi1_0", "1: DOWN", "9: <unknown>", "0x0"}}), {"min_rate=400"});
    REQUIRE(verdict(offline) == "fail no-active-port");
    CHECK_HAS(offline.findings[0].observed, "hfi1_0:1 is DOWN, Offline");
    const Result waiting = run_check(id, with_ports({{"hfi1_0", "2: INIT"}}));
    CHECK(waiting.findings.at(0).observed == "INIT, LinkUp");
    CHECK_HAS(advice(waiting), "opafm");
}

TEST_CASE("ports: incident 18, a spare passes with a note unless it or a count was required") {
    const FakeNode node =
        with_ports({{"mlx5_0"}, spare("mlx5_1"), {"mlx5_2", "1: DOWN", "3: Disabled", "0xffff"}});
    CHECK(verdict(run_check(id, node, {"min_rate=200"})) == "pass");
    CHECK(run_check(id, node).notes.size() == 2);
    CHECK(verdict(run_check(id, node, {"port=mlx5_1"})) == "fail port-down(mlx5_1:1)");
    CHECK(verdict(run_check(id, node, {"min_active=2"})) == "fail too-few-active");
    CHECK(verdict(run_check(id, with_ports({spare("mlx5_0")}), {"min_active=0"})) == "pass");
}

TEST_CASE("ports: a port with no LID that has lost a link warns") {
    const auto node = with_ports({{"mlx5_0"}, spare("mlx5_1")})
                          .file(folder_of("mlx5_1") + "counters/link_downed", "1");
    CHECK(verdict(run_check(id, node)) == "warn port-down(mlx5_1:1)");
}

TEST_CASE("ports: idle RDMA on a built-in Ethernet card drains nothing") {
    FakeNode node = with_ports({{"irdma0", "1: DOWN", "3: Disabled", "0x0", "", "Ethernet"}});
    CHECK(verdict(run_check(id, node)) == "fail no-active-port");
    CHECK(verdict(run_check(id, node.link("/sys/class/infiniband/irdma0/device/driver",
                                          "../i40e"))) == "warn no-active-port");
}

TEST_CASE("ports: incident 19, a card with no RDMA device") {
    const std::string card = "/sys/bus/pci/devices/0000:05:00.0/";
    FakeNode node =
        FakeNode::typical().file(card + "class", "0x028000").file(card + "vendor", "0x15b3");
    CHECK(verdict(run_check(id, node)) == "fail no-rdma-device(0000:05:00.0)");
    CHECK_HAS(advice(run_check(id, node)), "firmware");
    CHECK(verdict(run_check(id, FakeNode{node}.link(card + "driver", "../vfio-pci"))) == "skip");
    CHECK(verdict(run_check(id, node.file(card + "vendor", "0x8086"))) == "skip");
}

TEST_CASE("ports: incident 20, one odd device leaves the others their verdicts") {
    FakeNode node = with_ports({{"irdma0"}, {"mlx5_0"}})
                        .link("/sys/class/infiniband/scif0", "../gone")
                        .broken(folder_of("irdma0") + "rate", EINVAL)
                        .file(folder_of("irdma0") + "counters/link_downed", "N/A (no PMA)");
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(verdict(run_check(id, node, {"min_rate=400"})) ==
          "fail unreadable(irdma0:1) rate-low(mlx5_0:1)");
    const Result result = run_check(id, node.broken(folder_of("irdma0") + "state", EIO));
    CHECK(verdict(result) == "error unreadable(irdma0:1)");
    CHECK(result.facts["active_ports"] == 1);
}

TEST_CASE("ports: built-in Ethernet does not hide a fabric port that never came up") {
    FakeNode node = with_ports({spare("mlx5_0"), {.device = "irdma0", .layer = "Ethernet"}});
    node.link("/sys/class/infiniband/irdma0/device/driver", "../../bus/pci/drivers/ice");
    CHECK(verdict(run_check(id, node)) == "fail no-active-port");
    CHECK(verdict(run_check(id, node, {"min_active=1"})) == "pass");
    CHECK(verdict(run_check(id, node.file(folder_of("mlx5_0") + "state", "4: ACTIVE"))) == "pass");
}

TEST_CASE("ports: a virtual function that waits for a guest is a spare") {
    FakeNode node = with_ports({{"mlx5_0"}, {"mlx5_1", "2: INIT"}, spare("mlx5_2", "0x12")});
    for (const std::string name : {"mlx5_1", "mlx5_2"}) {
        node.link("/sys/class/infiniband/" + name + "/device/physfn", "../0000:01:00.0");
    }
    CHECK(run_check(id, node).summary == "mlx5_0:1 active, 200 Gb/s, 2 spare");
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(verdict(run_check(id, node, {"port=mlx5_2"})) == "fail port-down(mlx5_2:1)");
}

TEST_CASE("ports: an adapter may work without an RDMA device to be seen") {
    const std::string card = "/sys/bus/pci/devices/0000:01:00.0/";
    FakeNode node = FakeNode::typical();
    node.file(card + "class", "0x028000").file(card + "vendor", "0x15b3");
    CHECK(verdict(run_check(id, node)) == "fail no-rdma-device(0000:01:00.0)");
    node.file(card + "net/eth2/type", "1");
    CHECK(verdict(run_check(id, node)) == "warn no-rdma-device(0000:01:00.0)");
    node.folder(card + "infiniband_verbs/uverbs0");
    CHECK(verdict(run_check(id, node)) == "skip");
    CHECK(verdict(run_check(id, node, {"min_active=1"})) == "fail port-missing");
}

TEST_CASE("ports: ten times the ports cost ten times the reads") {
    const auto reads = [](int count) {
        std::vector<Port> ports{{.device = "mlx5_0", .rate = "100 Gb/sec (2X HDR)"}};
        while (std::ssize(ports) < count) ports.push_back({fmt::format("mlx5_{}", ports.size())});
        const FakeNode node = with_ports(ports);
        const RecordingNode recorder{node};
        CHECK(verdict(run_check(id, recorder)) == "warn rate-low(mlx5_0:1)");
        std::size_t answers = 0;
        const Json tape = recorder.tape();
        for (const auto& question : tape.members()) answers += question.value.items().size();
        return answers;
    };
    CHECK(reads(40) <= 10 * reads(4));
}

}  // namespace
}  // namespace cluster_check::fabric_ports
