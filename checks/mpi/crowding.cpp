#include "checks/mpi/crowding.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "node/files.h"
#include "node/machine.h"
#include "node/network.h"

namespace cluster_check::mpi {
namespace {

/// The cores that those CPUs are threads of, each by the number of its first.
Cpus cores_of(const Node& node, const Cpus& cpus) {
    std::set<std::uint64_t> cores;
    for (const auto cpu : cpus) {
        const auto text = peek_text(
            node, fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
        const Cpus siblings = parse_number_list(text.value_or("")).value_or(Cpus{});
        cores.insert(siblings.empty() ? cpu : siblings[0]);
    }
    return {cores.begin(), cores.end()};
}

}  // namespace

std::optional<Crowd> find_crowd(const Node& node, const std::string& host,
                                std::span<const Cpus> masks) {
    // Only this node's cores are known. Ranks that outnumber them are meant to use its threads.
    const bool by_core =
        host == read_host_name(node) && masks.size() <= cores_of(node, online_cpus(node)).size();
    std::map<Cpus, Cpus> places;
    for (const Cpus& mask : masks) {
        if (!places.contains(mask)) places[mask] = by_core ? cores_of(node, mask) : mask;
    }
    for (const auto& entry : places) {
        const Cpus& room = entry.second;
        const std::uint64_t inside =
            std::count_if(masks.begin(), masks.end(), [&](const Cpus& mask) {
                const Cpus& own = places.at(mask);
                return std::includes(room.begin(), room.end(), own.begin(), own.end());
            });
        if (inside > room.size()) return Crowd{inside, room, by_core};
    }
    return std::nullopt;
}

}  // namespace cluster_check::mpi
