#include "checks/check.h"
#include "checks/mpi/family.h"
#include "node/caller.h"
#include "node/slurm.h"
#include "node/users.h"

namespace cluster_check::daemon_reachable {
namespace {

struct Socket {
    static constexpr std::string_view name = "address";
    static Address parse(std::string_view text) { return Address::parse(text); }
};

constexpr Param<Socket> address{"address", "", "host:port, or unix:PATH.", ParamInfo::target};
constexpr Param<Match> banner{"banner", "", "The first line that it must send, such as SSH-*."};
constexpr Param<Time> patience{"wait", "3s", "How long it may take to answer."};
constexpr ParamInfo params[] = {address, banner, patience};

constexpr Code refused{"refused", "nothing listens there"};
constexpr Code timed_out{"timed-out", "the daemon does not answer"};
constexpr Code no_route{"no-route", "there is no route to the daemon"};
constexpr Code no_such_name{"unknown-name", "the host's name is unknown"};
constexpr Code wrong_banner{"wrong-banner", "the daemon does not greet as expected"};
constexpr Code codes[] = {refused, timed_out, no_route, no_such_name, wrong_banner};

struct Daemon {
    std::string name;
    std::vector<Address> addresses;  ///< Any one is enough.
    std::string basis;               ///< Why it is expected, to end `expected` with.
    Remedy start;
    Action action = Action::drain;
};

Remedy restart_unit(std::string_view unit, std::string_view place = "") {
    return {Who::admin, fmt::format("Start it{}, and read its log for why it ended.", place),
            fmt::format("sudo systemctl restart {}", unit)};
}

/// MPICH2 and the MPIs built on it start ranks through a ring of the user's own daemons.
std::optional<Daemon> mpd_daemon(const Context& context) {
    if (!context.job.uses_mpi()) return std::nullopt;
    const auto launcher = mpi::find_launcher(context.node, context.job);
    if (!launcher || !launcher->mpd) return std::nullopt;
    const auto user = context.variable("USER");
    const auto suffix = context.variable("MPD_CON_EXT");
    const Address console{
        .path = fmt::format("{}/mpd2.console_{}{}", context.variable("MPD_TMPDIR").value_or("/tmp"),
                            user ? *user : user_label(context.node, read_caller(context.node).uid),
                            suffix ? "_" + *suffix : "")};
    return Daemon{
        "mpd",
        {console},
        fmt::format("  ({} needs it)", launcher->path),
        {Who::user, "Start your ring of daemons, or launch with mpiexec.hydra, which needs none.",
         "mpdboot"},
        Action::none};
}

/// Those that this node's own configuration shows that it needs.
std::vector<Daemon> usual_daemons(const Context& context) {
    std::vector<Daemon> daemons;
    if (const auto slurm = find_slurm_daemons(context.node)) {
        const std::string basis = fmt::format("  ({} names this node)", slurm->config);
        if (slurm->munge)
            daemons.push_back({"munge", {*slurm->munge}, basis, restart_unit("munge")});
        daemons.push_back({"slurmd", {slurm->slurmd}, basis, restart_unit("slurmd")});
        if (!slurm->controllers.empty()) {
            daemons.push_back({"slurmctld", slurm->controllers, basis,
                               restart_unit("slurmctld", " on the controller"), Action::none});
        }
    }
    if (auto mpd = mpd_daemon(context)) daemons.push_back(std::move(*mpd));
    return daemons;
}

Daemon configured_daemon(const Settings& settings) {
    const Address where = settings[address];
    return {where.text(),
            {where},
            settings.cite(address),
            {Who::admin, "Start the daemon, or correct the address. On its host, see what listens:",
             where.path.empty() ? "sudo ss -ltnp sport = :" + where.port : "sudo ss -lxp"}};
}

void judge(const Daemon& daemon, const Address& where, const Contact& contact,
           const Settings& settings, Verdict& verdict) {
    const auto fail = [&](const Code& code, const std::string& observed,
                          const std::string& expected, Remedy remedy) {
        verdict.fail({
            .code = code,
            .subject = daemon.name,
            .observed = daemon.name == where.text() ? observed : where.text() + ": " + observed,
            .expected = expected,
            .source = "connect",
            .remedies = std::move(remedy),
            .action = daemon.action,
        });
    };
    const std::string an_answer = "a connection" + daemon.basis;
    const std::string host = shell_quote(where.host);
    switch (contact.end) {
        case Contact::End::refused: return fail(refused, contact.detail, an_answer, daemon.start);
        case Contact::End::timed_out:
            return fail(timed_out, contact.detail, an_answer,
                        where.path.empty() ? Remedy{Who::admin,
                                                    "Its host is down, a firewall drops the "
                                                    "packets, or the daemon is stuck.",
                                                    "ping -c 3 -- " + host}
                                           : daemon.start);
        case Contact::End::unreachable:
            return fail(no_route, contact.detail, an_answer,
                        {Who::admin, "Check that its host is up, and this node's links and routes.",
                         "ip -brief link; ip route"});
        case Contact::End::unknown_name:
            return fail(no_such_name, contact.detail, an_answer,
                        {Who::admin, "Correct the name, or add it to DNS or /etc/hosts.",
                         "getent hosts -- " + host});
        case Contact::End::untold: return verdict.unknown(daemon.name, contact.detail);
        case Contact::End::answered: break;
    }
    if (const auto wanted = settings.find(banner);
        wanted && (contact.banner.empty() || !wanted->matches(contact.banner))) {
        fail(wrong_banner,
             contact.banner.empty() ? "it accepts, but sends nothing"
                                    : shortened(contact.banner, 200),
             wanted->text() + settings.cite(banner),
             {Who::admin, "The daemon is stuck, or another one has its address.",
              daemon.start.command});
    }
}

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    const auto daemons =
        settings.given(address) ? std::vector{configured_daemon(settings)} : usual_daemons(context);
    if (daemons.empty()) throw Skip{"no address is configured"};
    std::vector<Address> addresses;
    for (const Daemon& daemon : daemons)
        addresses.insert(addresses.end(), daemon.addresses.begin(), daemon.addresses.end());
    const auto contacts =
        contact(context.node, addresses, settings[patience], settings.given(banner));

    Strings answering;
    auto first = contacts.begin();
    for (const Daemon& daemon : daemons) {
        const auto last = first + std::ssize(daemon.addresses);
        const auto best =
            std::min_element(first, last, [](auto& a, auto& b) { return a.end < b.end; });
        judge(daemon, daemon.addresses[best - first], *best, settings, verdict);
        if (best->end == Contact::End::answered) {
            answering.push_back(daemon.name);
            verdict.metric(settings.given(address) ? "connect_ms" : daemon.name + ".connect_ms",
                           to_milliseconds(best->took));
        }
        first = last;
    }
    if (!answering.empty()) verdict.summary(join(answering, ", ") + " answered");
}

void validate(const Settings& settings) { settings.require_for({banner}, address); }

constexpr Manual manual{
    .symptoms = R"(
Jobs do not start on one node, or fail with 'Connection refused', 'Unable to contact' or a munge
error, although the daemon's process may well be there.)",
    .cause = R"(
The daemon has died or is stuck, a firewall or route is in the way, or this node cannot resolve the
server's name.)",
    .reads = R"(
It connects, reads a line if a banner is wanted, and closes; it sends nothing. Refused, timed out, no
route and unknown name are different findings. A name service that does not answer is an error.

With no address, and only if a slurm.conf names this node, it tries munge, this node's slurmd and the
controllers, of which one is enough. A controller is shared, so its failure drains nothing. These
daemons may log each empty connection. For a planned job whose MPI starts ranks through mpd, it also
tries the user's console socket.)",
    .cures = R"(
Refused: start the daemon. Timed out: check its host and the firewall. Unknown name: mend DNS or
/etc/hosts. To see what listens on a host:

    sudo ss -ltnxp)",
};

}  // namespace

extern constexpr Check check{
    .id = "daemon.reachable",
    .summary = "A daemon accepts connections",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .preflight = for_mpi_jobs,
};

}  // namespace cluster_check::daemon_reachable
