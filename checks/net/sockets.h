// The kernel's tables of sockets, in the words that netstat uses. For probes only.
#pragma once

#include "node/node.h"

namespace cluster_check::net_socket {

inline constexpr std::string_view protocols[] = {"tcp", "tcp6", "udp", "udp6",
                                                 "raw", "raw6", "unix"};

struct Socket {
    std::string local;   ///< "0.0.0.0:22", ":::22", or a Unix socket's path.
    std::string remote;  ///< Port 0 is written as *.
    std::string_view state;
    std::string_view type;             ///< Only of Unix sockets.
    std::optional<std::uint64_t> uid;  ///< Only of the others.
    std::string inode;
};

/// None if the kernel lacks the protocol.
std::vector<Socket> read_sockets(const Node& node, std::string_view protocol);

}  // namespace cluster_check::net_socket
