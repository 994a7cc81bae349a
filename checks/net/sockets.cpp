#include "checks/net/sockets.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "node/files.h"

namespace cluster_check::net_socket {
namespace {

/// The name of a hexadecimal number, or "" if `names` has none for it.
std::string_view name_of(std::string_view number, std::initializer_list<std::string_view> names) {
    const auto index = to_unsigned(number, 16).value_or(0);
    return index < names.size() ? names.begin()[index] : "";
}

/// "0100007F:0050". The kernel prints each 32 bits of the address as a number of its own.
std::optional<std::string> read_endpoint(std::string_view text) {
    const auto [digits, port_digits] = cut(text, ':');
    const auto port = to_unsigned(port_digits, 16);
    if (!port || (digits.size() != 8 && digits.size() != 32)) return std::nullopt;
    std::uint32_t parts[4]{};
    for (std::size_t i = 0; i < digits.size() / 8; ++i) {
        const auto part = to_unsigned(digits.substr(8 * i, 8), 16);
        if (!part) return std::nullopt;
        parts[i] = static_cast<std::uint32_t>(*part);
    }
    char address[INET6_ADDRSTRLEN]{};
    ::inet_ntop(digits.size() == 8 ? AF_INET : AF_INET6, parts, address, sizeof address);
    return fmt::format("{}:{}", address, *port == 0 ? "*" : std::to_string(*port));
}

/// "SLOT LOCAL REMOTE STATE QUEUES TIMER RETRIES UID TIMEOUT INODE ...".
std::optional<Socket> read_internet_row(std::string_view line, bool is_tcp) {
    const auto row = words(line);
    if (row.size() < 10) return std::nullopt;
    const auto local = read_endpoint(row[1]);
    const auto remote = read_endpoint(row[2]);
    if (!local || !remote) return std::nullopt;
    const auto state =
        is_tcp
            ? name_of(row[3], {"", "ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2",
                               "TIME_WAIT", "CLOSE", "CLOSE_WAIT", "LAST_ACK", "LISTEN", "CLOSING"})
            : name_of(row[3], {"", "ESTABLISHED"});
    return Socket{*local, *remote, state, "", to_unsigned(row[7]), std::string{row[9]}};
}

/// "ADDRESS REFERENCES PROTOCOL FLAGS TYPE STATE INODE [PATH]".
std::optional<Socket> read_unix_row(std::string_view line) {
    const auto row = words(line);
    if (row.size() < 7) return std::nullopt;
    constexpr std::uint64_t accepts = 1 << 16;
    const bool listens = (to_unsigned(row[3], 16).value_or(0) & accepts) != 0;
    return Socket{
        .local = row.size() > 7 ? std::string{row[7].begin(), row.back().end()} : "",
        .state = listens ? "LISTENING"
                         : name_of(row[5], {"", "", "CONNECTING", "CONNECTED", "DISCONNECTING"}),
        .type = name_of(row[4], {"", "STREAM", "DGRAM", "RAW", "RDM", "SEQPACKET"}),
        .inode = std::string{row[6]},
    };
}

}  // namespace

std::vector<Socket> read_sockets(const Node& node, std::string_view protocol) {
    const std::string path = fmt::format("/proc/net/{}", protocol);
    const auto text = find_text(node, path);
    // Where not even this one is there, the tables are out of sight rather than empty.
    if (!text) std::ignore = read_text(node, "/proc/net/unix");
    std::vector<Socket> sockets;
    if (!text) return sockets;
    for (const auto line : lines(cut(*text, '\n').second)) {
        const bool is_unix = protocol == "unix";
        auto socket =
            is_unix ? read_unix_row(line) : read_internet_row(line, protocol.starts_with("tcp"));
        if (socket) sockets.push_back(std::move(*socket));
        // Any user can put a line break into a Unix socket's name.
        if (!socket && !is_unix) throw malformed(path, line, "a row of a table of sockets");
    }
    return sockets;
}

}  // namespace cluster_check::net_socket
