// RDMA ports, from sysfs, so that captured trees show them too.
#pragma once

#include "node/node.h"

namespace cluster_check {

inline constexpr const char* rdma_folder = "/sys/class/infiniband";

struct RdmaPort {
    enum class State { unknown, down, init, armed, active };

    std::string device;  ///< "mlx5_0".
    std::string number;  ///< "1"; empty if the device's ports cannot be listed.
    std::string path;    ///< The port's folder, ending in a slash.
    State state = State::unknown;
    std::string trouble;     ///< Why the state is unknown.
    std::string link_layer;  ///< "InfiniBand", "Ethernet", or "Unknown" as with EFA.

    /// "mlx5_0:1".
    [[nodiscard]] std::string name() const;
    /// The device's folder, ending in a slash.
    [[nodiscard]] std::string device_path() const;
    [[nodiscard]] bool active() const { return state == State::active; }
    /// Omni-Path says this too. Both need a subnet manager.
    [[nodiscard]] bool is_infiniband() const { return link_layer == "InfiniBand"; }
};

/// Every port of every device, read once. A dangling link is no device.
const std::vector<RdmaPort>& read_rdma_ports(const Node& node);

/// In Gb/s. It means nothing unless the port is active.
std::optional<double> peek_rate(const Node& node, const RdmaPort& port);

/// The address that a subnet manager gave the port. It keeps it when the link goes down.
std::optional<std::uint64_t> peek_lid(const Node& node, const RdmaPort& port);

/// "DOWN, Polling".
std::string describe_state(const Node& node, const RdmaPort& port);

}  // namespace cluster_check
