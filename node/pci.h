// The functions on the PCI bus.
#pragma once

#include "node/node.h"

namespace cluster_check {

struct PciFunction {
    std::string address;  ///< "0000:13:00.0".
    std::string path;     ///< Its folder, ending in a slash.
    std::uint64_t type;   ///< Class and subclass, such as 0x0207; 0 if unreadable.

    [[nodiscard]] bool is_bridge() const { return type >> 8 == 0x06; }
    [[nodiscard]] bool is_display() const { return type >> 8 == 0x03; }
};

/// One read of each function, once. None if there is no PCI bus.
const std::vector<PciFunction>& read_pci_functions(const Node& node);

/// 0 if it is unreadable.
std::uint64_t pci_vendor(const Node& node, const PciFunction& function);

/// Whether it is an InfiniBand, Omni-Path or EFA adapter, which is of no use without RDMA.
bool is_fabric_adapter(const Node& node, const PciFunction& function);

/// Whether it is a virtual function, or reserved for a virtual machine, and so not ours to judge.
bool is_passed_on(const Node& node, const PciFunction& function);

}  // namespace cluster_check
