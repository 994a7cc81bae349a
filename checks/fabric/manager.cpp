#include "checks/check.h"
#include "checks/fabric/manager_query.h"
#include "node/rdma.h"

namespace cluster_check::fabric_manager {
namespace {

constexpr Code no_answer{"no-answer", "the subnet manager does not answer"};
constexpr Code codes[] = {no_answer};

/// The manager listens in the default partition, which need not be the first in the table.
std::uint64_t default_partition_index(const Node& node, const RdmaPort& port) {
    for (std::uint64_t index = 0; index < 128; ++index) {
        const auto key = peek_count(node, fmt::format("{}pkeys/{}", port.path, index));
        if (!key) break;
        if ((*key & 0x7fff) == 0x7fff) return index;
    }
    return 0;
}

/// Returns whether the manager answered.
bool judge(const RdmaPort& port, const std::string& lid, const Reply& reply, Verdict& verdict) {
    if (reply.error == EACCES || reply.error == EPERM)
        throw Skip{"only root may ask the subnet manager"};
    if (reply.error == ENOENT) throw Skip{"no management device; is the module ib_umad loaded?"};
    if (reply.error == ELIBACC) throw Skip{"libibumad is not installed"};
    const Json& status = reply.require("asking the subnet manager");
    // Busy and redirected are signs of life. Once the manager has gone, its host's kernel answers
    // that the request is not supported.
    constexpr std::uint64_t refusal_bits = 0x1c;
    if (!status.is_null() && (status.count() & refusal_bits) == 0) return true;
    verdict.fail({
        .code = no_answer,
        .subject = port.name(),
        .observed = status.is_null() ? fmt::format("no answer from LID {} in {}", lid,
                                                   format_duration(manager_patience))
                                     : fmt::format("LID {} answers, but runs no manager", lid),
        .expected = "an answer from the subnet manager",
        .source = port.path + "sm_lid",
        .remedies = {Who::admin,
                     "Restart the manager (opensm, UFM, opafm or the switch's) where it runs. Then "
                     "ask it again.",
                     fmt::format("sudo sminfo -C {} -P {}", shell_quote(port.device), port.number)},
        // Every node of the fabric sees the same, and draining them all mends nothing.
        .action = Action::none,
    });
    return false;
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    if (node.captured()) throw Skip{"needs a live node"};
    std::vector<const RdmaPort*> ports;
    std::vector<Strings> calls;
    for (const RdmaPort& port : read_rdma_ports(node)) {
        if (!port.active() || !port.is_infiniband()) continue;
        verdict.about(port.name(), [&] {
            calls.push_back({port.device, port.number,
                             std::to_string(read_count(node, port.path + "sm_lid")),
                             std::to_string(peek_count(node, port.path + "sm_sl").value_or(0)),
                             std::to_string(default_partition_index(node, port))});
            ports.push_back(&port);
        });
    }
    if (ports.empty()) throw Skip{"no active InfiniBand port"};

    const auto replies = node.probe_each(manager_query, calls, {});
    std::size_t answered = 0;
    std::string excuse;
    for (std::size_t i = 0; i < ports.size(); ++i) {
        try {
            if (judge(*ports[i], calls[i][2], replies[i], verdict)) ++answered;
        } catch (const Skip& skip) {
            excuse = skip.what();
            verdict.note(ports[i]->name() + ": " + excuse);
        } catch (const Unreadable& error) {
            verdict.unknown(ports[i]->name(), error.what());
        }
    }
    if (!verdict.result().findings.empty()) return;
    if (answered == 0) throw Skip{excuse};
    verdict.summary("subnet manager answers on " + plural(answered, "port"));
}

constexpr Manual manual{
    .symptoms = R"(
Running jobs carry on, but new connections time out, IPoIB cannot reach new peers, and a node that
reboots stays in INIT. Every port that was active still says so.)",
    .cause = R"(
The subnet manager has stopped and no standby has taken over. Ports keep their state and the
manager's address, so sysfs cannot show it.)",
    .reads = R"(
From each active InfiniBand or Omni-Path port, one ClassPortInfo query to the subnet administrator
at the port's sm_lid, through libibumad, tried three times. It needs the right to open
/dev/infiniband/umad*, which usually only root has; others get a skip.

A failure does not drain the node, because all nodes share the manager.)",
    .cures = R"(
Restart opensm, UFM or opafm on its host, or the manager on the switch. Run a standby on a second
host, so that one crash does not stop the fabric.)",
};

}  // namespace

extern constexpr Check check{
    .id = "fabric.manager",
    .summary = "The subnet manager answers",
    .scope = Scope::node,
    .cost = Cost::active,
    .manual = manual,
    .codes = codes,
    .run = run,
};

}  // namespace cluster_check::fabric_manager
