#include <set>

#include "checks/mpi/pairs_blame.h"
#include "checks/mpi/pairs_rank.h"
#include "tests/checks/mpi/fakes.h"

namespace cluster_check::mpi_pairs {
namespace {

using namespace mpi;

struct Wire {
    double gbit_per_s = 100;
    double latency_us = 1.5;
    double queued_us = 0;
};
using Fabric = std::function<Wire(std::size_t, std::size_t)>;

Fabric slow_at(std::set<std::size_t> slow, Wire wire = {.gbit_per_s = 50}) {
    return [slow = std::move(slow), wire](std::size_t one, std::size_t other) {
        return slow.contains(one) || slow.contains(other) ? wire : Wire{};
    };
}

/// Nodes cn0, cn1 and so on. Each time is up to 15% longer than the fabric says.
Result meet(std::size_t size, const Fabric& fabric, const Strings& settings = {}) {
    std::uint32_t random = 1;
    const auto noisy_ns = [&](double ns) {
        random = random * 1664525 + 1013904223;
        return ns * (1 + (random >> 16) % 16 / 100.0);
    };
    auto lines = world_of(size);
    for (std::size_t rank = 0; rank < size; ++rank) {
        Json pairs = Json::array();
        for (std::size_t round = 0; round < round_count(size); ++round) {
            const std::size_t partner = partner_of(rank, round, size);
            if (partner <= rank) continue;
            const Wire wire = fabric(rank, partner);
            pairs.push(
                Json::array({partner, noisy_ns(wire.latency_us * 1e3), wire.queued_us * 1e3,
                             noisy_ns(large_message * 8 / wire.gbit_per_s), wire.queued_us * 1e3}));
        }
        lines[rank].set("host", fmt::format("cn{}", rank));
        lines[rank].set("pairs", pairs);
    }
    FakeNode node = debian_node().answer(launch_probe_name, ended_well(lines));
    return run_check("mpi.pairs", node, settings, {.hostfile = "hosts"});
}

TEST_CASE("MPI pairs: in a few rounds of disjoint pairs, each node meets several others") {
    for (std::size_t size = 2; size <= 70; ++size) {
        INFO(size);
        CHECK(round_count(size) <= 8);
        for (std::size_t rank = 0; rank < size; ++rank) {
            std::set<std::size_t> met{rank};
            for (std::size_t round = 0; round < round_count(size); ++round) {
                const std::size_t partner = partner_of(rank, round, size);
                REQUIRE(partner < size);
                REQUIRE(partner_of(partner, round, size) == rank);
                met.insert(partner);
            }
            CHECK(met.size() >= std::min<std::size_t>(size, 5));
        }
    }
}

TEST_CASE("MPI pairs: the slow node is named wherever it is, and never its partners") {
    for (const std::size_t size : {3, 4, 5, 8, 9, 10, 17}) {
        INFO(size);
        CHECK(verdict(meet(size, slow_at({}))) == "pass");
        for (std::size_t slow = 0; slow < size; ++slow) {
            const std::string named = fmt::format("warn slow-node(cn{})", slow);
            CHECK(verdict(meet(size, slow_at({slow}))) == named);
            CHECK(verdict(meet(size, slow_at({slow}, {.latency_us = 30}))) == named);
        }
    }
    CHECK(verdict(meet(200, slow_at({70, 72}, {10, 30}))) ==
          "warn slow-node(cn70) slow-node(cn72)");
}

TEST_CASE("MPI pairs: a switch that is cut off is named, and a tapered fabric is healthy") {
    const auto cut_off = [](std::size_t one, std::size_t other) {
        return (one / 8 == 2) == (other / 8 == 2) ? Wire{} : Wire{.gbit_per_s = 20};
    };
    CHECK(verdict(meet(64, cut_off)) == "warn slow-group(cn[16-23])");

    // Uplinks are slow only in the rounds in which many pairs cross them.
    const auto tapered = [](std::size_t one, std::size_t other) {
        if (one / 8 == other / 8) return Wire{};
        return other - one == 1 || other - one == 63 ? Wire{100, 2.5} : Wire{40, 2.5};
    };
    CHECK(verdict(meet(64, tapered)) == "pass");
}

TEST_CASE("MPI pairs: a node that waited for its CPU is neither blamed nor passed") {
    const Fabric crowded = slow_at({2}, {5, 4000, 8000});
    CHECK(verdict(meet(4, crowded)) == "error unreadable(cn2)");
    CHECK(verdict(meet(4, crowded, {"min_bandwidth=80Gb/s"})) == "error unreadable(cn2)");
    CHECK(verdict(meet(4, slow_at({2}, {0.1, 4000, 8000}))) == "warn slow-node(cn2)");
}

TEST_CASE("MPI pairs: bounds fail the slow nodes, even if those are all, or only two") {
    CHECK(verdict(meet(6, slow_at({}), {"min_bandwidth=80Gb/s", "max_latency=2us"})) == "pass");
    CHECK(verdict(meet(6, slow_at({4}), {"min_bandwidth=80Gb/s"})) == "fail too-slow(cn4)");
    CHECK(verdict(meet(6, slow_at({}), {"max_latency=1us"})) == "fail too-slow(cn[0-5])");
    CHECK(verdict(meet(2, slow_at({1}))) == "skip");
    CHECK(verdict(meet(2, slow_at({1}), {"min_bandwidth=80Gb/s"})) == "fail too-slow(cn[0-1])");
}

TEST_CASE("MPI pairs: a job that ends badly is judged only if every rank was heard") {
    auto lines = world_of(2);
    Json pairs;
    pairs.push(Json::array({1, 1000, 0, 1'000'000, 0}));
    lines[0].set("pairs", pairs);
    lines[1].set("pairs", Json::array());
    const auto judged = [&] {
        Reply reply = ended_well(lines);
        reply.value.set("trouble", "exited with 255");
        const FakeNode node = debian_node().answer(launch_probe_name, reply);
        return verdict(run_check("mpi.pairs", node, {"max_latency=2us"}, {.hostfile = "hosts"}));
    };
    CHECK(judged() == "pass");
    lines.pop_back();
    CHECK(judged() == "error unreadable");
}

TEST_CASE("MPI pairs: one node, or a launch that fails, is no pass") {
    CHECK(verdict(run_check("mpi.pairs", debian_node())) == "skip");
    CHECK(verdict(meet(1, slow_at({}))) == "skip");
    const FakeNode node = debian_node().answer(launch_probe_name, ended_badly("exited with 1"));
    CHECK(verdict(run_check("mpi.pairs", node, {}, {.hostfile = "hosts"})) == "error unreadable");
}

}  // namespace
}  // namespace cluster_check::mpi_pairs
