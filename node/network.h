// Looking up names and knocking at servers. Both can take for ever, so both are probes.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// "host:port", "[::1]:port", "unix:/path" or "unix:@abstract".
struct Address {
    std::string host;
    std::string port;
    std::string path;  ///< For a Unix socket, instead of the other two.

    /// Throws BadInput.
    static Address parse(std::string_view text);
    [[nodiscard]] std::string text() const;
};

struct Contact {
    enum class End {
        answered,
        refused,       ///< Nothing listens there.
        timed_out,     ///< No answer to the connection.
        unreachable,   ///< No route.
        unknown_name,  ///< The name service says that there is no such host.
        untold,        ///< Says nothing of the server: no permission, no name service, ...
    };

    End end = End::untold;
    std::string detail;  ///< In words.
    std::string banner;  ///< The first line that it sent, if that was waited for.
    Duration took{};
};

/// Connects to each, side by side, and sends nothing. Throws Skip on a captured tree.
std::vector<Contact> contact(const Node& node, std::span<const Address> addresses, Duration timeout,
                             bool wait_for_banner = false);

struct Resolved {
    Strings addresses;   ///< Numeric. None, and no `untold`, means that there is no such name.
    std::string untold;  ///< Why the name service could not say.
};

/// Looks up each name. Throws Skip on a captured tree.
std::vector<Resolved> resolve(const Node& node, const Strings& names, Duration timeout);

bool is_loopback(std::string_view numeric_address);

/// The kernel's name for this node, with its domain if it has one.
std::string read_host_name(const Node& node);

// How a contact crosses the seam, for the tests' fake.
Reply reply_of(const Contact& contact);

}  // namespace cluster_check
