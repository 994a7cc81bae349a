#include "tests/support/support.h"

namespace cluster_check::slurm_node {
namespace {

/// 16 CPUs, 64 GiB, a bridge and `gpus` GPUs.
FakeNode machine(const std::string& conf, int gpus = 0, const char* vendor = "0x10de") {
    FakeNode node = FakeNode::typical(16);
    node.file("/etc/slurm/slurm.conf", conf);
    for (int i = 0; i <= gpus; ++i) {
        const auto path = fmt::format("/sys/bus/pci/devices/0000:0{}:00.0/", i);
        node.file(path + "class", i == 0 ? "0x060000" : "0x030200");
        node.file(path + "vendor", i == 0 ? "0x8086" : vendor);
    }
    return node;
}

std::string judged(const std::string& keys, int gpus = 0, const std::string& before = "") {
    return verdict(run_check("slurm.node", machine(before + "\nNodeName=cn[001-9] " + keys, gpus)));
}

TEST_CASE("slurm.node: it is for nodes that a slurm.conf names") {
    CHECK(verdict(run_check("slurm.node", FakeNode::typical())) == "skip");
    CHECK(verdict(run_check("slurm.node", machine("NodeName=gpu1 CPUs=99"))) == "skip");
    CHECK(judged("") == "pass");
    CHECK(judged("CPUs=many") == "error unreadable");
}

TEST_CASE("slurm.node: CPUs, however the line counts them") {
    CHECK(judged("CPUs=16") == "pass");
    CHECK(judged("CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2") == "pass");
    CHECK(judged("cpus=17") == "fail cpus-low(CPUs)");
    CHECK(judged("Procs=17") == "fail cpus-low(CPUs)");
    CHECK(judged("CPUs=16 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2") == "fail cpus-low(CPUs)");
    CHECK(judged("Boards=2 SocketsPerBoard=2 CoresPerSocket=8") == "fail cpus-low(CPUs)");
    CHECK(judged("", 0, "NodeName=DEFAULT CPUs=32") == "fail cpus-low(CPUs)");
    CHECK(judged("CPUs=32", 0, "SlurmdParameters=config_overrides") == "warn cpus-low(CPUs)");
}

TEST_CASE("slurm.node: memory, with the slack that Slurm allows") {
    CHECK(judged("RealMemory=65536") == "pass");
    CHECK(judged("RealMemory=65537") == "fail memory-low(RealMemory)");
    CHECK(judged("RealMemory=70000 State=CLOUD") == "pass");
    const std::string slack = "SlurmctldParameters=enable_configless,node_reg_mem_percent=95";
    CHECK(judged("RealMemory=68000", 0, slack) == "pass");
    CHECK(judged("RealMemory=70000", 0, slack) == "fail memory-low(RealMemory)");
}

TEST_CASE("slurm.node: GPUs, where the bus can count them") {
    CHECK(judged("Gres=gpu:a100:2,gpu:t4,mps:400", 3) == "pass");
    CHECK(judged("Gres=gpu:a100:2,gpu:t4,mps:400", 2) == "fail gpus-low(Gres)");
    CHECK(judged("Gres=gpu:4(S:0,1)", 0) == "fail gpus-low(Gres)");
    CHECK(judged("Gres=gpu:1g.10gb:7", 1) == "pass");
    const std::string eight = "NodeName=cn001 Gres=gpu:8";
    CHECK(verdict(run_check("slurm.node", machine(eight, 1, "0x1002"))) == "pass");
    FakeNode sliced = machine(eight, 2);
    sliced.folder("/proc/driver/nvidia/capabilities/gpu1/mig/gi3");
    CHECK(verdict(run_check("slurm.node", sliced)) == "pass");
}

}  // namespace
}  // namespace cluster_check::slurm_node
