#include <map>

#include "checks/mpi/crowding.h"
#include "checks/mpi/ranks.h"
#include "node/machine.h"
#include "node/rdma.h"

namespace cluster_check::mpi_launch {
namespace {

using mpi::Cpus;
using mpi::Launched;

constexpr std::uint64_t most_ranks = 2048;  ///< Their lines must fit in a command's output.

constexpr Param<Count> rank_count{
    "ranks", "", "How many to start. By default the job's, if there is room, or 2."};
constexpr Param<Flag> allow_tcp{"allow_tcp", "false", "Messages may go over TCP."};
constexpr ParamInfo params[] = {rank_count, allow_tcp, mpi::library_param};

constexpr Code launch_fails{"launch-failed", "a small MPI job does not run"};
constexpr Code wrong_size{"world-size", "the ranks do not form one job"};
constexpr Code wrong_data{"wrong-data", "MPI delivers wrong data"};
constexpr Code shared_core{"shared-core", "ranks share a core"};
constexpr Code few_nodes{"too-few-nodes", "the ranks land on fewer nodes than planned"};
constexpr Code over_tcp{"tcp-fallback", "messages go over TCP"};
constexpr Code codes[] = {launch_fails, wrong_size, wrong_data, shared_core, few_nodes, over_tcp};

bool judge_world(const Launched& launched, std::uint64_t count, Verdict& verdict) {
    const Json& first = launched.line_of(0);
    if (!first.is_null() && first["size"] != count) {
        const bool alone = first["size"] == 1;
        verdict.fail({
            .code = wrong_size,
            .observed = fmt::format("{} with {} from {}",
                                    alone ? "every process is rank 0 of 1"
                                          : "a world of " + plural(first["size"].count(), "rank"),
                                    launched.label(), first["library"].text()),
            .expected = "a world of " + plural(count, "rank"),
            .source = launched.command,
            .remedies = {Who::user,
                         alone
                             ? "Launcher and library are of different MPIs. Use the launcher that "
                               "came with this library; under srun, choose its protocol with --mpi."
                             : "Look for a launcher option or variable that sets another size."},
        });
        return false;
    }
    if (launched.refused) {
        verdict.fail({
            .code = launch_fails,
            .observed = fmt::format("{} {}", launched.command, launched.trouble),
            .expected = "every rank gets through MPI_Init and MPI_Finalize",
            .source = launched.command,
            .remedies = {Remedy{Who::user, "Look for a stale setting or a mixed installation.",
                                "cluster-check mpi.env mpi.install"},
                         Remedy{Who::user, "See whether the launcher can start anything at all.",
                                launched.command + " hostname"}},
        });
        return false;
    }
    launched.require_world(count);
    if (launched.ranks.size() != count) {
        throw Unreadable{
            fmt::format("{} of {} were heard from", launched.ranks.size(), plural(count, "rank"))};
    }
    return true;
}

void judge_data(const Launched& launched, Verdict& verdict) {
    const std::uint64_t sum = launched.ranks.size() * (launched.ranks.size() + 1) / 2;
    for (const Json& line : launched.ranks) {
        if (line["sum"] == sum && line["intact"].flag()) continue;
        return verdict.fail({
            .code = wrong_data,
            .observed = fmt::format(
                "rank {} on {} got {}", line["rank"].count(), line["host"].text(),
                line["sum"] == sum ? "a damaged message" : "the sum " + line["sum"].dump()),
            .expected = fmt::format("the sum {} from MPI_Allreduce, and messages as sent", sum),
            .source = launched.command,
            .remedies =
                {Who::admin,
                 "Trust no result of this MPI here. Try another MPI, and this one over TCP, "
                 "to tell a bad build from bad hardware."},
        });
    }
}

void report_crowd(const std::string& host, const mpi::Crowd& crowd, Verdict& verdict) {
    verdict.warn({
        .code = shared_core,
        .subject = host,
        .observed = fmt::format("{} ranks may use only {}: {}", crowd.ranks,
                                plural(crowd.places.size(), crowd.by_core ? "core" : "CPU"),
                                format_number_list(crowd.places)),
        .expected = "a core for each rank",
        .source = "each rank's affinity",
        .remedies = {Who::user,
                     "Start fewer ranks here, ask the scheduler for a core for each, or correct "
                     "the binding: --bind-to, I_MPI_PIN_PROCESSOR_LIST, --cpu-bind."},
    });
}

void judge_placement(const Context& context, const Launched& launched, bool as_planned,
                     Verdict& verdict) {
    std::map<std::string, std::vector<Cpus>> hosts;
    for (const Json& line : launched.ranks) {
        hosts[line["host"].text()].push_back(
            parse_number_list(line["cpus"].text()).value_or(Cpus{}));
    }
    verdict.metric("nodes", hosts.size());
    Strings places;
    for (const auto& [host, masks] : hosts) {
        Strings lists;
        for (const Cpus& mask : masks) lists.push_back(format_number_list(mask));
        places.push_back(fmt::format("{} (CPUs {})", host, join_some(lists, 4)));
        // Two ranks on a single CPU would be this check's own doing.
        const bool forced = !as_planned && usable_cpus(context.node).size() < masks.size();
        if (forced || masks[0].empty()) continue;
        if (const auto crowd = mpi::find_crowd(context.node, host, masks)) {
            report_crowd(host, *crowd, verdict);
        }
    }
    verdict.note("ranks ran on " + join_some(places, 4));
    const std::uint64_t planned = context.job.nodes.value_or(1);
    if (context.job.hostfile.empty() || launched.ranks.size() != context.job.total_ranks ||
        hosts.size() >= planned) {
        return;
    }
    verdict.warn({
        .code = few_nodes,
        .observed = "ranks on " + join_some(places, 4),
        .expected = plural(planned, "node"),
        .source = launched.command,
        .remedies = {Who::user,
                     "Check the slots in the host file, or give the ranks for each node: "
                     "-N in Open MPI, -ppn in the others."},
    });
}

bool has_active_rdma_port(const Node& node) {
    const auto& ports = read_rdma_ports(node);
    return std::any_of(ports.begin(), ports.end(), [](const auto& port) { return port.active(); });
}

void judge_transport(const Context& context, const Launched& launched, Verdict& verdict) {
    const auto& ranks = launched.ranks;
    for (std::size_t to = 0; to < ranks.size(); ++to) {
        if (!ranks[to]["tcp"].flag()) continue;
        const std::size_t from = (to + ranks.size() - 1) % ranks.size();
        const bool near = ranks[from]["host"] == ranks[to]["host"];
        if (!near && !has_active_rdma_port(context.node)) continue;
        return verdict.warn({
            .code = over_tcp,
            .observed = fmt::format("from rank {} on {} to rank {} on {}", from,
                                    ranks[from]["host"].text(), to, ranks[to]["host"].text()),
            .expected = near ? "shared memory within a node" : "RDMA, since a port is active here",
            .source = "the byte counts of each rank's TCP sockets",
            .remedies = {Remedy{Who::user, "Look for a setting that rules out the faster way.",
                                "env | grep -E '^(OMPI_MCA_|UCX_|FI_|I_MPI_|MPIR_CVAR_)'"},
                         Remedy{Who::admin,
                                "If there is none, check the fabric, locked memory, /dev/shm, and "
                                "that this MPI was built with UCX or libfabric.",
                                "cluster-check fabric limits.memlock"}},
        });
    }
}

/// Each step is over when its last rank is through it.
std::string record_times(const Launched& launched, Verdict& verdict) {
    const auto last = [&](const char* step) {
        std::int64_t latest = 0;
        for (const Json& line : launched.ranks) latest = std::max(latest, line[step].integer());
        return std::min(Duration{latest}, launched.took);
    };
    const Duration start = last("entered_us");
    const Duration init = last("ready_us") - start;
    const Duration exit = launched.took - last("done_us");
    verdict.metric("start_ms", to_milliseconds(start));
    verdict.metric("init_ms", to_milliseconds(init));
    verdict.metric("exit_ms", to_milliseconds(exit));
    return fmt::format("start {}, MPI_Init {}, exit {}", format_duration(start),
                       format_duration(init), format_duration(exit));
}

void run(const Context& context, Verdict& verdict) {
    const mpi::Launcher launcher{context};
    const auto planned = context.job.total_ranks ? context.job.total_ranks : context.job.ranks;
    auto asked = context.settings.find(rank_count);
    if (!asked) asked = launcher.ranks_given();
    const std::uint64_t count = std::clamp<std::uint64_t>(
        asked.value_or(std::min(planned.value_or(2), launcher.room())), 2, most_ranks);
    if (const auto wish = asked ? asked : planned; wish > count) {
        verdict.note(fmt::format("started {} of the job's {} ranks", count, *wish));
    }

    const Launched launched = launcher.run({.ranks = count, .task = {"hello"}, .spread = true});
    if (!judge_world(launched, count, verdict)) return;
    verdict.fact("mpi", launched.label());
    verdict.metric("ranks", count);
    verdict.summary(fmt::format("{} ranks of {}: {}", count, launched.label(),
                                record_times(launched, verdict)));
    judge_data(launched, verdict);
    judge_placement(context, launched, asked == count || planned == count, verdict);
    if (!context.settings[allow_tcp]) judge_transport(context, launched, verdict);
}

void validate(const Settings& settings) {
    const std::uint64_t count = settings.find(rank_count).value_or(2);
    if (count < 2 || count > most_ranks) {
        throw BadInput{fmt::format("ranks must be from 2 to {}", most_ranks)};
    }
}

constexpr Manual manual{
    .symptoms = R"(
A job dies in MPI_Init, or every process is rank 0 of 1. Or it runs, but at half its speed because
two ranks share a core, or with ten times the latency because its messages go over TCP.)",
    .cause = R"(
Launcher, library, binding and network are chosen in different places, and MPI makes do without a
word: it runs ranks alone if the launcher is foreign, and takes TCP if nothing faster opens.)",
    .reads = R"(
It runs a real job through the launcher (--mpirun, with --hostfile if given), with the library that
the job's program would load, or else the launcher's own. The ranks are this program, so on several
nodes it must have the same path on each.

Each rank reports its world's size, its host and CPUs, a sum from MPI_Allreduce, and whether a
message from its neighbour came whole and through a TCP socket. TCP is a finding within a node, and
between nodes if an RDMA port is active here. The metrics 'start_ms', 'init_ms' and 'exit_ms' time
the launcher, MPI_Init and the end apart.

Of the job's own command line only the launcher's name is used; give its options with --mpirun.
Without a host file or a batch job, it starts no more ranks than there are CPUs unless told to.)",
    .cures = R"(
mpi.install finds a mixed installation, and mpi.env a stale setting. A slow start points at ssh,
name look-ups or a shell's start-up files; a slow MPI_Init at the fabric, or at libraries on a slow
file system. Where TCP is intended, set allow_tcp.)",
};

}  // namespace

extern constexpr Check check{
    .id = "mpi.launch",
    .summary = "A small real MPI job runs, is placed well and uses the fast network",
    .scope = Scope::process,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .preflight = for_mpi_jobs,
    .timeout = 60s,
};

}  // namespace cluster_check::mpi_launch
