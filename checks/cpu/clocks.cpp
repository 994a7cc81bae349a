#include "checks/cpu/clocks.h"

#include <algorithm>

#include "checks/cpu/census.h"
#include "node/files.h"

namespace cluster_check {
namespace {

/// cpuinfo_max_freq may include turbo clocks that the limit never shows.
std::uint64_t find_unlimited_khz(const Node& node, const std::string& folder) {
    std::uint64_t highest_step = 0;
    const std::string steps =
        peek_text(node, folder + "scaling_available_frequencies").value_or("");
    for (const auto step : words(steps)) {
        highest_step = std::max(highest_step, to_unsigned(step).value_or(0));
    }
    if (highest_step != 0) return highest_step;
    const char* const file = find_turbo(node) == false ? "base_frequency" : "cpuinfo_max_freq";
    return peek_count(node, folder + file).value_or(0);
}

}  // namespace

std::optional<bool> find_turbo(const Node& node) {
    const std::string folder = "/sys/devices/system/cpu/";
    if (const auto off = peek_count(node, folder + "intel_pstate/no_turbo")) return *off == 0;
    if (const auto on = peek_count(node, folder + "cpufreq/boost")) return *on != 0;
    return std::nullopt;
}

void add_clocks(const Node& node, std::uint64_t cpu, std::vector<Clocks>& groups) {
    const std::string folder = cpu_folder(cpu) + "cpufreq/";
    const auto governor = find_text(node, folder + "scaling_governor");
    if (!governor) return;
    const std::uint64_t limit = read_count(node, folder + "scaling_max_freq");
    for (Clocks& group : groups) {
        if (group.governor != *governor || group.limit_khz != limit) continue;
        group.cpus.push_back(cpu);
        return;
    }
    const std::string driver = peek_text(node, folder + "scaling_driver").value_or("");
    groups.push_back({{cpu}, *governor, driver, limit, find_unlimited_khz(node, folder)});
}

}  // namespace cluster_check
