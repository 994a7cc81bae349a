#include "checks/check.h"
#include "checks/fabric/manager_query.h"
#include "node/rdma.h"

namespace cluster_check::fabric_manager {
namespace {

constexpr Code no_answer{"no-answer", "the subnet manager does not answer"};
constexpr Code codes[] = {no_answer};

/// Why this caller cannot ask at all, which says nothing against the node; or null.
const char* excuse_for(int error) {
    if (error == EACCES || error == EPERM) return "only root may ask the subnet manager";
    if (error == ENOENT) return "no management device; is the module ib_umad loaded?";
    return error == ELIBACC ? "libibumad is not installed" : nullptr;
}

/// Busy and redirected are signs of life. Once the manager has gone, its host's kernel answers
/// that the query is not supported.
bool is_alive(const ManagerAnswer& answer) {
    constexpr std::uint64_t refusal_bits = 0x1c;
    return answer.status && (*answer.status & refusal_bits) == 0;
}

Problem silence(const ManagerAnswer& answer, std::string subject) {
    const std::string waited = format_duration(manager_patience);
    return {
        .code = no_answer,
        .subject = std::move(subject),
        .observed = answer.status ? fmt::format("LID {} answers, but runs no manager", answer.lid)
                                  : fmt::format("no answer from LID {} in {}", answer.lid, waited),
        .expected = "an answer from the subnet manager",
        .source = fmt::format("{}/{}/ports/{}/sm_lid", rdma_folder, answer.device, answer.port),
        .remedies = {Who::admin, "Restart the manager where it runs, and ask it again.",
                     fmt::format("sudo sminfo -C {} -P {}", shell_quote(answer.device),
                                 answer.port)},
        // Every node of the fabric sees the same, and draining them all mends nothing.
        .action = Action::none,
    };
}

void run(const Context& context, Verdict& verdict) {
    std::size_t answered = 0;
    const char* skipped = "no active InfiniBand port";
    for (const ManagerAnswer& answer : ask_managers(context.node)) {
        const std::string name = answer.device + ":" + answer.port;
        if (const char* const excuse = excuse_for(answer.error)) {
            skipped = excuse;
            verdict.note(name + ": " + excuse);
        } else if (answer.error != 0) {
            verdict.unknown(name, answer.why);
        } else if (is_alive(answer)) {
            ++answered;
        } else {
            verdict.fail(silence(answer, name));
        }
    }
    if (!verdict.result().findings.empty()) return;
    if (answered == 0) throw Skip{skipped};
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
