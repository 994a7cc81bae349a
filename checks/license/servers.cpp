#include <map>

#include "checks/check.h"
#include "checks/license/flexlm.h"
#include "checks/license/seats.h"
#include "node/network.h"

namespace cluster_check::license_servers {
namespace {

using flexlm::Server;
using flexlm::Service;
using End = Contact::End;

constexpr Param<Text> search_path{
    "path", "", "Servers and files, written as in LM_LICENSE_FILE, instead of the variables.",
    ParamInfo::target};
constexpr Param<Flag> required{"required", "", "Findings fail. By default, only with 'path'."};
constexpr Param<Commas<Text>> features{"features", "", "Only these need a free seat; else all."};
constexpr Param<Time> within{"within", "1500ms", "How long a file, server or lmstat may take."};
constexpr ParamInfo params[] = {search_path, required, features, within};

constexpr Code refused{"refused", "the licence manager is not running"};
constexpr Code no_answer{"timed-out", "the licence server does not answer"};
constexpr Code no_route{"unreachable", "there is no route to the licence server"};
constexpr Code unknown_host{"unknown-name", "the licence server's name does not resolve"};
constexpr Code no_quorum{"no-quorum", "too few of three redundant licence servers answer"};
constexpr Code vendor_down{"vendor-down", "the licence server's vendor daemon does not answer"};
constexpr Code no_seats{"no-seats", "no licence is free"};
constexpr Code missing{"missing", "a licence file cannot be read"};
constexpr Code bad_entry{"malformed", "a licence file or path is malformed"};
constexpr Code codes[] = {refused,     no_answer, no_route, unknown_host, no_quorum,
                          vendor_down, no_seats,  missing,  bad_entry};

class Survey {
public:
    Survey(const Context& context, Verdict& verdict)
        : node_{context.node},
          settings_{context.settings},
          verdict_{verdict},
          status_{settings_.find(required).value_or(settings_.given(search_path)) ? Status::fail
                                                                                  : Status::warn} {}

    /// Takes in the services of one search path, and reports its files.
    void read(const std::string& origin, const std::string& path) {
        const auto entries = flexlm::read_search_path(node_, path, settings_[within]);
        const auto report = [&](const Code& code, const std::string& what, const char* advice) {
            verdict_.report(status_, {code, origin, what, "port@host, or a readable licence file",
                                      origin, Remedy{Who::user, advice}});
        };
        for (const flexlm::Entry& entry : entries) {
            if (!entry.untold.empty()) verdict_.unknown(entry.text, entry.untold);
            for (const auto& why : entry.malformed) report(bad_entry, why, "Correct it.");
            for (const auto& why : entry.unreadable) {
                report(missing, why, "Ask its owner for access, or name the server as port@host.");
            }
            for (Service service : entry.services) {
                if (service.origin.empty()) service.origin = origin;
                Service& known = services_.try_emplace(service.text(), service).first->second;
                if (known.vendor_ports.empty()) known.vendor_ports = service.vendor_ports;
            }
        }
        // Vendors' set-up scripts list several places, of which one is enough.
        if (std::all_of(entries.begin(), entries.end(), [](auto& entry) { return entry.absent; })) {
            report(missing, "no licence file at " + shortened(path, 200),
                   "Correct the path, and check that it is mounted on this node.");
        }
    }

    void judge() {
        knock_at_all();
        Strings all;
        Strings up;
        for (const auto& [name, service] : services_) {
            all.push_back(name);
            if (judge_service(service)) up.push_back(name);
        }
        verdict_.fact("servers", all);
        verdict_.metric("answering", up.size());
        if (!all.empty()) {
            verdict_.summary(
                fmt::format("{} of {} answering", up.size(), plural(all.size(), "licence server")));
        } else if (verdict_.result().findings.empty()) {
            verdict_.summary("licence files that name no server");
        }
        if (!up.empty()) judge_seats(up);
    }

private:
    static std::vector<Address> addresses_of(const Server& server) {
        if (server.port != 0) return {{server.host, std::to_string(server.port)}};
        std::vector<Address> range;
        for (int port = 27000; port <= 27009; ++port)
            range.push_back({server.host, std::to_string(port)});
        return range;
    }

    /// All at once, so that many dead servers take no longer than one.
    void knock_at_all() {
        std::vector<Address> addresses;
        const auto add = [&](const Server& server) {
            for (const Address& address : addresses_of(server)) {
                if (contacts_.try_emplace(address.text()).second) addresses.push_back(address);
            }
        };
        for (const auto& [name, service] : services_) {
            for (const Server& server : service.servers) {
                add(server);
                for (const auto port : service.vendor_ports) add({server.host, port});
            }
        }
        const auto contacts = contact(node_, addresses, settings_[within]);
        for (std::size_t i = 0; i < contacts.size(); ++i)
            contacts_[addresses[i].text()] = contacts[i];
    }

    /// The best that any of its ports gave.
    [[nodiscard]] Contact contact_of(const Server& server) const {
        Contact best;
        for (const Address& address : addresses_of(server)) {
            if (const Contact& one = contacts_.at(address.text()); one.end <= best.end) best = one;
        }
        return best;
    }

    static Remedy cure(End end, const Server& server) {
        const std::string host = shell_quote(server.host);
        if (end == End::unknown_name)
            return {Who::user, "Correct the name.", "getent hosts " + host};
        if (end == End::refused) {
            return {Who::admin, fmt::format("Start the licence manager on {}, or correct the port.",
                                            server.host)};
        }
        return {Who::admin,
                "Check that the server is up, and that routes and firewalls let this node reach "
                "it: compute nodes often have none to where login nodes do.",
                "ping -c 3 " + host};
    }

    /// Returns whether it is up.
    bool judge_service(const Service& service) {
        const std::size_t needed = service.servers.size() / 2 + 1;
        std::size_t up = 0;
        std::size_t untold = 0;
        Strings faults;
        const Server* down = nullptr;
        for (const Server& server : service.servers) {
            const Contact contact = contact_of(server);
            up += contact.end == End::answered;
            untold += contact.end == End::untold;
            if (contact.end == End::answered) continue;
            faults.push_back((needed > 1 ? server.text() + ": " : "") + contact.detail);
            if (contact.end != End::untold) down = &server;
        }
        if (up >= needed) {
            if (!faults.empty()) verdict_.note("two of three servers are enough, but " + faults[0]);
            return judge_vendors(service);
        }
        if (up + untold >= needed) {
            verdict_.unknown(service.text(), join(faults, "; "));
            return false;
        }
        const End end = contact_of(*down).end;
        verdict_.report(
            status_, {
                         .code = needed > 1                ? no_quorum
                                 : end == End::refused     ? refused
                                 : end == End::timed_out   ? no_answer
                                 : end == End::unreachable ? no_route
                                                           : unknown_host,
                         .subject = service.text(),
                         .observed = join(faults, "; "),
                         .expected = needed > 1        ? "two of the three to answer"
                                     : down->port == 0 ? "an answer on a port from 27000 to 27009"
                                                       : "an answer",
                         .source = service.origin,
                         .remedies = cure(end, *down),
                     });
        return false;
    }

    bool judge_vendors(const Service& service) {
        bool all_up = true;
        for (const auto port : service.vendor_ports) {
            Contact best;
            for (const Server& server : service.servers) {
                if (const Contact one = contact_of({server.host, port}); one.end <= best.end)
                    best = one;
            }
            if (best.end == End::answered) continue;
            all_up = false;
            report_vendor(service.text(), fmt::format("port {}: {}", port, best.detail));
        }
        return all_up;
    }

    void report_vendor(const std::string& service, const std::string& observed) {
        verdict_.report(
            status_, {vendor_down, service, observed, "an answer from the vendor daemon too",
                      services_.at(service).origin,
                      Remedy{Who::admin, "Restart it, and open its own port in the firewall too.",
                             "lmutil lmstat -c " + shell_quote(service)}});
    }

    void judge_seats(const Strings& up) {
        const Strings wanted = settings_.all(features);
        const Strings lmstat = flexlm::find_lmstat(node_);
        std::string untold = lmstat.empty() ? "lmstat is not on PATH" : "";
        const auto answers =
            flexlm::ask_seats(node_, lmstat, lmstat.empty() ? Strings{} : up, settings_[within]);
        std::map<std::string, std::uint64_t> free;
        for (std::size_t i = 0; i < answers.size(); ++i) {
            if (!answers[i].untold.empty()) untold = answers[i].untold;
            if (!answers[i].vendors_down.empty())
                report_vendor(up[i], join(answers[i].vendors_down, ", ") + " is down");
            for (const auto& [name, issued, used] : answers[i].features) {
                if (issued > 0) free[name] = capped_sum(free[name], left_of(issued, used));
            }
        }
        Strings lacking;
        for (const auto& name : wanted) {
            const auto found = free.find(name);
            if (found != free.end()) verdict_.metric(name + ".free", found->second);
            if (found == free.end()) lacking.push_back(name + " (not served)");
            if (found != free.end() && found->second == 0) lacking.push_back(name);
        }
        for (const auto& [name, count] : free) {
            if (wanted.empty() && count == 0) lacking.push_back(name);
        }
        if (!untold.empty() && wanted.empty()) return verdict_.note("seats not counted: " + untold);
        if (lacking.empty()) return;
        if (!untold.empty()) return verdict_.unknown("seats", untold);
        verdict_.report(wanted.empty() ? Status::warn : status_,
                        {no_seats, "", "no free seat of " + join_some(lacking, 6),
                         "a free seat" + settings_.cite(features), "lmstat",
                         Remedy{Who::user, "See who holds them, and wait or ask.",
                                shell_join(lmstat) + " -a -c " + shell_quote(join(up, ":"))}});
    }

    const Node& node_;
    const Settings& settings_;
    Verdict& verdict_;
    Status status_;
    std::map<std::string, Service> services_;
    std::map<std::string, Contact> contacts_;
};

void run(const Context& context, Verdict& verdict) {
    if (context.node.captured()) throw Skip{"needs a live node"};
    std::vector<std::pair<std::string, std::string>> paths;
    if (const auto given = context.settings.find(search_path)) {
        paths.emplace_back(context.settings.lookup(search_path.name)->origin, *given);
    } else {
        for (const auto& name : context.variables("*_LICENSE_FILE")) {
            const std::string path = context.variable(name).value_or("");
            if (path.find_first_not_of(": ") != path.npos) paths.emplace_back(name, path);
        }
    }
    if (paths.empty() && !context.settings.find(required).value_or(false))
        throw Skip{"no licence variables"};
    if (paths.empty()) {
        return verdict.fail(
            {missing, "", "no *_LICENSE_FILE variable is set",
             "a licence server" + context.settings.cite(required), "the environment",
             Remedy{Who::user, "Load the program's module, or set LM_LICENSE_FILE."}});
    }
    Survey survey{context, verdict};
    for (const auto& [origin, path] : paths) survey.read(origin, path);
    survey.judge();
}

constexpr Manual manual{
    .symptoms = R"(
A compiler, profiler or solver stops with FlexLM error -15 ('Cannot connect to license server'), -96
or -97, or pauses for a minute at each start. Often it works on the login node.)",
    .cause = R"(
The licence manager did not come back after a reboot, or compute nodes have no route to it. A
firewall may let the manager's port through and not the vendor daemon's. Or every seat is taken.)",
    .reads = R"(
LM_LICENSE_FILE and every *_LICENSE_FILE: port@host, @host for ports 27000 to 27009, sets of three,
files and folders of *.lic. Of a file, only the hosts and ports of SERVER and VENDOR lines are kept.

It connects to each and sends nothing; a set of three needs two. That does not prove that a checkout
works. If lmstat or lmutil is on PATH, it also counts free seats.)",
    .cures = R"(
Start the licence manager, and open its port and the vendor daemon's to the compute nodes; PORT= on
the VENDOR line keeps the second from changing. Take dead servers off the path, since programs wait
for each in turn.)",
};

}  // namespace

extern constexpr Check check{
    .id = "license.servers",
    .summary = "The FlexLM licence servers answer",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_any_job,
};

}  // namespace cluster_check::license_servers
