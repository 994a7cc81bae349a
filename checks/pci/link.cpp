#include "checks/pci/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "node/files.h"

namespace cluster_check {
namespace {

/// The addresses on the way down from the root bus, the function's own last.
Strings route_to(const Node& node, const PciFunction& function) {
    const std::string target = node.readlink("/sys/bus/pci/devices/" + function.address).text;
    Strings route;
    for (const auto step : split(target, '/')) {
        // A root bus is "pci0000:00". Intel's VMD hangs another below one of its functions.
        if (contains(step, ":") && !step.starts_with("pci")) {
            route.emplace_back(step);
        } else if (!step.empty()) {
            route.clear();
        }
    }
    return route;
}

}  // namespace

std::string LinkMode::text() const {
    Strings parts;
    if (speed > 0) parts.push_back(fmt::format("{} GT/s", speed));
    if (width > 0) parts.push_back(fmt::format("x{}", width));
    return parts.empty() ? "no link" : join(parts, " ");
}

std::vector<Card> find_cards(const Node& node) {
    std::vector<Card> cards;
    std::set<std::string> ports;
    for (const PciFunction& function : read_pci_functions(node)) {
        // A processor shows hundreds of system peripherals and counters, none of them on a link.
        const std::uint64_t base_class = function.type >> 8;
        if (base_class == 0x08 || base_class == 0x11) continue;
        const Strings route = route_to(node, function);
        if (route.size() < 2) {
            if (!function.is_bridge()) cards.push_back({function, ""});
            continue;
        }
        // Ports and cards take turns; between the ports of one switch there is no link.
        if (function.is_bridge() && route.size() % 2 != 0) continue;
        const std::string& port = route[route.size() - 2];
        // The other functions of a card, the virtual ones too, come later and share its link.
        if (ports.insert(port).second) cards.push_back({function, port});
    }
    return cards;
}

LinkMode read_link_mode(const Node& node, const std::string& folder, std::string_view which) {
    const std::string start = fmt::format("{}{}_link_", folder, which);
    constexpr std::uint64_t widest = 32;
    const std::uint64_t width = peek_count(node, start + "width").value_or(0);
    if (width == 0 || width > widest) return {};
    const std::string speed = peek_text(node, start + "speed").value_or("");
    return {to_double(cut(speed, ' ').first).value_or(0), width};
}

bool is_suspended(const Node& node, const PciFunction& function) {
    return peek_text(node, function.path + "power/runtime_status") == "suspended";
}

bool idles_slowly(const Node& node, const PciFunction& function) {
    constexpr std::uint64_t amd_graphics = 0x1002;
    return function.is_display() || function.type >> 8 == 0x12 ||
           pci_vendor(node, function) == amd_graphics;
}

std::string pci_id(const Node& node, const PciFunction& function) {
    return fmt::format("{:04x}:{:04x}", pci_vendor(node, function),
                       peek_count(node, function.path + "device").value_or(0));
}

std::string_view kind_of(const PciFunction& function) {
    if (function.type == 0x0c06) return "network adapter";
    switch (function.type >> 8) {
        case 0x01: return "storage controller";
        case 0x02: return "network adapter";
        case 0x03: return "GPU";
        case 0x06: return "bridge";
        case 0x0b:
        case 0x12: return "accelerator";
        default: return "device";
    }
}

}  // namespace cluster_check
