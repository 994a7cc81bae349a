#include <cmath>

#include "checks/mpi/ranks.h"

namespace cluster_check::mpi_busy_wait {
namespace {

using mpi::Family;

constexpr Param<Time> wait{"wait", "200ms", "How long one rank keeps the other waiting."};
constexpr Param<Flag> try_cures{"try_remedies", "true",
                                "Try each known setting on this MPI, with one more launch each."};
constexpr ParamInfo params[] = {wait, try_cures, mpi::library_param};

constexpr Code spins{"spins", "a waiting rank keeps a CPU busy"};
constexpr Code codes[] = {spins};

constexpr double spinning_demand = 0.8;
constexpr double cured_demand = 0.5;  ///< Well clear of the other, so that noise verifies nothing.

struct Cure {
    Family family;
    std::string_view settings;
};

/// What people recommend, the mildest first. Which of it works depends on version and build.
constexpr Cure cures[] = {
    {Family::open_mpi, "OMPI_MCA_mpi_yield_when_idle=1"},
    {Family::open_mpi,
     "OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_threads_pthreads_yield_strategy=nanosleep"},
    {Family::open_mpi,
     "OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_threads_pthreads_yield_strategy=nanosleep "
     "OMPI_MCA_threads_pthreads_nanosleep_time=1000000"},
    {Family::mpich, "MPIR_CVAR_POLLS_BEFORE_YIELD=1"},
    {Family::mpich, "MPIR_CVAR_ENABLE_HEAVY_YIELD=1"},
    {Family::mvapich, "MV2_USE_BLOCKING=1"},
    {Family::mvapich, "MVP_ENABLE_HEAVY_YIELD=1"},
    {Family::intel, "I_MPI_WAIT_MODE=1"},
    {Family::intel, "I_MPI_WAIT_MODE=1 I_MPI_THREAD_YIELD=3"},
    {Family::intel, "I_MPI_WAIT_MODE=1 I_MPI_THREAD_YIELD=3 I_MPI_THREAD_SLEEP=100"},
};

/// The share of a CPU that the hungriest thread of the waiting rank would take if it could.
/// What it did get says little: on a loaded node a spinner may get next to nothing.
double demand_of(const Json& waiter) {
    const double waited = waiter["wait_us"].number();
    const auto& threads = waiter["threads"].items();
    const bool counted = waiter["counts_sleeps"].flag();
    if (counted && threads.at(0)["sleeps"] == 0) return 1;
    double most = 0;
    for (const Json& thread : threads) {
        const double cpu = thread["cpu_us"].number();
        const double queued = thread["queued_us"].number();
        // One that naps and polls queues after every nap, which is the load's doing, not its own.
        const bool naps = thread["sleeps"].count() >= 5;
        most = std::max(
            most, naps ? cpu / std::max({waited - queued, cpu, 1.0}) : (cpu + queued) / waited);
    }
    if (!counted && most < spinning_demand) {
        throw Unreadable{"this kernel does not tell a sleeping rank from one that gets no CPU"};
    }
    return std::round(std::min(most, 1.0) * 100) / 100;
}

struct Waiting {
    double demand;
    double latency_us;
};

Waiting waiting_in(const mpi::Launched& launched) {
    launched.require_world(2);
    if (launched.line_of(1).is_null()) throw Unreadable{"the waiting rank was not heard from"};
    return {demand_of(launched.line_of(1)),
            std::round(launched.line_of(0)["latency_us"].number() * 10) / 10};
}

mpi::Launch launch_with(const Context& context, Strings environment) {
    const Duration time = context.settings[wait];
    return {.task = {"wait", fmt::format("{}us", time.count())},
            .environment = std::move(environment),
            .timeout = time + 30s};
}

std::string benefit_and_cost(const Waiting& cured, const Waiting& usual) {
    // Two spinners on one CPU pass a message only once in each time slice.
    const bool crowded = usual.latency_us > 1000;
    return fmt::format(
        "With this a waiting rank takes {:.0f}% of a CPU, and a message {} us instead of {} us{}.",
        cured.demand * 100, cured.latency_us, usual.latency_us,
        crowded ? " (on this busy node; with a core each, spinning ranks are the faster)" : "");
}

/// The cures that worked, and then a word on the others.
std::vector<Remedy> tried_cures(const Context& context, const mpi::Launcher& launcher,
                                Family family, const Waiting& usual, Verdict& verdict) {
    std::vector<Remedy> remedies;
    Strings useless;
    bool all_told = true;
    for (const Cure& cure : cures) {
        if (cure.family != family) continue;
        const Strings settings = shell_split(cure.settings);
        const mpi::Launched launched = launcher.run(launch_with(context, settings));
        try {
            const Waiting waiting = waiting_in(launched);
            verdict.note(fmt::format("{}: {:.0f}% of a CPU, {} us a message", cure.settings,
                                     waiting.demand * 100, waiting.latency_us));
            if (waiting.demand < cured_demand) {
                remedies.emplace_back(Who::user, benefit_and_cost(waiting, usual),
                                      mpi::export_command(settings));
                remedies.back().verified = true;
                continue;
            }
        } catch (const Unreadable& error) {
            verdict.note(fmt::format("{}: {}", cure.settings, error.what()));
            all_told = all_told && launched.refused;
        }
        useless.emplace_back(cut(settings.back(), '=').first);
    }
    if (!remedies.empty()) return remedies;
    if (!all_told) {
        return {{Who::user, "Not every known setting could be tried; -v says why."}};
    }
    if (useless.empty()) return {{Who::user, "No setting is known that stops it in this MPI."}};
    return {{Who::user, fmt::format("No known setting stops it in this MPI. Tried in vain: {}.",
                                    join(useless, ", "))}};
}

void run(const Context& context, Verdict& verdict) {
    const mpi::Launcher launcher{context};
    const mpi::Launched launched = launcher.run(launch_with(context, {}));
    const Waiting usual = waiting_in(launched);
    const std::string label = launched.label();
    const std::string share = fmt::format("{:.0f}% of a CPU", usual.demand * 100);
    verdict.fact("mpi", label);
    verdict.metric("cpu_demand", usual.demand);
    verdict.metric("latency_us", usual.latency_us);
    verdict.summary(fmt::format("a waiting rank of {} wants {}", label, share));
    if (usual.demand < spinning_demand) return;

    Remedies remedies{
        Who::user,
        "On cores of their own, spinning ranks are normal, and the fastest. It matters for a "
        "server that waits for its user, on a shared node, and with more ranks than cores. There, "
        "a program can wait by MPI_Iprobe and a short sleep."};
    if (context.settings[try_cures]) {
        const auto tried = tried_cures(context, launcher, launched.family(), usual, verdict);
        remedies.list.insert(remedies.list.begin(), tried.begin(), tried.end());
    }
    verdict.warn({
        .code = spins,
        .observed = fmt::format("a rank of {} wants {} while it waits in MPI_Recv", label, share),
        .expected = fmt::format("under {:.0f}%", spinning_demand * 100),
        .source = launched.command,
        .remedies = std::move(remedies),
    });
}

void validate(const Settings& settings) {
    if (settings[wait] < 50ms) throw BadInput{"a wait under 50ms is too short to measure"};
}

constexpr Manual manual{
    .symptoms = R"(
Every rank shows 100% in top, even while the program waits for input or for one slow rank. A
parallel server burns its cores when idle, and with more ranks than cores a job crawls.)",
    .cause = R"(
Most MPIs wait for a message by polling, because waking a sleeping process takes tens of
microseconds. On dedicated cores that is normal and costs only power. It matters for interactive
servers, on shared nodes, and when ranks and their threads outnumber the cores.)",
    .reads = R"(
It starts two ranks through the launcher (--mpirun, or else mpirun on PATH). The ranks are this
program, which loads the node's MPI library, so no compiler is needed. One keeps the other waiting
in MPI_Recv.

The metric 'cpu_demand' is the share of that wait for which the rank ran or was ready to run, from
0 to 1; from 0.8 it spins. Unlike CPU time, this holds on a loaded node.

Then each setting that is recommended for this family is tried in a launch of its own. Only one
that brings the demand under 0.5 is offered, with the time that a small message then takes.)",
    .cures = R"(
Use a setting that the report marks as tried. Advice from elsewhere is often wrong: Open MPI's
mpi_yield_when_idle alone only moves the spinning into the kernel, and I_MPI_WAIT_MODE=enable makes
a current Intel MPI abort. The settings that work cost some tens of microseconds a message, so
leave them off for jobs that have their cores to themselves.

Open MPI 4 and MPICH 4 have no such setting. There, start no more ranks than cores, or let the
program poll with MPI_Iprobe or MPI_Test and sleep in between.)",
};

}  // namespace

extern constexpr Check check{
    .id = "mpi.busy-wait",
    .summary = "A rank that waits for a message leaves its CPU to others",
    .scope = Scope::process,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .preflight = for_mpi_jobs,
    .timeout = 90s,
};

}  // namespace cluster_check::mpi_busy_wait
