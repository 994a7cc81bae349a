#include "node/machine.h"

#include <fmt/core.h>

#include <algorithm>

#include "node/caller.h"
#include "node/files.h"

namespace cluster_check {
namespace {

std::vector<std::uint64_t> gather_online_cpus(const Node& node) {
    const std::string folder = "/sys/devices/system/cpu";
    const std::string path = folder + "/online";
    if (const auto text = find_text(node, path)) {
        auto cpus = parse_number_list(*text);
        if (!cpus || cpus->empty()) throw malformed(path, *text, "a list of CPUs");
        return std::move(*cpus);
    }
    // Old kernels have no such list, and some containers no /sys.
    auto cpus = find_numbered(node, folder, "cpu");
    if (!cpus.empty()) return cpus;
    const std::string stat = read_text(node, "/proc/stat");
    for (const auto line : lines(stat)) {
        if (!line.starts_with("cpu")) continue;
        if (const auto cpu = to_unsigned(cut(line.substr(3), ' ').first)) cpus.push_back(*cpu);
    }
    if (cpus.empty()) throw malformed("/proc/stat", stat, "a line for each CPU");
    return cpus;
}

std::string gather_meminfo(const Node& node) { return read_text(node, "/proc/meminfo"); }

}  // namespace

const std::vector<std::uint64_t>& online_cpus(const Node& node) {
    return node.once(gather_online_cpus);
}

std::vector<std::uint64_t> usable_cpus(const Node& node) {
    const auto& online = online_cpus(node);
    if (node.captured() && !exists(node, "/proc/self/status")) return online;
    const auto& allowed = read_caller(node).cpus;
    std::vector<std::uint64_t> both;
    std::set_intersection(online.begin(), online.end(), allowed.begin(), allowed.end(),
                          std::back_inserter(both));
    return both.empty() ? online : both;
}

std::uint64_t read_meminfo(const Node& node, std::string_view name) {
    if (const auto bytes = find_meminfo(node, name)) return *bytes;
    throw Unreadable{fmt::format("/proc/meminfo gives no size for {}", name)};
}

std::optional<std::uint64_t> find_meminfo(const Node& node, std::string_view name) {
    return size_field(node.once(gather_meminfo), name);
}

}  // namespace cluster_check
