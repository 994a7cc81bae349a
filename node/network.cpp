#include "node/network.h"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "core/escape.h"
#include "core/input.h"
#include "core/lists.h"
#include "node/files.h"
#include "sys/fd.h"

namespace cluster_check {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

/// Sets `error` as getaddrinfo does.
AddressList look_up(const std::string& host, const char* port, int& error) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    error = ::getaddrinfo(host.c_str(), port, &hints, &found);
    return {found, ::freeaddrinfo};
}

bool is_unknown_name(int error) { return error == EAI_NONAME || error == EAI_NODATA; }

std::string lookup_trouble(int error) {
    return fmt::format("the name service gave no answer ({})", ::gai_strerror(error));
}

Contact::End end_of(int error) {
    switch (error) {
        case 0: return Contact::End::answered;
        case ECONNREFUSED:
        case ECONNRESET:
        case ENOENT: return Contact::End::refused;
        case EAGAIN:  // A Unix socket whose queue is full: its server has stopped accepting.
        case ETIMEDOUT: return Contact::End::timed_out;
        case EHOSTUNREACH:
        case ENETUNREACH: return Contact::End::unreachable;
        default: return Contact::End::untold;
    }
}

int connect_by(int socket, const sockaddr* peer, socklen_t size, sys::Deadline deadline) {
    if (::connect(socket, peer, size) == 0) return 0;
    if (errno != EINPROGRESS) return errno;
    pollfd writable{socket, POLLOUT, 0};
    if (sys::wait_for({&writable, 1}, deadline) <= 0) return ETIMEDOUT;
    int error = 0;
    socklen_t length = sizeof error;
    ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &length);
    return error;
}

std::string first_line(int socket, sys::Deadline deadline) {
    std::string text;
    pollfd readable{socket, POLLIN, 0};
    while (!contains(text, "\n") && text.size() < KiB &&
           sys::wait_for({&readable, 1}, deadline) > 0 && sys::read_some(socket, text) > 0) {
    }
    return shortened(trim(cut(text, '\n').first), KiB);
}

/// Waits for the connection until `connect_deadline`, and for a banner until `banner_deadline`.
Contact knock(const sockaddr* peer, socklen_t size, sys::Deadline connect_deadline,
              std::optional<sys::Deadline> banner_deadline) {
    const sys::Deadline started = sys::now();
    const sys::Fd socket{::socket(peer->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    const int error = socket ? connect_by(socket.get(), peer, size, connect_deadline) : errno;
    Contact contact{end_of(error), error_text(error), "", sys::now() - started};
    if (error == ETIMEDOUT) contact.detail = "no answer in " + format_duration(contact.took);
    if (error == EAGAIN) contact.detail = "its queue of connections is full";
    if (error == 0 && banner_deadline) contact.banner = first_line(socket.get(), *banner_deadline);
    return contact;
}

Reply contact_address(const ProbeCall& call) {
    const Address address = Address::parse(call.args[0]);
    const sys::Deadline deadline = call.deadline - sys::time_left(call.deadline) / 10;
    const auto banner = call.args[1] == "banner" ? std::optional{deadline} : std::nullopt;
    if (!address.path.empty()) {
        sockaddr_un peer{.sun_family = AF_UNIX};
        address.path.copy(peer.sun_path, sizeof peer.sun_path - 1);
        if (address.path.starts_with('@')) peer.sun_path[0] = '\0';
        const auto size =
            static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + address.path.size());
        return reply_of(knock(reinterpret_cast<sockaddr*>(&peer), size, deadline, banner));
    }
    int error = 0;
    const AddressList peers = look_up(address.host, address.port.c_str(), error);
    if (is_unknown_name(error))
        return reply_of(Contact{Contact::End::unknown_name, "no such host name"});
    if (error != 0) return reply_of(Contact{Contact::End::untold, lookup_trouble(error)});
    // A name may have addresses that the server does not use; any one that answers is enough.
    Contact best;
    for (const addrinfo* peer = peers.get(); peer != nullptr; peer = peer->ai_next) {
        const Duration spare = peer->ai_next != nullptr ? sys::time_left(deadline) / 2 : 0ms;
        const Contact contact = knock(peer->ai_addr, peer->ai_addrlen, deadline - spare, banner);
        if (contact.end <= best.end) best = contact;
        if (best.end == Contact::End::answered) break;
    }
    return reply_of(best);
}

Reply resolve_name(const ProbeCall& call) {
    int error = 0;
    const AddressList found = look_up(call.args[0], nullptr, error);
    if (error != 0 && !is_unknown_name(error)) throw Unreadable{lookup_trouble(error)};
    Strings addresses;
    for (const addrinfo* one = found.get(); one != nullptr; one = one->ai_next) {
        char text[NI_MAXHOST] = "";
        ::getnameinfo(one->ai_addr, one->ai_addrlen, text, sizeof text, nullptr, 0, NI_NUMERICHOST);
        add_once(addresses, text);
    }
    return {addresses};
}

constexpr Probe contact_probe{"contact", Probe::Runs::isolated, contact_address};
constexpr Probe resolve_probe{"resolve", Probe::Runs::isolated, resolve_name};

void require_live(const Node& node) {
    if (node.captured()) throw Skip{"needs a live node"};
}

}  // namespace

Address Address::parse(std::string_view text) {
    text = trim(text);
    if (lowercase(text.substr(0, 5)) == "unix:") {
        const auto path = text.substr(5);
        if (path.empty() || path.size() >= sizeof sockaddr_un::sun_path) {
            throw BadInput{"a socket's path must have 1 to 107 bytes"};
        }
        return {.path = std::string{path}};
    }
    const auto colon = text.rfind(':');
    std::string_view host = text.substr(0, colon);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (bracketed) host = host.substr(1, host.size() - 2);
    const auto port =
        colon == std::string_view::npos ? std::nullopt : to_unsigned(text.substr(colon + 1));
    if (!port || *port == 0 || *port > 65535 || host.empty() || contains(host, "/") ||
        (contains(host, ":") && !bracketed)) {
        throw BadInput{fmt::format(
            "'{}' is not an address, such as head:6817, [::1]:22 or unix:/run/x.socket", text)};
    }
    return {std::string{host}, std::to_string(*port)};
}

std::string Address::text() const {
    if (!path.empty()) return "unix:" + path;
    return contains(host, ":") ? fmt::format("[{}]:{}", host, port)
                               : fmt::format("{}:{}", host, port);
}

Reply reply_of(const Contact& contact) {
    return {Json::object({{"end", static_cast<int>(contact.end)},
                          {"detail", contact.detail},
                          {"banner", contact.banner},
                          {"took_us", contact.took.count()}})};
}

std::vector<Contact> contact(const Node& node, std::span<const Address> addresses, Duration timeout,
                             bool wait_for_banner) {
    require_live(node);
    std::vector<Strings> calls;
    for (const Address& address : addresses) {
        calls.push_back({address.text(), wait_for_banner ? "banner" : "connect"});
    }
    std::vector<Contact> contacts;
    for (const Reply& reply : node.probe_each(contact_probe, calls, timeout)) {
        if (reply.error != 0) {
            // Connecting keeps its own time, so an expiry is the look-up's.
            const auto* const step =
                reply.error == Reply::expired ? "looking up the address: " : "";
            contacts.push_back({Contact::End::untold, step + reply.why()});
            continue;
        }
        const Json& json = reply.value;
        contacts.push_back({static_cast<Contact::End>(json["end"].integer()), json["detail"].text(),
                            json["banner"].text(), Duration{json["took_us"].integer()}});
    }
    return contacts;
}

std::vector<Resolved> resolve(const Node& node, const Strings& names, Duration timeout) {
    require_live(node);
    std::vector<Strings> calls;
    for (const auto& name : names) calls.push_back({name});
    std::vector<Resolved> all;
    for (const Reply& reply : node.probe_each(resolve_probe, calls, timeout)) {
        all.push_back(reply.error == 0 ? Resolved{reply.value.texts()} : Resolved{{}, reply.why()});
    }
    return all;
}

bool is_loopback(std::string_view numeric_address) {
    return numeric_address.starts_with("127.") || numeric_address == "::1" ||
           numeric_address.starts_with("::ffff:127.");
}

std::string read_host_name(const Node& node) {
    return read_text(node, "/proc/sys/kernel/hostname");
}

}  // namespace cluster_check
