#include <cmath>

#include "checks/mpi/ranks.h"
#include "checks/mpi/timings.h"

namespace cluster_check::mpi_scaling {
namespace {

using mpi::Family;
using mpi::Timing;

constexpr Param<Text> table{"timings", "", "A table of ranks and seconds, instead of launching."};
constexpr Param<Count> at_ranks{"at_ranks", "",
                                "The size to predict for. By default the job's, or else 1024."};
constexpr Param<Count> max_ranks{"max_ranks", "",
                                 "The largest launch. By default as many as there is room for."};
constexpr Param<Time> max_time{"max_time", "", "Fail if the predicted launch takes longer."};
constexpr ParamInfo params[] = {table, at_ranks, max_ranks, max_time, mpi::library_param};

constexpr Code superlinear{"superlinear", "launch time grows much faster than the job"};
constexpr Code too_slow{"too-slow", "the launch would take too long"};
constexpr Code codes[] = {superlinear, too_slow};

constexpr double steep = 1.5;
constexpr double least_growth = 3;           ///< With less, the exponent is fitted to noise.
constexpr std::uint64_t telling_ranks = 64;  ///< Below this, the fixed cost hides a square law.
constexpr std::uint64_t largest_table = MiB;

Reply read_table(const ProbeCall& call) {
    const std::string& path = call.args[0];
    const bool huge = call.node.stat(path).size > largest_table;
    const Answer answer = huge ? Answer{} : call.node.read(path);
    if (huge || answer.text.size() > largest_table) {
        throw BadInput{
            fmt::format("{} is above the limit of {}", path, format_bytes(largest_table))};
    }
    if (answer.error != 0) throw BadInput{fmt::format("{}: {}", path, error_text(answer.error))};
    Json rows = Json::array();
    for (const auto& [ranks, seconds] : mpi::parse_timings(answer.text, path)) {
        rows.push(Json::array({ranks, seconds}));
    }
    return {rows};
}

constexpr Probe table_probe{"mpi.timings", Probe::Runs::isolated, read_table, true};

std::vector<Timing> timings_in(const Node& node, const std::string& path) {
    if (node.captured() && !exists(node, path)) throw Skip{path + " is not in this tree"};
    const Json rows = node.probe(table_probe, {path}).require("timings");
    std::vector<Timing> timings;
    for (const Json& row : rows.items()) {
        timings.push_back({row.items().at(0).count(), row.items().at(1).number()});
    }
    return timings;
}

std::vector<Timing> measure(const Context& context, Verdict& verdict) {
    const mpi::Launcher launcher{context};
    const std::uint64_t most = std::max<std::uint64_t>(
        context.settings.find(max_ranks).value_or(launcher.ranks_given().value_or(launcher.room())),
        2);
    const auto launch = [&](std::uint64_t ranks) {
        const auto launched = launcher.run({.ranks = ranks, .task = {"start"}, .spread = true});
        launched.require_world(ranks);
        return Timing{ranks, to_seconds(launched.took)};
    };
    launch(2);  // The first launch also pays for reading MPI from disk.
    std::vector<Timing> timings;
    for (std::uint64_t ranks = 1; timings.empty() || timings.back().ranks < most; ranks *= 2) {
        try {
            timings.push_back(launch(std::min(ranks, most)));
        } catch (const Unreadable& error) {
            // The smaller launches may already show why this one never ended.
            verdict.unknown(plural(std::min(ranks, most), "rank"), error.what());
            break;
        }
    }
    return timings;
}

Remedies cures_for(const Context& context) {
    const auto launcher = mpi::find_launcher(context.node, context.job);
    const auto name = launcher ? base_name(launcher->real) : "";
    const Remedy phases{Who::user, "See whether the launcher or MPI_Init takes the time.",
                        "cluster-check mpi.launch"};
    const auto with = [&](Who who, const char* text, const char* command = "") {
        return Remedies{Remedy{who, text, command}, phases};
    };
    if (launcher && launcher->mpd) {
        return with(Who::user,
                    "This launcher passes every rank's address round a ring of mpd "
                    "daemons. Use mpiexec.hydra, or MVAPICH2's mpirun_rsh, instead.");
    }
    if (name == "srun") {
        return with(Who::user,
                    "Start ranks through PMIx (srun --mpi=pmix) or PMI-2, not the "
                    "first PMI. This shows what Slurm offers here.",
                    "srun --mpi=list");
    }
    switch (launcher ? launcher->family : Family::unknown) {
        case Family::open_mpi:
            return with(Who::user,
                        "Let ranks fetch each other's addresses only when they need "
                        "them, and launch inside the batch job rather than over ssh.",
                        "export OMPI_MCA_pmix_base_async_modex=1");
        case Family::intel:
            return with(Who::user,
                        "Let Hydra start its proxies as a tree, or through the scheduler "
                        "(I_MPI_HYDRA_BOOTSTRAP).",
                        "export I_MPI_HYDRA_BRANCH_COUNT=16");
        case Family::mpich:
        case Family::mvapich:
            return with(Who::user,
                        "Let Hydra start its proxies through the scheduler rather than "
                        "over ssh (-launcher slurm, sge, lsf or pbs), or use srun.");
        case Family::unknown: break;
    }
    return with(Who::user,
                "Use a launcher that starts ranks as a tree, such as mpiexec.hydra, "
                "mpirun_rsh or srun, instead of a ring of mpd daemons or a loop of ssh.");
}

std::string time_text(double seconds) {
    return format_duration(Duration{std::llround(std::min(seconds, 1e12) * 1e6)});
}

/// Where there was little growth to fit, its exponent must not be carried beyond the data.
double at_most_linear(const mpi::Curve& curve, std::uint64_t measured, std::uint64_t size) {
    if (size <= measured) return curve.at(size);
    const double factor = static_cast<double>(size) / static_cast<double>(measured);
    return std::min(curve.at(size), curve.base + (curve.at(measured) - curve.base) * factor);
}

void judge(const Context& context, const std::vector<Timing>& timings, Verdict& verdict) {
    const Timing& largest = timings.back();
    const std::string small = fmt::format(
        "launches of up to {} ({}) are too small to tell; that takes three sizes, "
        "the largest of {} ranks or more",
        plural(largest.ranks, "rank"), time_text(largest.seconds), telling_ranks);
    if (timings.size() < 3) throw Skip{small};
    const mpi::Curve curve = mpi::fit_curve(timings);
    const bool grows = largest.seconds >= least_growth * timings.front().seconds;
    const bool bad = grows && curve.exponent >= steep;
    if (!bad && largest.ranks < telling_ranks) throw Skip{small};

    const Job& job = context.job;
    const std::uint64_t size = context.settings.find(at_ranks).value_or(
        job.total_ranks.value_or(job.ranks.value_or(std::max<std::uint64_t>(1024, largest.ranks))));
    const double predicted = grows ? curve.at(size) : at_most_linear(curve, largest.ranks, size);
    const std::string forecast =
        fmt::format("about {} at {}", time_text(predicted), plural(size, "rank"));
    const std::string formula =
        fmt::format("{:.2f} s + {:.2g} s x ranks^{:.2f}", curve.base, curve.scale, curve.exponent);
    verdict.metric("exponent", curve.exponent);
    verdict.metric("at_ranks", size);
    verdict.metric("predicted_s", std::round(predicted * 100) / 100);
    verdict.summary("a launch takes " + forecast);
    verdict.note(fmt::format("{} fits {} sizes within {:.0f}%", formula, timings.size(),
                             curve.worst_error * 100));
    if (!grows) verdict.note("the times grow too little for the exponent to mean much");

    const std::string source = context.settings.find(table).value_or("launches here");
    if (const auto limit = context.settings.find(max_time);
        limit && predicted > to_seconds(*limit)) {
        verdict.fail({
            .code = too_slow,
            .observed = fmt::format("{}  ({})", forecast, formula),
            .expected = fmt::format("at most {}{}", format_duration(*limit),
                                    context.settings.cite(max_time)),
            .source = source,
            .remedies = cures_for(context),
        });
    } else if (bad) {
        verdict.warn({
            .code = superlinear,
            .observed = fmt::format("{}, so {}", formula, forecast),
            .expected = fmt::format("an exponent under {}", steep),
            .source = source,
            .remedies = cures_for(context),
        });
    }
}

void run(const Context& context, Verdict& verdict) {
    const auto path = context.settings.find(table);
    const auto timings = path ? timings_in(context.node, *path) : measure(context, verdict);
    if (timings.empty()) return;
    Strings seen;
    for (const auto& [ranks, seconds] : timings) {
        seen.push_back(fmt::format("{} in {}", ranks, time_text(seconds)));
    }
    verdict.note("ranks: " + join_some(seen, 16));
    judge(context, timings, verdict);
}

void validate(const Settings& settings) {
    if (settings.find(at_ranks) == 0U) throw BadInput{"at_ranks must be at least 1"};
    const std::uint64_t most = settings.find(max_ranks).value_or(2);
    if (most < 2 || most > 1'000'000) throw BadInput{"max_ranks must be from 2 to 1000000"};
    if (settings.given(table) && settings.given(max_ranks)) {
        throw BadInput{"give timings or max_ranks, not both"};
    }
}

constexpr Manual manual{
    .symptoms = R"(
Small jobs start at once, but a job of some hundred ranks sits for minutes before its first line of
output, and twice the ranks take four times as long.)",
    .cause = R"(
At the start every rank learns every other's address. If that goes through one process or round a
ring of daemons, as with mpd, the work grows with the square of the ranks.)",
    .reads = R"(
It times launches of 1, 2, 4, ... ranks that only initialise MPI, up to the CPUs here or, in a batch
job or with --hostfile, the job's size. Or it reads times that you measured:

    cluster-check mpi.scaling --set mpi.scaling.timings=launches.csv

The table has a column of ranks and one of seconds, or a row of each, separated by commas,
semicolons, tabs, bars or blanks. With more columns, a header must name those two. Times may carry a
unit or be written 3:22.4. Of repeated sizes the median counts.

It fits seconds = a + b x ranks^p by relative error, and warns if the metric 'exponent' (p) is 1.5
or more and the largest launch takes at least three times the smallest. 'predicted_s' is the time at
at_ranks. Launches under 64 ranks that show no such growth are too small to tell, and are a skip.)",
    .cures = R"(
Replace mpd by mpiexec.hydra or mpirun_rsh. Under Slurm use srun --mpi=pmix. Let the launcher start
its daemons through the scheduler instead of ssh. The report names the cure for the launcher in use;
for a table from another machine, name that with --mpirun.)",
};

}  // namespace

extern constexpr Check check{
    .id = "mpi.scaling",
    .summary = "Launch time grows no faster than the number of ranks",
    .scope = Scope::process,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .preflight = for_mpi_jobs,
    .timeout = 300s,
};

}  // namespace cluster_check::mpi_scaling
