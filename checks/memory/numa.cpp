#include "checks/memory/numa.h"

#include <fmt/core.h>

#include "node/files.h"

namespace cluster_check {

NumaMemory read_numa_memory(const Node& node, std::uint64_t number) {
    const std::string name = fmt::format("node{}", number);
    const std::string folder = fmt::format("{}/{}/", numa_folder, name);
    const std::string text = read_text(node, folder + "meminfo");
    const auto bytes = size_field(text, fmt::format("Node {} MemTotal", number));
    if (!bytes) throw malformed(folder + "meminfo", text, "a MemTotal");
    if (const auto list = find_text(node, folder + "cpulist"))
        return {name, *bytes, !list->empty()};
    const std::string mask = read_text(node, folder + "cpumap");
    return {name, *bytes, mask.find_first_not_of("0,") != std::string::npos};
}

bool is_guest(const Node& node) {
    const std::string cpuinfo = peek_text(node, "/proc/cpuinfo").value_or("");
    return contains(field(cpuinfo, "flags").value_or(""), "hypervisor") ||
           field(cpuinfo, "platform") == "pSeries";
}

}  // namespace cluster_check
