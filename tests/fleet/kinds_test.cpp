#include <map>
#include <random>

#include "core/nodeset.h"
#include "tests/fleet/reports.h"

namespace cluster_check::fleet::kinds_test {
namespace {

/// "KIND | KIND -> OUTLIERS".
std::string sorted_out(int count, const Edit& edit) {
    const Fleet fleet = fleet_of(count, edit);
    Strings kinds;
    for (const NodeKind& kind : fleet.kinds) kinds.push_back(kind.nodes.names);
    return join(kinds, " | ") + " -> " + outliers_in(fleet);
}

TEST_CASE("kinds: a few pages of memory mean nothing, and a lost DIMM does") {
    CHECK(sorted_out(30, [](MadeUp& node, int n) {
              node.gib(n == 7 ? 128 : n == 20 ? 248 : 256, n * 44);
          }) == "cn[001-030] -> cn007 total_kib; cn020 total_kib");
}

TEST_CASE("kinds: one GPU node among CPU nodes is a kind, and the reverse is damage") {
    for (const bool usual : {false, true}) {
        CHECK(sorted_out(9, [&](MadeUp& node, int n) {
                  node.fact("gpu.health", "count", (n == 9) == usual ? 0 : 4);
              }) == (usual ? "cn[001-009] -> cn009 count" : "cn[001-008] | cn009 -> "));
    }
}

TEST_CASE("kinds: a lost socket takes cores and memory with it") {
    CHECK(sorted_out(3, [](MadeUp& node, int n) {
              if (n == 1) node.gib(128).fact("cpu.topology", "cores", 32);
          }) == "cn[001-003] -> cn001 cores; cn001 total_kib");
}

TEST_CASE("kinds: neighbours with less were bought so; scattered ones are damaged") {
    CHECK(sorted_out(100, [](MadeUp& node, int n) { node.gib(n > 96 ? 128 : 256); }) ==
          "cn[001-096] | cn[097-100] -> ");
    CHECK(sorted_out(100, [](MadeUp& node, int n) { node.gib(n % 25 == 0 ? 128 : 256); }) ==
          "cn[001-100] -> cn[025,050,075,100] total_kib");
}

TEST_CASE("kinds: a damaged node that equals another kind stays with its namesakes") {
    CHECK(sorted_out(24, [](MadeUp& node, int n) {
              if (n <= 20) return;
              node.report.host = fmt::format("big{}", n);
              node.gib(n == 22 ? 256 : 512);
          }) == "cn[001-020] | big[21-24] -> big22 total_kib");
}

TEST_CASE("kinds: names need not be numbered") {
    CHECK(sorted_out(4, [](MadeUp& node, int n) {
              node.report.host = std::string(1, static_cast<char>('a' + n));
              node.gib(n == 2 ? 128 : 256);
          }) == "b,c,d,e -> c total_kib");
}

TEST_CASE("kinds: a login node is not a damaged compute node") {
    CHECK(sorted_out(9, [](MadeUp& node, int n) {
              if (n < 9) return;
              node.report.host = "login1";
              node.gib(64).fact("cpu.topology", "cores", 16);
          }) == "cn[001-008] | login1 -> ");
}

TEST_CASE("kinds: a check that could not tell makes no new kind") {
    CHECK(sorted_out(3, [](MadeUp& node, int n) {
              if (n != 1) return;
              node.finding("memory.size", Status::error, "timeout");
              node.result("memory.size").facts = Json::object();
          }) == "cn[001-003] -> ");
}

struct Model {
    const char* series;
    int count;
    const char* product;
    int cores;
    std::uint64_t gib;
    int gpus;
    double speed;
};

/// Returns the name of the fact or metric that it spoils.
std::string spoil(MadeUp& node, const Model& model, std::uint64_t how) {
    const auto set = [&](const char* check, const char* name, Json value) {
        node.fact(check, name, std::move(value));
        return name;
    };
    switch (how % 8) {
        case 0: return set("memory.size", "total_kib", model.gib * MiB * 3 / 8);
        case 1: return set("memory.size", "total_kib", model.gib * MiB * 31 / 32);
        case 2: return set("cpu.topology", "cores", model.cores - 2);
        case 3: return set("limits.memlock", "soft", 65536);
        case 4: return set("mpi.install", "version", "4.0.3");
        case 5: node.metric("bench.memory", "gb_per_s", model.speed * 0.7); return "gb_per_s";
        case 6:
            if (model.gpus > 0) return set("gpu.health", "count", model.gpus - 1);
            [[fallthrough]];
        default: return set("node.inventory", "bios", "0.9");
    }
}

TEST_CASE("kinds: in a mixed cluster with noise, all planted outliers are named and no other") {
    for (unsigned seed = 1; seed <= 12; ++seed) {
        CAPTURE(seed);
        std::mt19937_64 random{seed};
        std::normal_distribution<double> noise{1, 0.02};
        const auto some = [&](int least) { return least + static_cast<int>(random() % least); };
        const Model models[] = {{"cn", some(150), "R650", 64, 256, 0, 300},
                                {"old", some(40), "R640", 40, 192, 0, 180},
                                {"gpu", some(20), "XE8545", 64, 512, 4, 330},
                                {"big", some(10), "R650", 64, 1024, 0, 290},
                                {"login", 1, "R450", 16, 64, 0, 90}};
        const bool one_series = seed % 2 == 0;
        Merger merger;
        std::map<std::string, std::string> planted;
        int number = 0;
        for (const Model& model : models) {
            for (int n = 0; n < model.count; ++n) {
                MadeUp node{fmt::format("{}{:04}", one_series ? "n" : model.series, ++number)};
                node.gib(model.gib, random() % 200'000).fact("gpu.health", "count", model.gpus);
                node.fact("cpu.topology", "cores", model.cores);
                node.fact("node.inventory", "product", model.product);
                node.fact("node.inventory", "bios", model.series);
                node.fact("limits.memlock", "soft", "unlimited");
                node.fact("limits.threads", "nproc", model.gib * 4096 - random() % 900);
                node.fact("mpi.install", "version", "4.1.4");
                node.fact("plugin.asset", "serial", std::to_string(random()));
                node.metric("bench.memory", "gb_per_s", model.speed * noise(random));
                node.metric("plugin.asset", "watts", 400 * noise(random));
                node.metric("cpu.load", "load_1m", random() % 20 == 0 ? model.cores : 0.1);
                if (model.count > 1 && (n == 3 || (n > 20 && random() % 30 == 0))) {
                    planted[node.report.host] = spoil(node, model, random());
                }
                merger.add(node.report);
            }
        }
        const Fleet fleet = std::move(merger).finish();
        std::map<std::string, std::string> named;
        for (const Outlier& outlier : fleet.outliers) {
            for (const auto& node : NodeSet{outlier.nodes.names}.names())
                named[node] += outlier.name;
        }
        CHECK_MESSAGE((named == planted), outliers_in(fleet));
        CHECK(fleet.kinds.size() == std::size(models));
    }
}

}  // namespace
}  // namespace cluster_check::fleet::kinds_test
