#include "tests/support/support.h"

namespace cluster_check::node_inventory {
namespace {

constexpr auto id = "node.inventory";

FakeNode server() {
    return FakeNode::typical()
        .file("/proc/sys/kernel/osrelease", "6.1.0\n")
        .file("/etc/os-release", "NAME=Rocky\nPRETTY_NAME=\"Rocky Linux 9.4\"\n")
        .file("/proc/cpuinfo", "model name\t: Xeon 6338\nmicrocode\t: 0xd0003e7\n")
        .file("/sys/class/dmi/id/bios_version", "2.17.1 \n")
        .file("/sys/class/infiniband/mlx5_0/fw_ver", "28.39.1002\n")
        .file("/sys/class/infiniband/mlx5_1/fw_ver", "28.36.1010\n");
}

std::string expecting(const std::string& item, const FakeNode& node = server()) {
    return verdict(run_check(id, node, {"expect=" + item}));
}

TEST_CASE("inventory: versions are facts, and by themselves no problem") {
    const Result result = run_check(id, server());
    CHECK(verdict(result) == "pass");
    CHECK(result.facts["bios"] == "2.17.1");
    CHECK(result.facts["os"] == "Rocky Linux 9.4");
    CHECK(result.facts["firmware_mlx5_1"] == "28.36.1010");
}

TEST_CASE("inventory: expect pins any item") {
    CHECK(expecting("bios=2.17.*") == "pass");
    CHECK(expecting("bios=2.19.*") == "fail differs(bios)");
    CHECK(expecting("kernel=!/^6\\./") == "fail differs(kernel)");
    CHECK(expecting("firmware_*=28.39.*") == "fail differs(firmware_mlx5_1)");
    CHECK(expecting("cpu_model=*6338") == "pass");
    CHECK(expecting("microcode=0xd0003e7") == "pass");
    CHECK(expecting("driver_nvidia=550.*") == "fail missing(driver_nvidia)");
}

TEST_CASE("inventory: what cannot be read is neither a pass nor a failure") {
    CHECK(expecting("bios=2.*", server().broken("/sys/class/dmi/id/bios_version", EACCES)) ==
          "error unreadable(bios)");
    CHECK(expecting("product=R650", server().as_captured()) == "skip");
}

TEST_CASE("inventory: a mistyped item is refused") {
    CHECK_HAS(refusal([] { expecting("kernal=6.*"); }), "did you mean 'kernel'");
    CHECK_HAS(refusal([] { expecting("bios"); }), "NAME=PATTERN");
}

TEST_CASE("inventory: the command line keeps nothing secret, and nothing of this one node") {
    const FakeNode node = server().file("/proc/cmdline",
                                        "BOOT_IMAGE=/vmlinuz root=/dev/sda2 iommu=pt "
                                        "BOOTIF=01-aa-bb-cc-00-11-22 isolcpus=10-19,30-39 "
                                        "wwid=00:11:22:33:44:55 inst.ks=https://u:p@example.org/ks "
                                        "Password=\"two words\" nosmt -- --flag\n");
    CHECK(run_check(id, node).facts["cmdline"] == "iommu=pt isolcpus=10-19,30-39 nosmt");
}

}  // namespace
}  // namespace cluster_check::node_inventory
