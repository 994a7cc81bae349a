#include "checks/check.h"
#include "checks/fabric/adapters.h"
#include "checks/limits/advice.h"
#include "node/rdma.h"

namespace cluster_check::limits_memlock {
namespace {

constexpr Param<Bytes> minimum{"min", "",
                               "Memory that each process must be allowed to lock, RDMA or not."};
constexpr ParamInfo params[] = {minimum};

constexpr Code soft_too_low{"soft-too-low", "too little locked memory"};
constexpr Code hard_too_low{"hard-too-low", "too little locked memory, even at the hard limit"};
constexpr Code codes[] = {soft_too_low, hard_too_low};

constexpr Tolerance tolerances[] = {{"*", Compare::agreed, 0.02}};

/// Below the first, MPI_Init cannot make its queues. Up to the second, it depends on the job.
constexpr std::uint64_t enough_to_start = 8 * MiB;
constexpr std::uint64_t enough_for_most = GiB;

void run(const Context& context, Verdict& verdict) {
    const Limit limit = read_limit(context.node, "locked memory");
    verdict.fact("soft", limit_fact(limit.soft));
    verdict.fact("hard", limit_fact(limit.hard));
    verdict.summary(format_bytes(limit.soft) + " locked memory");

    const auto demand = [&](Status status, std::uint64_t needed, std::string expected) {
        const bool hard = limit.hard < needed;
        Remedies remedies = raise_limit(memlock_limit, limit, needed, unlimited);
        add_raise_to_hard(remedies, memlock_limit, limit);
        verdict.report(
            status, {
                        .code = hard ? hard_too_low : soft_too_low,
                        .observed = fmt::format("soft limit {}, hard limit {}",
                                                format_bytes(limit.soft), format_bytes(limit.hard)),
                        .expected = std::move(expected),
                        .source = limits_path,
                        .remedies = remedies,
                    });
    };
    if (const auto wanted = context.settings.find(minimum)) {
        if (limit.soft >= *wanted) return;
        return demand(Status::fail, *wanted,
                      format_bytes(*wanted) + context.settings.cite(minimum));
    }
    if (limit.soft >= enough_for_most) return;
    const RdmaPort* built_in = nullptr;
    const auto because_of = [](const RdmaPort& port) {
        return fmt::format("unlimited, because the RDMA port {} is active", port.name());
    };
    const bool fatal = limit.soft < enough_to_start;
    for (const RdmaPort& port : read_rdma_ports(context.node)) {
        if (!port.active()) continue;
        if (is_incidental(context.node, port)) {
            built_in = &port;
            continue;
        }
        return demand(fatal ? Status::fail : Status::warn,
                      fatal ? enough_to_start : enough_for_most, because_of(port));
    }
    if (built_in != nullptr && fatal) demand(Status::warn, enough_to_start, because_of(*built_in));
}

constexpr Manual manual{
    .symptoms = R"(
MPI_Init fails to create a completion queue or to register memory ('Cannot allocate memory'), inside
jobs but not from a login shell, often just after an upgrade.)",
    .cause = R"(
RDMA pins the memory that it transfers, and that counts against the locked-memory limit. A batch
daemon started by systemd never reads limits.conf, so its jobs get 64 KiB or 8 MiB whatever that
file says.)",
    .reads = R"(
/proc/self/limits, never limits.conf, and the state of the RDMA ports. With an active port, less than
8 MiB fails and less than 1 GiB warns. The RDMA of a built-in Ethernet card is
        seldom used, so there less than 8 MiB only warns. Root is judged like anyone else: the limit does not bind root,
but the jobs that it starts inherit it.)",
    .cures = R"(
In the job script, if the hard limit allows:

    ulimit -Sl unlimited

Otherwise an administrator sets LimitMEMLOCK=infinity in the batch daemon's systemd unit. With Slurm,
PropagateResourceLimitsExcept=MEMLOCK also keeps a login node's low limit out of jobs.)",
};

}  // namespace

extern constexpr Check check{
    .id = "limits.memlock",
    .summary = "Processes may lock enough memory for RDMA",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_mpi_jobs,
    .tolerances = tolerances,
};

}  // namespace cluster_check::limits_memlock
