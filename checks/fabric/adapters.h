// What the PCI bus says about a node's RDMA adapters.
#pragma once

#include "node/pci.h"
#include "node/rdma.h"

namespace cluster_check {

/// Fabric adapters for which no driver has made an RDMA device.
std::vector<PciFunction> adapters_without_device(const Node& node);

/// Whether such an adapter's device is in another network namespace: the host's, or a container's.
bool has_device_elsewhere(const Node& node, const PciFunction& adapter);

/// Whether it can do InfiniBand or Ethernet, and is set to the latter, which works without RDMA.
bool serves_as_ethernet(const Node& node, const PciFunction& adapter);

/// Whether the port is one of those that an adapter offers to guests and containers (SR-IOV).
bool is_virtual_function(const Node& node, const RdmaPort& port);

/// Whether the port belongs to an ordinary Ethernet card, as many boards have built in. Those
/// show RDMA ports whether or not anyone has a use for them.
bool is_incidental(const Node& node, const RdmaPort& port);

/// Equal for ports of the same kind of card, which should reach the same rate.
std::string model_of(const Node& node, const RdmaPort& port);

}  // namespace cluster_check
