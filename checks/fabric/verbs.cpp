#include "checks/check.h"
#include "checks/fabric/loopback.h"
#include "checks/limits/advice.h"
#include "node/rdma.h"

namespace cluster_check::fabric_verbs {
namespace {

constexpr Param<Match> which{"port", "",
                             "Only this port (mlx5_0:1), device or pattern. It must be active.",
                             ParamInfo::target};
constexpr ParamInfo params[] = {which};

constexpr Code no_port{"no-active-port", "an expected RDMA port is not active"};
constexpr Code no_library{"no-library", "libibverbs cannot be loaded"};
constexpr Code no_device{"cannot-open", "programs cannot open the RDMA device"};
constexpr Code no_lock{"cannot-lock-memory", "memory cannot be registered for RDMA"};
constexpr Code broken{"cannot-send", "the RDMA device cannot send a message"};
constexpr Code codes[] = {no_port, no_library, no_device, no_lock, broken};

/// Drivers differ in how they say that the limit on locked memory was hit.
std::optional<Limit> limit_to_blame(const Node& node, std::int64_t error) {
    if (error != ENOMEM && error != EPERM && error != EAGAIN) return std::nullopt;
    const Limit limit = read_limit(node, "locked memory");
    if (limit.soft == unlimited || read_caller(node).has(Capability::ipc_lock)) return std::nullopt;
    return limit;
}

Problem problem_of(const Node& node, const RdmaPort& port, VerbsStep step, const Json& end) {
    Problem problem{
        .code = broken,
        .subject = port.name(),
        .observed = end["what"].text(),
        .expected = "a message from the port to itself",
        .source = "libibverbs",
        .remedies = {Who::admin,
                     "See what the driver says. Reloading it, or a reboot, resets the adapter.",
                     "sudo dmesg | tail -n 30"},
    };
    if (step == VerbsStep::library) {
        problem.code = no_library;
        problem.remedies = {Who::admin, "Install rdma-core's libibverbs, with its providers."};
    } else if (step == VerbsStep::find || step == VerbsStep::open) {
        problem.code = no_device;
        problem.remedies = {Who::admin,
                            "Install the device's provider (ibverbs-providers), load ib_uverbs, "
                            "and let users and containers open the device.",
                            "ls -l /dev/infiniband"};
    } else if (step == VerbsStep::allocate) {
        if (const auto limit = limit_to_blame(node, end["errno"].integer())) {
            problem.code = no_lock;
            problem.observed += ", with locked memory limited to " + format_bytes(limit->soft);
            problem.expected = "unlimited locked memory";
            problem.remedies =
                raise_limit(memlock_limit, *limit, capped_sum(limit->soft, MiB), unlimited);
        }
    }
    return problem;
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    if (node.captured()) throw Skip{"needs a live node"};
    const auto wanted = context.settings.find(which);
    std::vector<const RdmaPort*> ports;
    std::vector<Strings> calls;
    for (const RdmaPort& port : read_rdma_ports(node)) {
        const bool chosen = !wanted || (wanted->finds(port.name()) || wanted->finds(port.device)) !=
                                           wanted->negated();
        if (!port.active() || !chosen) continue;
        ports.push_back(&port);
        calls.push_back({port.device, port.number});
    }
    if (ports.empty() && !wanted) throw Skip{"no active RDMA port"};
    if (ports.empty()) {
        return verdict.fail({
            .code = no_port,
            .subject = wanted->text(),
            .observed = "no such port is active",
            .expected = "an active port" + context.settings.cite(which),
            .source = rdma_folder,
            .remedies = {Who::user, "See what is wrong with it.", "cluster-check fabric.ports"},
        });
    }

    const auto replies = node.probe_each(verbs_loopback, calls, {});
    for (std::size_t i = 0; i < ports.size(); ++i) {
        const RdmaPort& port = *ports[i];
        verdict.about(port.name(), [&] {
            const Json& end = replies[i].require("trying verbs");
            const auto step = static_cast<VerbsStep>(end["step"].integer());
            if (step == VerbsStep::registered) {
                verdict.note(port.name() +
                             " registers memory; its transport has no loopback to try");
            } else if (step != VerbsStep::done) {
                // Many an Ethernet card offers RDMA on a node where nobody wants it.
                const bool unused =
                    !wanted && port.link_layer == "Ethernet" && step <= VerbsStep::find;
                verdict.report(unused ? Status::warn : Status::fail,
                               problem_of(node, port, step, end));
            }
        });
    }
    if (verdict.result().findings.empty())
        verdict.summary("verbs work on " + plural(ports.size(), "port"));
}

constexpr Manual manual{
    .symptoms = R"(
The ports are active, yet MPI or NCCL finds no device and falls back to TCP, or stops in MPI_Init
because it cannot register memory or create a queue.)",
    .cause = R"(
The job may not lock memory; the provider library for the adapter is missing; a container was not
given /dev/infiniband; or the adapter's firmware has stopped working.)",
    .reads = R"(
For each active port, with the caller's own rights, limits and libraries: opens the device through
libibverbs, registers 4 KiB, connects a reliable queue pair to itself, sends one message and
compares it. No packet leaves the node. On iWARP and EFA it stops after registering.

A missing library or provider only warns for an Ethernet port, unless 'port' names it.)",
    .cures = R"(
Run it inside the job, where the limits are the job's. Raise locked memory with ulimit -l, or with
LimitMEMLOCK=infinity in the batch daemon's unit. Install rdma-core with its providers, in the
container too.)",
};

}  // namespace

extern constexpr Check check{
    .id = "fabric.verbs",
    .summary = "This process can register memory and send over RDMA",
    .scope = Scope::process,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_mpi_jobs,
};

}  // namespace cluster_check::fabric_verbs
