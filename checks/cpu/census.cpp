#include "checks/cpu/census.h"

#include <fmt/core.h>

#include <algorithm>

#include "checks/cpu/hwloc_machine.h"
#include "core/input.h"
#include "node/files.h"
#include "node/machine.h"
#include "node/state.h"

namespace cluster_check {
namespace {

Reply ask_hwloc(const ProbeCall& call) {
    const HwlocMachine machine{call.root, HwlocMachine::Detail::cores};
    if (machine.failure.error != 0) return machine.failure;

    Json counts;
    for (const auto type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_CORE, HWLOC_OBJ_PU, HWLOC_OBJ_NUMANODE}) {
        const int depth = ASK_HWLOC(machine, hwloc_get_type_depth, type);
        const unsigned count = ASK_HWLOC(machine, hwloc_get_nbobjs_by_depth, depth);
        if (count == 0) return {"it finds no sockets or no cores", ENODEV};
        counts.push(count);
    }
    return {counts};
}

constexpr Probe census_probe{census_probe_name, Probe::Runs::isolated, ask_hwloc, true};

/// The CPUs of one core, or of one package, all show the same mask of siblings.
std::uint64_t count_masks(const Node& node, const char* file) {
    Strings masks;
    for (const auto cpu : online_cpus(node)) {
        masks.push_back(read_text(node, cpu_folder(cpu) + "topology/" + file));
    }
    std::sort(masks.begin(), masks.end());
    return std::unique(masks.begin(), masks.end()) - masks.begin();
}

std::uint64_t count_numa_nodes(const Node& node) {
    auto ids = find_numbered(node, "/sys/devices/system/node", "node");
    const std::string gpus = "/proc/driver/nvidia/gpus";
    for (const auto& gpu : node.list(gpus).names) {
        const auto status = peek_text(node, fmt::format("{}/{}/numa_status", gpus, gpu));
        if (!status) continue;
        if (const auto id = to_unsigned(field(*status, "Node").value_or(""))) std::erase(ids, *id);
    }
    return std::max<std::uint64_t>(ids.size(), 1);
}

constexpr const char* census_record = "cpu.topology";

Census census_of(const Json& json) {
    const auto& counts = json.items();
    if (counts.size() != 4) throw BadInput{"a census has four counts"};
    return {counts[0].count(), counts[1].count(), counts[2].count(), counts[3].count()};
}

std::string online_parts(const Node& node) {
    return fmt::format("CPUs {}, NUMA nodes {}", format_number_list(online_cpus(node)),
                       peek_text(node, "/sys/devices/system/node/online").value_or(""));
}

std::optional<Census> recall_census(const Node& node, const std::string& online) try {
    const Json earlier = recall(node, census_record).value;
    if (earlier["online"] != online) return std::nullopt;
    return census_of(earlier["counts"]);
} catch (const BadInput&) {
    return std::nullopt;
}

}  // namespace

std::string cpu_folder(std::uint64_t cpu) {
    return fmt::format("/sys/devices/system/cpu/cpu{}/", cpu);
}

std::uint64_t count_cores(const Node& node) { return count_masks(node, "thread_siblings"); }

Census take_census(const Node& node) {
    const std::uint64_t threads = online_cpus(node).size();
    // hwloc takes longer than all other checks together, and its answer holds until this changes.
    const std::string online = online_parts(node);
    if (const auto known = recall_census(node, online)) return *known;

    // The loader can hang on a library path that is on a dead mount: leave time to do without.
    const Reply reply =
        node.probe(census_probe, {}, std::min<Duration>(2s, sys::time_left(node.deadline()) / 2));
    if (reply.error == 0) {
        remember(node, census_record, Json::object({{"online", online}, {"counts", reply.value}}));
        return census_of(reply.value);
    }
    return {count_masks(node, "core_siblings"), count_cores(node), threads, count_numa_nodes(node),
            reply.why()};
}

}  // namespace cluster_check
