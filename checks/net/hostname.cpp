#include "checks/check.h"
#include "checks/mpi/hostfile_source.h"
#include "node/network.h"

namespace cluster_check::net_hostname {
namespace {

constexpr Param<Time> within{"within", "500ms", "How long the name service may take."};
constexpr ParamInfo params[] = {within};

constexpr Code loopback{"loopback", "the node's name resolves to loopback only"};
constexpr Code unknown_host{"unknown-name", "the node's name does not resolve"};
constexpr Code no_answer{"no-answer", "looking up the node's name gets no answer"};
constexpr Code codes[] = {loopback, unknown_host, no_answer};

/// A job is not stopped on less evidence than this.
constexpr Duration patience_for_jobs = 3s;

bool files_come_first(const Node& node) {
    const std::string config = node.read("/etc/nsswitch.conf").text;
    for (const auto line : lines(config)) {
        const auto [database, services] = cut(cut(line, '#').first, ':');
        if (trim(database) != "hosts") continue;
        const auto order = words(services);
        return !order.empty() && order[0] == "files" && (order.size() == 1 || order[1][0] != '[');
    }
    return false;
}

/// The addresses that /etc/hosts gives the name, if that settles it, and the first such line.
Reply search_hosts_file(const ProbeCall& call) {
    if (!files_come_first(call.node)) return {};
    const std::string name = lowercase(call.args[0]);
    const std::string text = lowercase(call.node.read("/etc/hosts").text);
    Strings addresses;
    std::int64_t first_line = 0;
    // A cluster's file has thousands of lines, so only those that hold the name are taken apart.
    for (auto at = text.find(name); at < text.size(); at = text.find(name, text.find('\n', at))) {
        const std::size_t start = text.rfind('\n', at) + 1;
        const auto row =
            words(cut(cut(std::string_view{text}.substr(start), '\n').first, '#').first);
        if (row.empty() || std::find(row.begin() + 1, row.end(), name) == row.end()) continue;
        if (addresses.empty()) first_line = 1 + std::count(&text[0], &text[start], '\n');
        addresses.emplace_back(row[0]);
    }
    return {Json::object({{"addresses", addresses}, {"line", first_line}})};
}

constexpr Probe hosts_file_probe{"hosts-file", Probe::Runs::here, search_hosts_file, true};

bool is_of_no_use_to_peers(const std::string& address) {
    return is_loopback(address) || address.starts_with("fe80:");
}

Problem describe(const std::string& name, const Resolved& answer, const std::string& source) {
    Problem problem{
        .code = unknown_host,
        .observed = "no address for " + name,
        .expected = "an address that other nodes can reach",
        .source = source,
        .remedies = {Who::admin, fmt::format("Add {} to /etc/hosts, with its real address.", name),
                     "sudoedit /etc/hosts"},
        .action = Action::none,  // Jobs on one node still work.
    };
    if (!answer.untold.empty()) {
        problem.code = no_answer;
        problem.observed = fmt::format("{}: {}", name, answer.untold);
        problem.remedies.list.emplace_back(Who::admin, "Check the servers in /etc/resolv.conf.",
                                           "getent hosts " + shell_quote(name));
    } else if (!answer.addresses.empty()) {
        problem.code = loopback;
        problem.observed = fmt::format("{} is {}", name, join(answer.addresses, ", "));
        problem.remedies.list[0].text = fmt::format(
            "For jobs over several nodes, give {} its real address in /etc/hosts instead.", name);
    }
    return problem;
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const std::string name = read_host_name(node);
    if (name.empty()) throw Unreadable{"the node has no name"};
    const Json listed = node.probe(hosts_file_probe, {name}).require("/etc/hosts");
    Resolved answer{listed["addresses"].texts()};
    std::string source = "getaddrinfo";
    if (answer.addresses.empty()) {
        const bool patient = !context.settings.given(within) && mpi_hostfile::spans_nodes(context);
        answer = resolve(node, {name}, patient ? patience_for_jobs : context.settings[within])[0];
    } else {
        source = fmt::format("/etc/hosts:{}", listed["line"].integer());
    }
    const Strings& addresses = answer.addresses;
    const auto usable = std::find_if_not(addresses.begin(), addresses.end(), is_of_no_use_to_peers);
    verdict.fact("resolves", usable != addresses.end());
    if (usable == addresses.end()) {
        return verdict.report(mpi_hostfile::spans_nodes(context) ? Status::fail : Status::warn,
                              describe(name, answer, source));
    }
    verdict.summary(fmt::format("{} is {}", name, *usable));
    if (is_loopback(addresses[0])) {
        verdict.note(
            fmt::format("programs that take the first address get {} ({})", addresses[0], source));
    }
}

constexpr Manual manual{
    .symptoms = R"(
MPI jobs work on one node, and hang or get 'Connection refused' on two. Or every launch pauses for
seconds, or MPI_Init stops with 'gethostbyname failed'.)",
    .cause = R"(
MPICH and others look up the node's own name and hand that address to their peers. Debian's and
Ubuntu's installers put the name on 127.0.1.1, which every peer takes for itself.)",
    .reads = R"(
The kernel's host name, in /etc/hosts if nsswitch.conf asks that first. Otherwise the name service
has 'within' to answer, or 3 s for a job over several nodes. Only such a job makes a finding a
failure, and it never drains the node.)",
    .cures = R"(
Take the name off the 127. line of /etc/hosts and list it with the address of the cluster's network.
On a machine that only ever runs jobs by itself, waive the warning.)",
};

}  // namespace

extern constexpr Check check{
    .id = "net.hostname",
    .summary = "The node's name resolves to an address that others can reach",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_mpi_jobs,
};

}  // namespace cluster_check::net_hostname
