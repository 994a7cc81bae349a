// What the nodes are asked to do. It travels as one word of the command line, and the config,
// which may be large or secret, on stdin.
#pragma once

#include "runner/config.h"

namespace cluster_check::fleet {

inline constexpr std::string_view order_option = "--fleet-order=";

struct Order {
    Strings arguments;    ///< For the program, as a user would give them on the node.
    std::string folder;   ///< To work in, if the node has it.
    Strings environment;  ///< The job's variables as NAME=VALUE, or a bare NAME to remove.
    /// A variable that names a file which only the job's first node has, and that file's text.
    std::string hostfile_variable;
    std::string hostfile;
    /// The config is this many bytes at the end of stdin; or it is `configs`, where the launcher
    /// has no stdin to give. With neither, the node uses its own.
    std::uint64_t config_bytes = 0;
    std::string configs;
};

std::string order_word(const Order& order);
/// Throws BadInput.
Order parse_order(std::string_view word);

std::string pack_configs(std::span<const ConfigFile> files);
/// Throws BadInput.
std::vector<ConfigFile> unpack_configs(std::string_view text);

/// What a node runs: a shell that starts `program`, ends its last line, and tells its status.
Strings node_command(const std::string& program, const Order& order);

/// The same for a program that is the start of `input_bytes` on stdin. Nothing of it is left
/// behind.
Strings copying_command(std::uint64_t input_bytes, const Order& order);

}  // namespace cluster_check::fleet
