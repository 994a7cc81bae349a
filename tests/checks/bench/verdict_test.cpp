#include "checks/bench/measure.h"
#include "tests/support/support.h"

namespace cluster_check::bench {
namespace {

/// Two sockets, each a NUMA node with four cores that do 10 a nanosecond.
struct Bench {
    std::vector<Cpu> cpus;
    bool is_virtual = false;

    Bench() {
        for (std::uint64_t n = 0; n < 8; ++n) {
            cpus.push_back({.number = n,
                            .core = n,
                            .package = n / 4,
                            .numa_node = n / 4,
                            .ours = true,
                            .windows = std::vector<Window>(100, {10, 1})});
        }
    }

    /// For the first `windows` of the hundred.
    Bench& set(const Numbers& which, Window window, std::size_t windows = 100) {
        for (const auto n : which) std::fill_n(cpus[n].windows.begin(), windows, window);
        return *this;
    }

    [[nodiscard]] Result run(std::string_view id, const Strings& settings = {}) const {
        Json units;
        for (const Unit& unit :
             id == "bench.flops" ? survey_cores(cpus) : survey_numa_nodes(cpus)) {
            units.push(to_json(unit));
        }
        Numbers ours;
        for (const Cpu& cpu : cpus) {
            if (cpu.ours) ours.push_back(cpu.number);
        }
        const Json reply =
            Json::object({{"kernel", "AVX2"}, {"virtual", is_virtual}, {"units", units}});
        FakeNode node = FakeNode::typical(8).status("Cpus_allowed_list", format_number_list(ours));
        return run_check(id, node.answer(id, Reply{reply}), settings);
    }
    [[nodiscard]] std::string flops(const Strings& settings = {}) const {
        return verdict(run("bench.flops", settings));
    }
    [[nodiscard]] std::string memory() const { return verdict(run("bench.memory")); }
};

const Numbers second_socket{4, 5, 6, 7};
const Numbers both_sockets{0, 1, 2, 3, 4, 5, 6, 7};

TEST_CASE("speed tests: a slow core, socket or NUMA node is named") {
    CHECK(Bench{}.run("bench.flops").summary == "80.0 GFLOP/s on 8 CPUs");
    CHECK(Bench{}.set({2}, {8.5, 1}).flops() == "pass");
    CHECK(Bench{}.set({2}, {7, 1}).flops() == "warn slow-core(cpu2)");
    CHECK(Bench{}.set(second_socket, {7, 1}).flops() == "warn slow-core(cpu4-7)");
    CHECK(Bench{}.memory() == "pass");
    CHECK(Bench{}.set(second_socket, {7, 1}).memory() == "warn slow-numa-node(node1)");
}

TEST_CASE("speed tests: a core is not blamed for a neighbour, nor hidden by one") {
    CHECK(Bench{}.set({2}, {3, 0.3F}).flops() == "pass");
    CHECK(Bench{}.set({2}, {3, 0.3F}, 78).flops({"min=80"}) == "pass");
    CHECK(Bench{}.set({2}, {5, 1}).set({2}, {1, 0.2F}, 70).flops() == "warn slow-core(cpu2)");

    Bench bench;
    bench.set({2}, {6, 1}).cpus.push_back({.number = 8, .core = 2});
    CHECK(bench.flops() == "warn slow-core(cpu2)");
    bench.cpus.back().busy = 1;
    CHECK(bench.flops() == "pass");
}

TEST_CASE("speed tests: small cores, remote pages and other guests are no fault") {
    Bench slow = Bench{}.set(second_socket, {5, 1});
    Bench hybrid = slow;
    for (const auto n : second_socket) hybrid.cpus[n].kind = "small";
    CHECK(hybrid.flops() == "pass");
    CHECK(hybrid.memory() == "pass");

    Bench remote = slow;
    remote.cpus[5].remote = true;
    CHECK(remote.memory() == "pass");

    slow.is_virtual = true;
    CHECK(slow.flops() == "pass");
    CHECK_HAS(join(slow.run("bench.flops").notes, "\n"),
              "cpu4-7: down to 5.0 GFLOP/s against 10.0");
}

TEST_CASE("speed tests: a disturbed or partial test neither passes nor fails by a little") {
    CHECK(Bench{}.flops({"min=81"}) == "fail too-slow");

    const Bench disturbed = Bench{}.set(both_sockets, {5, 0.5});
    CHECK(disturbed.flops() == "skip");
    CHECK(disturbed.flops({"min=30"}) == "pass");
    CHECK(disturbed.flops({"min=81"}) == "error unreadable");
    CHECK(disturbed.flops({"min=200"}) == "fail too-slow");

    Bench partial;
    for (const auto n : second_socket) partial.cpus[n].ours = false;
    CHECK(partial.flops({"min=81"}) == "error unreadable");
    CHECK(partial.flops({"min=200"}) == "fail too-slow");
}

TEST_CASE("speed tests: a wrong result fails, however disturbed the test") {
    Bench bench = Bench{}.set(both_sockets, {5, 0.5});
    bench.cpus[6].wrong = true;
    CHECK(bench.flops() == "fail wrong-result(cpu6)");
    CHECK(bench.memory() == "fail wrong-result(node1)");
}

}  // namespace
}  // namespace cluster_check::bench
