// The versions and settings that equal nodes share.
#pragma once

#include "node/node.h"

namespace cluster_check {

struct InventoryItem {
    std::string name;
    std::string source;
    Answer value;
};

/// Every item that this node could have, read or not. `thorough` adds what only /proc/cpuinfo
/// tells, which takes many milliseconds on a big node.
std::vector<InventoryItem> read_inventory(const Node& node, bool thorough);

/// The names of the items, but for those of adapters.
Strings inventory_names();

/// An adapter's item is named by one of these and its device.
inline constexpr std::string_view firmware_prefix = "firmware_";
inline constexpr std::string_view board_prefix = "board_";

}  // namespace cluster_check
