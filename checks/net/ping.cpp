#include "checks/check.h"
#include "node/commands.h"

namespace cluster_check::net_ping {
namespace {

struct Host {
    static constexpr std::string_view name = "host";
    static std::string parse(std::string_view text) {
        if (words(text).size() == 1 && !text.starts_with('-')) return std::string{text};
        throw BadInput{fmt::format("'{}' is not a host's name or address", text)};
    }
};

constexpr Param<Commas<Host>> host{"host", "", "A name or address that must answer.",
                                   ParamInfo::target};
constexpr Param<Text> interface { "interface", "", "The interface or address to send from." };
constexpr Param<Count> count{"count", "1", "How many answers must come."};
constexpr Param<Time> wait{"wait", "1s", "Within this time, rounded up to seconds."};
constexpr Param<Time> interval{"interval", "", "The time between requests, if not a second."};
constexpr Param<Count> size{"size", "", "Bytes of data in each."};
constexpr Param<Count> ttl{"ttl", "", "How many hops away the host may be."};
constexpr ParamInfo params[] = {host, interface, count, wait, interval, size, ttl};

constexpr Code no_answer{"no-answer", "a host does not answer ping"};
constexpr Code no_route{"no-route", "there is no route to a host"};
constexpr Code codes[] = {no_answer, no_route};

Strings ping_command(const Settings& settings, const std::string& target) {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(settings[wait]).count();
    Strings argv{
        "ping", "-n", "-q", "-c", std::to_string(settings[count]), "-w", std::to_string(seconds)};
    const auto add = [&](const char* option, std::string value) {
        argv.insert(argv.end(), {option, std::move(value)});
    };
    if (settings.given(interface)) add("-I", settings[interface]);
    if (settings.given(interval)) add("-i", fmt::format("{:.3f}", to_seconds(settings[interval])));
    if (settings.given(size)) add("-s", std::to_string(settings[size]));
    if (settings.given(ttl)) add("-t", std::to_string(settings[ttl]));
    argv.push_back(target);
    return argv;
}

/// Ping exits with 1 when answers are lacking, and with 2 for all else: a missing route, but also
/// an unknown name or a lack of rights, which say nothing of the network.
void judge(const Settings& settings, const Strings& argv, const Finished& finished,
           Verdict& verdict) {
    if (finished.succeeded()) return;
    const bool exited = finished.end == Finished::End::exited;
    const bool routeless = exited && (contains(finished.err, "Network is unreachable") ||
                                      contains(finished.err, "No route to host"));
    std::string_view tally;
    for (const auto line : lines(finished.out)) {
        if (contains(line, "packets transmitted")) tally = line.substr(0, line.find(", time"));
    }
    if (!routeless && !(exited && finished.code == 1 && !tally.empty())) {
        return verdict.unknown(argv.back(), "ping " + finished.complaint());
    }
    verdict.fail({
        .code = routeless ? no_route : no_answer,
        .subject = argv.back(),
        .observed = std::string{routeless ? lines(trim(finished.err)).at(0) : tally},
        .expected = fmt::format("{} within {}{}", plural(settings[count], "answer"),
                                format_duration(settings[wait]), settings.cite(host)),
        .source = "ping",
        .remedies = {Remedy{Who::admin, "Check this node's links and routes.",
                            "ip -brief address; ip route"},
                     Remedy{Who::admin, "Try from another node, to see whether the host is down.",
                            shell_join(argv)}},
    });
}

void run(const Context& context, Verdict& verdict) {
    const Strings hosts = context.settings.all(host);
    if (hosts.empty()) throw Skip{"no host is configured"};
    std::vector<Command> commands;
    for (const auto& each : hosts)
        commands.push_back({ping_command(context.settings, each), {"LC_ALL=C"}});
    const auto ends = run_programs(context.node, commands);
    for (std::size_t i = 0; i < hosts.size(); ++i)
        judge(context.settings, commands[i].argv, ends[i], verdict);
    verdict.summary(fmt::format("{} of {} answered ping",
                                hosts.size() - verdict.result().findings.size(),
                                plural(hosts.size(), "host")));
}

void validate(const Settings& settings) {
    settings.require_for({interface, count, wait, interval, size, ttl}, host);
    if (settings[count] == 0 || settings[wait] == Duration{})
        throw BadInput{"'count' and 'wait' must be above 0"};
}

constexpr Manual manual{
    .symptoms = R"(
The node's link is up, yet jobs cannot reach a file server, a gateway or the other nodes of one
network.)",
    .cause = R"(
The switch port is in the wrong VLAN, a route or an address is missing, or the host itself is down.)",
    .reads = R"(
The node's own ping, for all hosts side by side. Too few answers or a missing route fails. An
unknown name, or a ping that cannot be run, is an error. If 'wait' is 5 s or more, raise 'timeout'.

    [[check]]
    id = "net.ping"
    host = ["gateway", "10.1.0.5"]
    interface = "ib0"

A host that is down fails every node, so hooks drain for silence only once it has lasted.)",
    .cures = R"(
If other nodes reach the host, compare this one's addresses, routes and switch port with theirs.)",
};

}  // namespace

extern constexpr Check check{
    .id = "net.ping",
    .summary = "Other hosts answer ping",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .waits = true,
};

}  // namespace cluster_check::net_ping
