#include "checks/gpu/hardware.h"

#include <fmt/core.h>

#include <map>

#include "node/caller.h"
#include "node/files.h"
#include "node/pci.h"

namespace cluster_check::gpu_health {
namespace {

constexpr std::uint64_t nvidia_vendor = 0x10de;
constexpr std::uint64_t vga_class = 0x0300;
constexpr std::uint64_t other_bridge_class = 0x0680;
constexpr std::uint64_t accelerator_class = 0x1200;

/// Empty for what is no GPU to compute on, such as a management controller's display.
std::string_view other_maker(std::uint64_t vendor, std::uint64_t type) {
    switch (vendor) {
        case 0x1002: return "AMD GPU";
        case 0x8086: return type == accelerator_class ? "" : "Intel GPU";
        case 0x1da3: return "Intel Gaudi accelerator";
        default: return "";
    }
}

}  // namespace

Hardware find_hardware(const Node& node) {
    Hardware found{
        .driver_loaded = exists(node, "/proc/driver/nvidia"),
        .has_device = exists(node, "/dev/nvidiactl") || exists(node, "/dev/dxg"),
    };
    std::map<std::string_view, std::uint64_t> others;
    const auto& functions = read_pci_functions(node);
    found.bus_known = !functions.empty() && pci_vendor(node, functions.front()) != 0;
    for (const PciFunction& function : functions) {
        const auto driver = [&] {
            return peek_link_name(node, function.path + "driver").value_or("");
        };
        if (function.type == other_bridge_class && driver() == "nvidia-nvswitch") {
            found.has_switch = true;
        }
        if (!function.is_display() && function.type != accelerator_class) continue;
        if (is_passed_on(node, function)) continue;
        const Card card{function.address, function.type != vga_class};
        if (const auto vendor = pci_vendor(node, function); vendor != nvidia_vendor) {
            if (const auto kind = other_maker(vendor, function.type); !kind.empty()) ++others[kind];
        } else if (const std::string name = driver(); name == "nvidia") {
            found.driven.push_back(card);
        } else if (name.empty() || card.compute_only) {
            found.driverless.push_back(card);
        } else {
            ++others["NVIDIA display card without NVIDIA's driver"];
        }
    }
    for (const auto& [kind, count] : others) {
        found.unsupported.push_back(fmt::format("{} x {}", count, kind));
    }
    return found;
}

bool in_container(const Node& node) {
    for (const char* mark :
         {"/.dockerenv", "/run/.containerenv", "/.singularity.d", "/run/systemd/container"}) {
        if (exists(node, mark)) return true;
    }
    return find_variable(node, "KUBERNETES_SERVICE_HOST") || read_caller(node).in_user_namespace;
}

}  // namespace cluster_check::gpu_health
