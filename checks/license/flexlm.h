// Which servers a FlexLM search path names. Licence files hold keys, so they are read in a probe
// that replies with only hosts and ports, and no message quotes one.
#pragma once

#include "node/node.h"

namespace cluster_check::flexlm {

struct Server {
    std::string host;
    std::uint64_t port = 0;  ///< If 0, any from 27000 to 27009.

    /// "27000@host" or "@host".
    [[nodiscard]] std::string text() const;
    bool operator==(const Server&) const = default;
};

/// One server, or a redundant set of three.
struct Service {
    std::vector<Server> servers;
    std::vector<std::uint64_t> vendor_ports;  ///< Those that the file fixes.
    std::string origin;                       ///< "FILE:LINE"; empty if it is not from a file.

    /// As FlexLM's own tools take it.
    [[nodiscard]] std::string text() const;
};

/// What one entry of a search path holds.
struct Entry {
    std::string text;
    std::vector<Service> services;
    Strings malformed;    ///< Each with its place.
    Strings unreadable;   ///< Likewise.
    bool absent = false;  ///< No such file, or a folder with no *.lic.
    std::string untold;   ///< Why the file system gave no answer.
};

/// The entries of a path such as LM_LICENSE_FILE's: port@host, files and folders of *.lic.
std::vector<Entry> read_search_path(const Node& node, std::string_view path, Duration timeout);

}  // namespace cluster_check::flexlm
