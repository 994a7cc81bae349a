// The signs of GPUs that can be read without any library.
#pragma once

#include "node/node.h"

namespace cluster_check::gpu_health {

struct Card {
    std::string address;
    bool compute_only;  ///< It has no display outputs, so without its driver it is of no use.
};

struct Hardware {
    std::vector<Card> driven;      ///< NVIDIA GPUs that have NVIDIA's driver.
    std::vector<Card> driverless;  ///< Those that should have it, and do not.
    Strings unsupported;           ///< In words: other makers' GPUs, and displays under nouveau.
    bool has_switch = false;       ///< An NVSwitch, which needs Fabric Manager.
    bool driver_loaded = false;
    bool has_device = false;  ///< There is a device through which NVML could reach a driver.
    bool bus_known = false;   ///< A captured tree may lack the bus, or its vendors.

    [[nodiscard]] std::size_t on_bus() const { return driven.size() + driverless.size(); }
};

Hardware find_hardware(const Node& node);

/// A container sees its host's PCI bus, whether or not it was given the GPUs.
bool in_container(const Node& node);

}  // namespace cluster_check::gpu_health
