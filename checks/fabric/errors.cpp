#include "checks/check.h"
#include "node/counters.h"
#include "node/rdma.h"

namespace cluster_check::fabric_errors {
namespace {

constexpr Param<Count> max_flaps{"max_flaps", "0",
                                 "Times an hour that a link may go down. More fail."};
constexpr Param<Count> max_errors{"max_errors", "10",
                                  "Errors an hour of each kind on a link. More fail."};
constexpr Param<Count> max_drops{
    "max_drops", "100",
    "Dropped packets an hour of each kind. More warn, or fail if this is given."};
constexpr Param<Time> keep{"keep", "1h", "For how long growth stays reported."};
constexpr ParamInfo params[] = {max_flaps, max_errors, max_drops, keep};

constexpr Code flapping{"link-flaps", "the link has been going down"};
constexpr Code errors_growing{"errors-growing", "the link has errors"};
constexpr Code drops_growing{"drops-growing", "the port is dropping packets"};
constexpr Code high_totals{"high-totals", "the port has counted many errors"};
constexpr Code codes[] = {flapping, errors_growing, drops_growing, high_totals};

struct Counter {
    const char* name;
    std::uint64_t top;  ///< It stops counting here.
};

// port_xmit_wait is not among them: it measures congestion, and is high on every busy port.
constexpr Counter flap_counters[] = {{"link_downed", 255}};
constexpr Counter error_counters[] = {
    {"symbol_error", 65535},
    {"port_rcv_errors", 65535},
    {"link_error_recovery", 255},
    {"local_link_integrity_errors", 15},
    {"excessive_buffer_overrun_errors", 15},
};
constexpr Counter drop_counters[] = {
    {"port_xmit_discards", 65535},           {"port_rcv_remote_physical_errors", 65535},
    {"port_rcv_switch_relay_errors", 65535}, {"VL15_dropped", 65535},
    {"port_xmit_constraint_errors", 255},    {"port_rcv_constraint_errors", 255},
};

struct Kind {
    std::span<const Counter> counters;
    const Param<Count>& allowed;
    std::uint64_t high_total;  ///< The threshold of rdma-core's ibcheckerrs.
    Code code;
    bool of_this_link;  ///< Drops mostly come from congestion, or from a fault somewhere else.
    const char* cure;
};

constexpr Kind kinds[] = {
    {flap_counters, max_flaps, 10, flapping, true,
     "Unless the switch was restarted, reseat or replace the cable."},
    {error_counters, max_errors, 10, errors_growing, true,
     "Clean and reseat both ends of the cable, or replace it."},
    {drop_counters, max_drops, 100, drops_growing, false,
     "Look for congestion, a bad link elsewhere, or a wrong partition key."},
};

/// The tools of InfiniBand do not speak to an Ethernet port.
std::string query_command(const RdmaPort& port, std::string_view option) {
    if (!port.is_infiniband())
        return "rdma link show " + shell_quote(port.device + "/" + port.number);
    return fmt::format("sudo perfquery{} -C {} -P {}", option, shell_quote(port.device),
                       port.number);
}

struct PortJudge {
    const Context& context;
    const RdmaPort& port;
    Counters& counters;
    Verdict& verdict;
    std::size_t counted = 0;
    Strings high = {};
    bool saturated = false;

    /// Nothing for a counter that this kind of port lacks, which may read "N/A (no PMA)".
    std::optional<std::uint64_t> read(const Counter& counter, bool bounded) {
        const std::string path = port.path + "counters/" + counter.name;
        const Answer answer = context.node.read(path);
        const auto text = trim(answer.text);
        if (const auto total = to_unsigned(text)) return total;
        if (answer.error != 0 && !is_absent(answer.error)) {
            // Virtual functions refuse these reads, so only the config can insist on them.
            auto why = fmt::format("cannot read {}: {}", path, error_text(answer.error));
            if (bounded) {
                verdict.unknown(port.name(), std::move(why));
            } else {
                verdict.note(std::move(why));
            }
        } else if (answer.error == 0 && !text.starts_with("N/A")) {
            verdict.unknown(port.name(), malformed(path, text, "a count").what());
        }
        return std::nullopt;
    }

    void judge(const Kind& kind) {
        const std::uint64_t most = context.settings[kind.allowed];
        Strings growing;
        for (const Counter& counter : kind.counters) {
            const auto total = read(counter, context.settings.given(kind.allowed));
            if (!total) continue;
            ++counted;
            const std::string key = port.name() + " " + counter.name;
            const bool stuck = *total == counter.top;
            if (const auto growth = counters.since_first_seen(key, *total, {most, 1h})) {
                growing.push_back(fmt::format("{} up by {}{} {}", counter.name,
                                              stuck ? "at least " : "", growth->count,
                                              growth->when()));
            } else if (*total > kind.high_total) {
                high.push_back(
                    fmt::format("{} {}{}", counter.name, stuck ? "at least " : "", *total));
                saturated = saturated || stuck;
            }
        }
        if (growing.empty()) return;
        const bool fails = kind.of_this_link || context.settings.given(kind.allowed);
        verdict.report(
            fails ? Status::fail : Status::warn,
            {
                .code = kind.code,
                .subject = port.name(),
                .observed = join(growing, "; "),
                .expected = (most == 0 ? "no growth" : fmt::format("at most {} an hour", most)) +
                            context.settings.cite(kind.allowed),
                .source = port.path + "counters",
                .remedies = {Who::admin, kind.cure, query_command(port, "")},
                // Without traffic a bad link shows no errors, so it would be resumed.
                .action = kind.of_this_link ? Action::hold : Action::drain,
            });
    }

    void judge_totals() {
        if (high.empty()) return;
        verdict.warn({
            .code = high_totals,
            .subject = port.name(),
            .observed =
                join(high, ", ") + (saturated ? "; a counter at its top hides new errors" : ""),
            .expected = "totals of at most 10 errors and 100 drops",
            .source = port.path + "counters",
            .remedies =
                {Who::admin,
                 port.is_infiniband()
                     ? "They may be old. Clear them, and replace the cable if they come back."
                     : "They may be old. Replace the cable if they grow.",
                 query_command(port, " -R")},
        });
    }
};

void run(const Context& context, Verdict& verdict) {
    std::vector<const RdmaPort*> ports;
    for (const RdmaPort& port : read_rdma_ports(context.node)) {
        // A spare port counts noise while it polls for a partner.
        const bool spare = port.state == RdmaPort::State::down && !peek_lid(context.node, port);
        if (!spare && exists(context.node, port.path + "counters")) ports.push_back(&port);
    }
    if (ports.empty()) throw Skip{"no RDMA port with error counters"};

    Counters counters{context.node, std::string{context.check.id}, context.settings[keep]};
    std::size_t judged = 0;
    for (const RdmaPort* port : ports) {
        PortJudge judge{context, *port, counters, verdict};
        for (const Kind& kind : kinds) judge.judge(kind);
        judge.judge_totals();
        if (judge.counted > 0) {
            ++judged;
        } else {
            verdict.note(port->name() + " has no error counters to be read");
        }
    }
    if (judged == 0) throw Skip{"no RDMA port with error counters"};
    for (auto& note : counters.save()) verdict.note(std::move(note));
    if (verdict.result().findings.empty())
        verdict.summary("error counters quiet on " + plural(judged, "port"));
}

constexpr Manual manual{
    .symptoms = R"(
Jobs that include this node are slow, hang in a collective, or die with 'transport retry counter
exceeded' or a port error. Between such times, the port looks active and well.)",
    .cause = R"(
A cable or a transceiver is dirty, bent or failing, so the link corrupts packets or drops and
retrains.)",
    .reads = R"(
The counters of each port that is in use, under /sys/class/infiniband.

They are totals of unknown age, so by themselves they only warn: above 10 errors or 100 drops. What
fails is growth from one run to another: a link that went down, or too many errors within an hour.
That stays reported for the time 'keep', and holds the node until a person resumes it, because an
idle link shows no errors. Growing drops warn, since their cause is mostly elsewhere.

A counter that has reached its top value cannot show growth. Without a state folder, none can.)",
    .cures = R"(
Clean and reseat both ends of the cable, then replace it, then try another switch port. Clear the
counters with perfquery -R, and run traffic to see whether they stay clear. Before restarting a
switch, waive the code link-flaps for its nodes.)",
};

}  // namespace

extern constexpr Check check{
    .id = "fabric.errors",
    .summary = "RDMA links neither flap nor count errors",
    .scope = Scope::node,
    .cost = Cost::prolog,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
};

}  // namespace cluster_check::fabric_errors
