#include "tests/support/support.h"

namespace cluster_check::limits_memlock {
namespace {

constexpr auto id = "limits.memlock";

FakeNode with_port(const char* state, std::uint64_t soft, std::uint64_t hard) {
    return FakeNode::typical()
        .limit("locked memory", soft, hard)
        .file("/etc/security/limits.conf", "* - memlock unlimited\n")
        .file("/sys/class/infiniband/mlx5_0/ports/1/state", state);
}

TEST_CASE("memlock: incident 13, the job's own limit counts and not the file's") {
    const Result soft = run_check(id, with_port("4: ACTIVE", 64 * KiB, unlimited));
    CHECK(verdict(soft) == "fail soft-too-low");
    CHECK_HAS(advice(soft), "ulimit -Sl unlimited");
    const Result hard = run_check(id, with_port("4: ACTIVE", 64 * KiB, 64 * KiB));
    CHECK(verdict(hard) == "fail hard-too-low");
    CHECK_HAS(advice(hard), "LimitMEMLOCK=infinity");
}

TEST_CASE("memlock: it matters only with an active port, or a minimum") {
    CHECK(verdict(run_check(id, with_port("1: DOWN", 64 * KiB, 64 * KiB))) == "pass");
    CHECK(verdict(run_check(id, with_port("4: ACTIVE", unlimited, unlimited))) == "pass");
    CHECK(verdict(run_check(id, with_port("4: ACTIVE", 8 * MiB, 8 * MiB))) == "warn hard-too-low");
    CHECK(verdict(run_check(id, FakeNode::typical(), {"min=1GiB"})) == "fail hard-too-low");
}

TEST_CASE("memlock: a server whose only RDMA is its built-in Ethernet does not fail") {
    const auto with_limit = [](std::uint64_t limit) {
        FakeNode node = with_port("4: ACTIVE", limit, limit);
        node.link("/sys/class/infiniband/mlx5_0/device/driver", "../../bus/pci/drivers/i40e");
        return verdict(run_check(id, node));
    };
    CHECK(with_limit(64 * KiB) == "warn hard-too-low");
    CHECK(with_limit(8 * MiB) == "pass");
}

}  // namespace
}  // namespace cluster_check::limits_memlock
