// Network interfaces, from /sys/class/net.
#pragma once

#include "node/node.h"

namespace cluster_check::net_links {

struct Interface {
    std::string name;
    bool up = false;
    bool switched_off = false;  ///< Down by `ip link set down`, rather than for lack of a link.
    std::string state;          ///< In words.
    std::uint64_t mtu = 0;
    std::optional<double> gbps;  ///< Only if it is up, and its driver knows.
    bool half_duplex = false;

    [[nodiscard]] std::string describe() const;
};

std::string interface_file(std::string_view name, std::string_view file);

Strings interface_names(const Node& node);
Interface read_interface(const Node& node, const std::string& name);

/// Whether it has hardware behind it, unlike a bridge, a bond or one end of a veth pair.
bool is_physical(const Node& node, const std::string& name);
/// The members of a bond; none for any other interface.
Strings bond_members(const Node& node, const std::string& name);

}  // namespace cluster_check::net_links
