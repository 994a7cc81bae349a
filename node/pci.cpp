#include "node/pci.h"

#include "node/files.h"

namespace cluster_check {
namespace {

std::vector<PciFunction> gather_pci_functions(const Node& node) {
    const std::string folder = "/sys/bus/pci/devices/";
    std::vector<PciFunction> functions;
    for (const auto& address : find_names(node, folder)) {
        std::string path = folder + address + "/";
        const std::uint64_t type = peek_count(node, path + "class").value_or(0) >> 8;
        functions.push_back({address, std::move(path), type});
    }
    return functions;
}

}  // namespace

const std::vector<PciFunction>& read_pci_functions(const Node& node) {
    return node.once(gather_pci_functions);
}

std::uint64_t pci_vendor(const Node& node, const PciFunction& function) {
    return peek_count(node, function.path + "vendor").value_or(0);
}

bool is_fabric_adapter(const Node& node, const PciFunction& function) {
    constexpr std::uint64_t mellanox = 0x15b3;
    constexpr std::uint64_t intel = 0x8086;
    constexpr std::uint64_t cornelis = 0x434e;
    constexpr std::uint64_t amazon = 0x1d0f;
    const auto vendor = [&] { return pci_vendor(node, function); };
    switch (function.type) {
        case 0x0207:  // InfiniBand has two classes.
        case 0x0c06: return true;
        case 0x0208: return vendor() == intel || vendor() == cornelis;
        case 0x0280: return vendor() == mellanox;  // ConnectX-3, whose ports can be of either kind.
        case 0x0200:
            return vendor() == amazon &&
                   peek_count(node, function.path + "device").value_or(0) >> 4 == 0xefa;
        default: return false;
    }
}

bool is_passed_on(const Node& node, const PciFunction& function) {
    const auto driver = peek_link_name(node, function.path + "driver").value_or("");
    return contains(driver, "vfio") || driver == "pci-stub" ||
           node.readlink(function.path + "physfn").error == 0;
}

}  // namespace cluster_check
