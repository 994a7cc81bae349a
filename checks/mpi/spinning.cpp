#include <cmath>

#include "checks/check.h"
#include "checks/mpi/samples.h"

namespace cluster_check::mpi_spinning {
namespace {

constexpr Param<Commas<Count>> pids{"pid", "", "The ranks to look at, instead of all of yours."};
constexpr Param<Time> duration{"duration", "300ms", "How long to sample."};
constexpr Param<Percent> max_share{"max_share", "80%",
                                   "The share of a rank's time inside MPI that warns."};
constexpr ParamInfo params[] = {pids, duration, max_share};

constexpr Code inside_mpi{"inside-mpi", "a running rank spends its time inside MPI"};
constexpr Code codes[] = {inside_mpi};

constexpr double enough_samples = 20;

/// The share of its running time that a rank spends inside MPI; nothing if it sleeps.
std::optional<double> share_of(const Json& rank) {
    if (!rank["error"].is_null()) {
        const int error = static_cast<int>(rank["error"].integer());
        if (error == ESRCH) throw Skip{"it has ended"};
        if (rank["name"] == "") throw Unreadable{"there is no such process"};
        throw Unreadable{fmt::format("{}: {}; perf.events says what may be sampled here",
                                     rank["step"].text(), error_text(error))};
    }
    const double mpi = rank["mpi"].number();
    const double program = rank["program"].number();
    const double all = mpi + program + rank["system"].number();
    if (all < enough_samples) {
        if (!rank["runnable"].flag()) return std::nullopt;
        throw Unreadable{"it is ready to run, but spent too little time in user mode to sample"};
    }
    // A spinner calls the C library to yield and to read the clock, so that time is shared out in
    // proportion. If nearly all is there, the program is more likely copying memory.
    return mpi < all / 10 ? mpi / all : mpi / (mpi + program);
}

void run(const Context& context, Verdict& verdict) {
    Strings arguments{std::to_string(context.settings[duration].count())};
    for (const auto pid : context.settings.all(pids)) arguments.push_back(std::to_string(pid));
    const Json ranks = context.node.probe(mpi::sample_ranks_probe, arguments).require("sampling");
    if (ranks.items().empty()) {
        throw Skip{context.settings.given(pids) ? "no MPI library is loaded in that process"
                                                : "none of your processes is an MPI rank"};
    }

    std::uint64_t inside = 0;
    double most = 0;
    for (const Json& rank : ranks.items()) {
        const std::string pid = rank["pid"].dump();
        verdict.about(pid, [&] {
            const auto share = share_of(rank);
            const std::string who = fmt::format("{} (process {})", rank["name"].text(), pid);
            if (!share) return verdict.note(who + " sleeps");
            most = std::max(most, *share);
            const std::string seen =
                fmt::format("{} spends {:.0f}% of its time inside MPI", who, *share * 100);
            if (*share < context.settings[max_share]) return verdict.note(seen);
            ++inside;
            verdict.warn({
                .code = inside_mpi,
                .subject = pid,
                .observed = seen,
                .expected = fmt::format("under {:.0f}%{}", context.settings[max_share] * 100,
                                        context.settings.cite(max_share)),
                .source = "samples of its main thread",
                .remedies = {Remedy{
                                 Who::user,
                                 "It waits for another rank, or communicates hard. If that "
                                 "lasts, look for a slow rank or a deadlock; this shows the call.",
                                 fmt::format("gdb -batch -ex bt -p {}", pid)},
                             Remedy{Who::user,
                                    "If it is meant to idle, find a setting that lets it sleep.",
                                    "cluster-check mpi.busy-wait"}},
            });
        });
    }
    verdict.metric("ranks", ranks.items().size());
    verdict.metric("ranks_inside", inside);
    verdict.metric("mpi_share", std::round(most * 100) / 100);
    verdict.summary(fmt::format("{} of {} busy inside MPI", inside,
                                plural(ranks.items().size(), "running rank")));
}

void validate(const Settings& settings) {
    if (settings[duration] < 100ms) throw BadInput{"a duration under 100ms gives too few samples"};
    for (const auto pid : settings.all(pids)) {
        if (pid == 0 || pid > INT32_MAX) throw BadInput{fmt::format("{} is not a process id", pid)};
    }
}

constexpr Manual manual{
    .symptoms = R"(
A job shows 100% on every core and makes no progress, or an idle parallel server slows down
everything else on its node.)",
    .cause = R"(
A rank that waits for a message polls for it, so to top and to the scheduler it looks just like one
that computes. A deadlock, one slow rank and a server with nothing to do all look like hard work.)",
    .reads = R"(
It finds your processes that have an MPI library loaded, or takes those in pid, and samples where
their main threads run, without stopping them. That needs no privilege for your own processes, as
long as kernel.perf_event_paranoid is at most 2.

The metric 'mpi_share' is the largest share of samples in MPI and the network libraries under it.
A rank that communicates hard looks the same as one that waits, and the sample is brief: look again,
or for longer, before you end a job. A statically linked MPI is not seen.)",
    .cures = R"(
If all ranks but one are inside MPI, that one holds up the rest. If all are, and stay there, the job
is deadlocked; a debugger's backtrace shows the calls. For a program that idles by design,
mpi.busy-wait finds the settings that let this MPI sleep.)",
};

}  // namespace

extern constexpr Check check{
    .id = "mpi.spinning",
    .summary = "Running ranks spend their time in the program, not inside MPI",
    .scope = Scope::process,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .preflight = for_mpi_jobs,
    .timeout = 30s,
};

}  // namespace cluster_check::mpi_spinning
