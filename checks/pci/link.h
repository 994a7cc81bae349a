// A PCIe link, as the functions at its two ends describe it.
#pragma once

#include "node/pci.h"

namespace cluster_check {

/// A part that is not known is 0.
struct LinkMode {
    double speed = 0;  ///< In GT/s.
    std::uint64_t width = 0;

    /// "8 GT/s x16", without the parts that are not known.
    [[nodiscard]] std::string text() const;
};

/// The lower end of a link: a card, or the upper port of a switch.
struct Card {
    const PciFunction& function;
    std::string port;  ///< The address of the port above it; empty if it sits on a root bus.
};

/// One function for each link. Also the endpoints of root buses, where a guest has its cards.
std::vector<Card> find_cards(const Node& node);

/// `which` is "current" or "max". Chipset functions and empty slots have no link, and show nothing.
LinkMode read_link_mode(const Node& node, const std::string& folder, std::string_view which);

/// Reading the link of a device that is powered down would wake it.
bool is_suspended(const Node& node, const PciFunction& function);

/// Whether it slows its link down when idle, as GPUs and the switches inside AMD's do.
bool idles_slowly(const Node& node, const PciFunction& function);

/// "15b3:1003".
std::string pci_id(const Node& node, const PciFunction& function);

/// "network adapter", and the like; "device" for the rest.
std::string_view kind_of(const PciFunction& function);

}  // namespace cluster_check
