// What the PCI bus says about a node's RDMA adapters.
#pragma once

#include "node/pci.h"
#include "node/rdma.h"

namespace cluster_check {

/// Fabric adapters for which no driver has made an RDMA device.
std::vector<PciFunction> adapters_without_device(const Node& node);

/// Whether the port belongs to an ordinary Ethernet card, as many boards have built in. Those
/// show RDMA ports whether or not anyone has a use for them.
bool is_incidental(const Node& node, const RdmaPort& port);

/// Equal for ports of the same kind of card, which should reach the same rate.
std::string model_of(const Node& node, const RdmaPort& port);

}  // namespace cluster_check
