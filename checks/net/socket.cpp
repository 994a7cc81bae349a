#include <set>

#include "checks/check.h"
#include "checks/net/sockets.h"
#include "checks/probe_settings.h"
#include "checks/process/table.h"
#include "checks/user_pattern.h"

namespace cluster_check::net_socket {
namespace {

constexpr Param<Match> local{"local", "", "Its own address, as in *:22, or a Unix socket's path.",
                             ParamInfo::target};
constexpr Param<Match> remote{"remote", "", "The address of its other end.", ParamInfo::target};
constexpr Param<Match> process{"process", "", "The name of a process that has it open.",
                               ParamInfo::target};
constexpr Param<Match> protocol{"protocol", "",
                                "tcp, tcp6, udp, udp6, raw, raw6 or unix; tcp* for both kinds."};
constexpr Param<Match> state{
    "state", "", "Such as LISTEN or ESTABLISHED; for Unix sockets, LISTENING or CONNECTED."};
constexpr Param<Match> type{"type", "", "A Unix socket's type: STREAM, DGRAM or SEQPACKET."};
constexpr Param<Match> user{"user", "", "Its owner. Unix sockets have none."};
constexpr Param<Flag> wanted{"exists", "true", "False if there must be no such socket."};
constexpr ParamInfo params[] = {local, remote, process, protocol, state, type, user, wanted};
constexpr auto criteria = std::span{params}.first(std::size(params) - 1);

constexpr Code no_socket{"no-socket", "an expected socket is not there"};
constexpr Code forbidden{"forbidden", "a socket that must not be there is open"};
constexpr Code codes[] = {no_socket, forbidden};

/// The sockets that processes of one name have open.
struct Holdings {
    Holdings(const Node& node, const Pattern& name) : hidden{others_are_hidden(node)} {
        for (const auto& each : read_processes(node)) {
            if (each.kernel_thread || !process_table::name_matches(name, each)) continue;
            const std::string folder = fmt::format("/proc/{}/fd", each.pid);
            const Listing descriptors = node.list(folder);
            hidden = hidden || (descriptors.error != 0 && !is_absent(descriptors.error));
            for (const auto& number : descriptors.names) {
                const Answer link = node.readlink(fmt::format("{}/{}", folder, number));
                hidden = hidden || link.error == EACCES;
                if (link.text.starts_with("socket:")) links.insert(link.text);
            }
        }
    }

    std::set<std::string> links;
    bool hidden;  ///< There may be more.
};

/// Replies with how many match, and the first one's own end. Who talks to the node stays private.
Reply find_sockets(const ProbeCall& call) {
    const Settings settings = from_arguments(call.args);
    const auto pattern = [&](const Param<Match>& param) {
        return settings.find(param).value_or(Pattern{"*"});
    };
    const Pattern patterns[] = {pattern(local), pattern(remote), pattern(state), pattern(type)};
    std::optional<UserPattern> owner;
    if (settings.given(user)) owner.emplace(call.node, settings[user]);
    std::optional<Holdings> held;
    std::size_t count = 0;
    std::string first;
    for (const auto kind : protocols) {
        if (!pattern(protocol).matches(kind)) continue;
        for (const Socket& socket : read_sockets(call.node, kind)) {
            if (!patterns[0].matches(socket.local) || !patterns[1].matches(socket.remote) ||
                !patterns[2].matches(socket.state) || !patterns[3].matches(socket.type) ||
                (owner && !(socket.uid && owner->matches(*socket.uid)))) {
                continue;
            }
            if (settings.given(process) && !held) held.emplace(call.node, settings[process]);
            if (held && !held->links.contains("socket:[" + socket.inode + "]")) continue;
            if (count++ == 0)
                first = trim(fmt::format("{} {} {}", kind, socket.local, socket.state));
        }
    }
    if (count == 0 && held && held->hidden) {
        throw Unreadable{"only root can see which sockets other users' processes have open"};
    }
    return {Json::object({{"count", count}, {"first", first}})};
}

constexpr Probe socket_probe{"net.socket", Probe::Runs::here, find_sockets, true};

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    const Strings asked = to_arguments(settings, criteria);
    if (asked.empty()) throw Skip{"no socket is configured"};
    const Json found = context.node.probe(socket_probe, asked).require("the table of sockets");
    const auto count = found["count"].count();
    const std::string what = join(asked, " ");
    verdict.metric("sockets", count);
    verdict.summary(count == 0 ? "no socket with " + what : found["first"].text());
    if ((count != 0) == settings[wanted]) return;
    const auto cited = std::find_if(criteria.begin(), criteria.end(),
                                    [&](auto& one) { return settings.given(one); });
    verdict.fail({
        .code = count == 0 ? no_socket : forbidden,
        .subject = written(settings, *cited).at(0),
        .observed = count == 0 ? "none"
                               : fmt::format("{}, such as {}", plural(count, "socket"),
                                             found["first"].text()),
        .expected = fmt::format("{} socket with {}{}", count == 0 ? "a" : "no", what,
                                settings.cite(*cited)),
        .source = "/proc/net",
        .remedies = {Who::admin,
                     count == 0 ? "Start the service, or see where it listens instead."
                                : "Find out what opened it, and end that.",
                     "sudo ss --all --numeric --processes --tcp --udp --unix"},
    });
}

void validate(const Settings& settings) {
    if (!settings.empty() && to_arguments(settings, criteria).empty()) {
        throw BadInput{"say which socket, such as with local = \"*:22\""};
    }
    const auto kind = settings.find(protocol);
    if (kind && std::none_of(std::begin(protocols), std::end(protocols),
                             [&](auto one) { return kind->matches(one); })) {
        throw unknown_name("protocol", kind->text(), {std::begin(protocols), std::end(protocols)});
    }
}

constexpr Manual manual{
    .symptoms = R"(
A daemon runs, yet nobody can connect to it. Or a port that jobs need is taken, or a service listens
that the site has banned.)",
    .cause = R"(
The daemon started before its interface had an address, was told to listen on loopback only, or has
lost its connection to a server.)",
    .reads = R"(
The tables in /proc/net, and for 'process' the descriptors of processes of that name, which takes
root unless they are the caller's. One socket must match every pattern that is given. Addresses are
numeric, as netstat -n prints them: 0.0.0.0:22 for IPv4 and :::22 for IPv6.

    [[check]]
    id = "net.socket"
    local = "*:6818"
    protocol = "tcp*"
    state = "LISTEN"

Nothing is connected to; daemon.reachable does that.)",
    .cures = R"(
Restart the service, and compare its listening address with a good node's.)",
};

}  // namespace

extern constexpr Check check{
    .id = "net.socket",
    .summary = "A socket is open, or is not",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
};

}  // namespace cluster_check::net_socket
