#include "checks/net/interfaces.h"

#include <fmt/core.h>

#include "node/files.h"

namespace cluster_check::net_links {

std::string Interface::describe() const {
    if (!up) return fmt::format("{} {}", name, state);
    return fmt::format("{} up{}, MTU {}", name, gbps ? ", " + format_rate(*gbps) : "", mtu);
}

std::string interface_file(std::string_view name, std::string_view file) {
    return fmt::format("/sys/class/net/{}/{}", name, file);
}

Strings interface_names(const Node& node) {
    Strings names = find_names(node, "/sys/class/net");
    std::erase(names, "bonding_masters");
    return names;
}

Interface read_interface(const Node& node, const std::string& name) {
    const auto file = [&](std::string_view which) { return interface_file(name, which); };
    Interface link{.name = name, .state = read_text(node, file("operstate"))};
    link.mtu = read_count(node, file("mtu"));
    // Loopback, tunnels and some drivers never say more than "unknown".
    link.up =
        link.state == "up" || (link.state == "unknown" && peek_count(node, file("carrier")) == 1U);
    if (!link.up) {
        constexpr std::uint64_t iff_up = 1;
        link.switched_off = (peek_count(node, file("flags")).value_or(iff_up) & iff_up) == 0;
        link.state = link.switched_off         ? "switched off"
                     : link.state == "dormant" ? "dormant"
                                               : "without carrier";
        return link;
    }
    // "Unknown" is -1, which older kernels and drivers print as 32 or 16 bits without a sign.
    const auto mbps = peek_count(node, file("speed")).value_or(0);
    if (mbps != 0 && mbps != UINT16_MAX && mbps < INT32_MAX) {
        link.gbps = static_cast<double>(mbps) / 1000;
        link.half_duplex = peek_text(node, file("duplex")) == "half";
    }
    return link;
}

bool is_physical(const Node& node, const std::string& name) {
    return node.readlink(interface_file(name, "device")).error == 0;
}

Strings bond_members(const Node& node, const std::string& name) {
    const std::string text = peek_text(node, interface_file(name, "bonding/slaves")).value_or("");
    const auto members = words(text);
    return {members.begin(), members.end()};
}

}  // namespace cluster_check::net_links
