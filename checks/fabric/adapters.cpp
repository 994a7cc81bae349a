#include "checks/fabric/adapters.h"

#include <algorithm>

#include "core/lists.h"
#include "node/files.h"

namespace cluster_check {

std::vector<PciFunction> adapters_without_device(const Node& node) {
    const auto& ports = read_rdma_ports(node);
    std::vector<PciFunction> adapters;
    for (const PciFunction& function : read_pci_functions(node)) {
        if (!is_fabric_adapter(node, function) || is_passed_on(node, function)) continue;
        const Strings own = node.list(function.path + "infiniband").names;
        const auto is_its = [&](const RdmaPort& port) {
            return is_among(port.device, own) ||
                   peek_link_name(node, port.device_path() + "device") == function.address;
        };
        if (std::none_of(ports.begin(), ports.end(), is_its)) adapters.push_back(function);
    }
    return adapters;
}

bool is_incidental(const Node& node, const RdmaPort& port) {
    const auto driver = peek_link_name(node, port.device_path() + "device/driver").value_or("");
    return driver == "i40e" || driver == "ice" || driver == "bnxt_en" || driver == "qede";
}

std::string model_of(const Node& node, const RdmaPort& port) {
    // The driver's name stands in where a driver gives neither file.
    std::string model = port.device.substr(0, port.device.find_last_not_of("0123456789") + 1);
    if (const auto type = peek_text(node, port.device_path() + "hca_type")) model = *type;
    return model + " " + peek_text(node, port.device_path() + "board_id").value_or("");
}

}  // namespace cluster_check
