#include "checks/fabric/adapters.h"

#include <algorithm>
#include <set>

#include "node/files.h"

namespace cluster_check {

std::vector<PciFunction> adapters_without_device(const Node& node) {
    std::set<std::string> devices;
    std::set<std::string> addresses;
    for (const RdmaPort& port : read_rdma_ports(node)) {
        if (!devices.insert(port.device).second) continue;
        addresses.insert(peek_link_name(node, port.device_path() + "device").value_or(""));
    }
    std::vector<PciFunction> adapters;
    for (const PciFunction& function : read_pci_functions(node)) {
        if (addresses.contains(function.address)) continue;
        if (!is_fabric_adapter(node, function) || is_passed_on(node, function)) continue;
        const Strings own = node.list(function.path + "infiniband").names;
        const auto has_port = [&](const std::string& device) { return devices.contains(device); };
        if (std::none_of(own.begin(), own.end(), has_port)) adapters.push_back(function);
    }
    return adapters;
}

bool has_device_elsewhere(const Node& node, const PciFunction& adapter) {
    // sysfs hides an RDMA device from other namespaces, but not its entry for user programs.
    return !node.captured() && node.list(adapter.path + "infiniband").names.empty() &&
           !node.list(adapter.path + "infiniband_verbs").names.empty();
}

bool serves_as_ethernet(const Node& node, const PciFunction& adapter) {
    constexpr std::uint64_t either_kind = 0x0280;
    constexpr std::uint64_t ethernet = 1;
    const Strings interfaces = node.list(adapter.path + "net").names;
    return adapter.type == either_kind &&
           std::any_of(interfaces.begin(), interfaces.end(), [&](const std::string& name) {
               return peek_count(node, adapter.path + "net/" + name + "/type") == ethernet;
           });
}

bool is_virtual_function(const Node& node, const RdmaPort& port) {
    return node.readlink(port.device_path() + "device/physfn").error == 0;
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
