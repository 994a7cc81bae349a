// What the bus and NVML's start say. tests/system/gpu.sh covers each GPU, through a library.
#include "tests/checks/pins.h"
#include "tests/checks/process/tasks.h"

namespace cluster_check::gpu_health {
namespace {

constexpr auto id = "gpu.health";

FakeNode& card(FakeNode& node, const std::string& address, const std::string& driver,
               const char* type = "0x030200", const char* vendor = "0x10de") {
    const std::string at = "/sys/bus/pci/devices/" + address;
    if (!driver.empty()) node.link(at + "/driver", "../drivers/" + driver);
    if (driver == "nvidia") node.folder("/proc/driver/nvidia");
    return node.file(at + "/class", type).file(at + "/vendor", vendor);
}

Json gpu(const char* address, std::initializer_list<Json::Member> more = {}) {
    Json about = Json::object({{"address", address},
                               {"model", "H100"},
                               {"ecc", true},
                               {"nvlinks", 18},
                               {"pids", Json::array()}});
    for (const auto& [key, value] : more) about.set(key, value);
    return about;
}

Reply listing(std::vector<Json> gpus, const Strings& unlisted = {}) {
    return {Json::object(
        {{"driver", "580.1"}, {"gpus", Json::array(std::move(gpus))}, {"unlisted", unlisted}})};
}

/// Two GPUs on the bus, "a" and "b".
FakeNode pair_of(Reply reply = listing({gpu("a"), gpu("b")})) {
    FakeNode node = running({});
    return card(card(node, "a", "nvidia"), "b", "nvidia").answer("nvml", std::move(reply));
}

Reply refused(unsigned code) { return {Json::object({{"error", code}, {"why", "refused"}})}; }

TEST_CASE("GPUs: with no sign of one, NVML is not asked") {
    FakeNode node = FakeNode::typical();
    card(node, "bmc", "ast", "0x030000", "0x1a03");
    card(node, "guest", "vfio-pci");
    CHECK(verdict(run_check(id, node)) == "skip");
    CHECK(verdict(run_check(id, node, {"count=0"})) == "skip");
    CHECK(verdict(run_check(id, node, {"count=4"})) == "fail count");
    CHECK(verdict(run_check(id, node, {"model=H100"})) == "fail count");
    CHECK(pinned_settings(id, node).empty());
}

TEST_CASE("GPUs: a captured tree can be counted, if it has the bus") {
    CHECK(verdict(run_check(id, pair_of().as_captured(), {"count=2"})) == "skip");
    CHECK(verdict(run_check(id, pair_of().as_captured(), {"count=3"})) == "fail count");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured(), {"count=3"})) == "skip");
}

TEST_CASE("GPUs: other makers' are not supported, and not passed") {
    FakeNode node = FakeNode::typical();
    const Result result = run_check(id, card(node, "a", "amdgpu", "0x120000", "0x1002"));
    CHECK(verdict(result) == "skip");
    CHECK(result.summary == "not supported: 1 x AMD GPU");
}

TEST_CASE("GPUs: hardware without its driver") {
    const auto with = [](const char* driver, const char* type) {
        FakeNode node = FakeNode::typical();
        return verdict(run_check(id, card(node, "a", driver, type)));
    };
    CHECK(with("", "0x030200") == "fail no-driver(a)");
    CHECK(with("nouveau", "0x030200") == "fail no-driver(a)");
    CHECK(with("", "0x030000") == "warn no-driver(a)");
    CHECK(with("nouveau", "0x030000") == "skip");
}

TEST_CASE("GPUs: missing libraries are a fault of a host, and normal in a container") {
    FakeNode node = pair_of({Json::object({{"unloadable", "no such file"}, {"absent", true}})});
    CHECK(verdict(run_check(id, node)) == "fail no-library");
    CHECK(verdict(run_check(id, node.file("/.dockerenv", ""))) == "skip");
    CHECK(verdict(run_check(id, node, {"count=2"})) == "error unreadable");
}

TEST_CASE("GPUs: NVML will not start") {
    CHECK(verdict(run_check(id, pair_of(refused(18)))) == "fail driver-mismatch");
    CHECK(verdict(run_check(id, pair_of(refused(15)))) == "fail gpu-lost");
    CHECK(verdict(run_check(id, pair_of(refused(999)))) == "error unreadable");
    CHECK(verdict(run_check(id, pair_of(refused(4)))) == "skip");
    CHECK(verdict(run_check(id, pair_of(refused(4)), {"count=2"})) == "error unreadable");
    CHECK_HAS(run_check(id, pair_of(refused(9))).summary, "stubs");
}

TEST_CASE("GPUs: a hang is an error, and after minutes a failure") {
    CHECK(verdict(run_check(id, pair_of(Reply::expiry(20s)))) == "error unreadable");
    CHECK(verdict(run_check(id, pair_of(Reply::expiry(1min, 7)))) == "error unreadable");
    CHECK(verdict(run_check(id, pair_of(Reply::expiry(5min, 7)))) == "fail wedged");
}

TEST_CASE("GPUs: one that is withheld from a job is not lost, and one that NVML drops is") {
    const Result confined = run_check(id, pair_of(listing({gpu("a")})), {"count=2"});
    CHECK(verdict(confined) == "pass");
    CHECK_HAS(confined.notes.at(0), "only 1 of 2");
    CHECK(verdict(run_check(id, pair_of(listing({})))) == "skip");
    CHECK(verdict(run_check(id, pair_of(listing({gpu("a")}, {"b"})))) == "fail gpu-lost(b)");
    CHECK(verdict(run_check(id, pair_of(listing({gpu("a"), refused(15).value}, {"b"})))) ==
          "fail gpu-lost(b)");
}

TEST_CASE("GPUs: NVSwitches need Fabric Manager") {
    FakeNode node = pair_of();
    card(node, "switch", "nvidia-nvswitch", "0x068000");
    CHECK(verdict(run_check(id, node)) == "fail fabric-manager");
    CHECK(verdict(run_check(id, FakeNode{node}.file("/.dockerenv", ""))) == "pass");
    CHECK(verdict(run_check(id, node.process(9, "nv-fabricmanager"))) == "pass");
}

TEST_CASE("GPUs: a process is left over only if it belongs to no job") {
    FakeNode node = pair_of(listing({gpu("a", {{"pids", Json::array({20})}}), gpu("b")}));
    CHECK(verdict(run_check(id, add_task(node, {20, "python", 1001}))) == "pass");
    CHECK(verdict(run_check(id, node, {"max_processes=0"})) == "fail leftover(a)");
    CHECK(verdict(run_check(id, add_task(node, {10, "slurmd"}))) == "warn leftover(a)");
    add_task(node, {11, "slurmstepd"});
    CHECK(verdict(run_check(id, add_task(node, {20, "python", 1001, 11}))) == "pass");
}

TEST_CASE("GPUs: a node passes its baseline, and fails it with a GPU or a link less") {
    const auto entries = pinned_settings(id, pair_of());
    REQUIRE(entries.size() == 1);
    CHECK(entries[0] == Strings{"count=2", "model=H100", "ecc=true", "nvlinks=18"});
    CHECK(verdict(run_check(id, pair_of(), entries[0])) == "pass");
    CHECK(verdict(run_check(id, pair_of(listing({gpu("a")})).remove("/sys/bus/pci/devices/b"),
                            entries[0])) == "fail count");
    CHECK(verdict(run_check(id, pair_of(listing({gpu("a"), gpu("b", {{"nvlinks", 17}})})),
                            entries[0])) == "fail nvlink-down(b)");
}

}  // namespace
}  // namespace cluster_check::gpu_health
