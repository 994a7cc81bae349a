#include <unistd.h>

#include "checks/mpi/variables.h"
#include "node/machine.h"

namespace cluster_check::mpi_env {
namespace {

using mpi::Family;

constexpr Code trace_path{"trace-path", "the trace collector cannot use a path"};
constexpr Code oversubscribed{"oversubscribed", "more threads than CPUs"};
constexpr Code codes[] = {removed, bad_value, not_here, trace_path, oversubscribed};

/// The errno that keeps the caller from making files in a folder, or from reading a file.
Reply try_path(const ProbeCall& call) {
    const bool folder = call.args[0] == "folder";
    const std::string path = folder ? call.args[1] + "/." : call.args[1];
    return {::access(path.c_str(), folder ? W_OK | X_OK : R_OK) == 0 ? 0 : errno};
}

constexpr Probe path_probe{"mpi.trace-path", Probe::Runs::isolated, try_path};

/// Intel's Trace Collector and VampirTrace write at the end, so a bad path costs the whole run.
std::optional<Flaw> flaw_of_tracing(const Variable& variable) {
    if (variable.name == "VT_LOGFILE_FORMAT" &&
        !is_one_of(lowercase(variable.value), "ascii stf stfsingle singlestf")) {
        return Flaw{bad_value, "STF, SINGLESTF or ASCII", "Correct it, or take the default."};
    }
    constexpr auto folders = "VT_LOGFILE_PREFIX VT_FLUSH_PREFIX VT_PFORM_GDIR VT_PFORM_LDIR";
    const bool folder = is_one_of(variable.name, folders);
    if (!folder && variable.name != "VT_CONFIG") return std::nullopt;
    const Reply reply =
        variable.context.node.probe(path_probe, {folder ? "folder" : "file", variable.value});
    const int error = static_cast<int>(reply.require(variable.value).integer());
    if (error == 0) return std::nullopt;
    const std::string expected =
        fmt::format("a {} ({})", folder ? "folder that you can write to" : "file that you can read",
                    error_text(error));
    if (folder && error == ENOENT) {
        return Flaw{trace_path, expected, "Create it.",
                    "mkdir -p -- " + shell_quote(variable.value)};
    }
    return Flaw{trace_path, expected, "Name another one, or take the default.", "", folder};
}

struct Group {
    const char* glob;
    Family reader;  ///< The only family that reads them, if there is one.
    std::optional<Flaw> (*flaw_of)(const Variable&);
};

constexpr Group groups[] = {
    {"I_MPI_*", Family::intel, flaw_of_intel},
    {"OMPI_MCA_*", Family::open_mpi, flaw_of_open_mpi},
    {"FI_*", Family::unknown, flaw_of_libfabric},
    {"UCX_*", Family::unknown, flaw_of_ucx},
    {"VT_*", Family::unknown, flaw_of_tracing},
};

void report_flaw(const Variable& variable, const Flaw& flaw, Verdict& verdict) {
    // With no job in sight, or no telling which MPI it uses, the setting may never be read.
    const bool certain = variable.context.job.uses_mpi() && variable.family != Family::unknown;
    verdict.report(flaw.fatal && certain ? Status::fail : Status::warn,
                   {
                       .code = flaw.code,
                       .subject = variable.name,
                       .observed = fmt::format("{}={}", variable.name, variable.value),
                       .expected = flaw.expected,
                       .source = "the environment",
                       .remedies = {Who::user, flaw.advice,
                                    flaw.command.empty() ? "unset " + shell_quote(variable.name)
                                                         : flaw.command},
                   });
}

/// Returns how many variables it looked at.
std::uint64_t judge_group(const Context& context, const Group& group, Verdict& verdict) {
    const Strings names = context.variables(group.glob);
    if (names.empty()) return 0;
    const auto launcher = mpi::find_launcher(context.node, context.job);
    const Family family = launcher ? launcher->family : Family::unknown;
    if (group.reader != Family::unknown && family != Family::unknown && family != group.reader) {
        verdict.note(fmt::format("{} ignores {}", name_of(family), join_some(names, 4)));
        return 0;
    }
    // Intel's module always sets I_MPI_ROOT, which is not worth the search for its version.
    const bool versioned = launcher && family == group.reader && names != Strings{"I_MPI_ROOT"};
    const auto major =
        versioned ? mpi::major_of(mpi::version_of(context.node, *launcher)) : std::nullopt;
    for (const auto& name : names) {
        const Variable variable{context, name, context.variable(name).value_or(""), family, major};
        if (variable.value.empty()) continue;
        verdict.about(name, [&] {
            if (const auto flaw = group.flaw_of(variable)) report_flaw(variable, *flaw, verdict);
        });
    }
    return names.size();
}

/// The threads of each rank, if anything says.
std::optional<std::uint64_t> threads_of(const Context& context, Verdict& verdict) {
    const std::string name = "OMP_NUM_THREADS";
    const std::string value = context.variable(name).value_or("");
    // A list gives the count for each level of nesting.
    const auto count = to_unsigned(trim(cut(value, ',').first));
    if (!value.empty() && count.value_or(0) == 0) {
        report_flaw({context, name, value},
                    {bad_value, "a number above 0",
                     "It is ignored, so each rank starts a thread "
                     "for every CPU. Set a number.",
                     "export OMP_NUM_THREADS=1"},
                    verdict);
    }
    return context.job.threads ? context.job.threads : count;
}

/// Returns the sum in words; nothing if there is none to do.
std::string judge_cpus(const Context& context, Verdict& verdict) {
    const auto given = threads_of(context, verdict);
    if (!given && !context.job.ranks) return {};
    const std::uint64_t ranks = std::max<std::uint64_t>(context.job.ranks.value_or(1), 1);
    const std::uint64_t threads = given.value_or(1);
    const std::uint64_t cpus = usable_cpus(context.node).size();
    const std::string sum = fmt::format("{} x {} on {}", plural(ranks, "rank"),
                                        plural(threads, "thread"), plural(cpus, "usable CPU"));
    if (capped_product(ranks, threads) <= cpus) return sum;
    verdict.warn({
        .code = oversubscribed,
        .observed = sum,
        .expected = "a CPU for each thread, since ranks that wait keep theirs busy",
        .source = "/proc/self/status",
        .remedies = ranks <= cpus
                        ? Remedies{Who::user, "Use fewer threads, or ask for more CPUs.",
                                   fmt::format("export OMP_NUM_THREADS={}", cpus / ranks)}
                        : Remedies{Who::user, "Start fewer ranks here, or ask for more CPUs."},
    });
    return sum;
}

void run(const Context& context, Verdict& verdict) {
    if (context.node.captured()) throw Skip{"needs a live node"};
    std::uint64_t count = 0;
    for (const Group& group : groups) count += judge_group(context, group, verdict);
    Strings seen;
    if (count > 0) seen.push_back(plural(count, "MPI setting"));
    if (auto sum = judge_cpus(context, verdict); !sum.empty()) seen.push_back(std::move(sum));
    if (seen.empty()) throw Skip{"no MPI settings"};
    verdict.summary(join(seen, ", "));
}

constexpr Manual manual{
    .symptoms = R"(
MPI starts by saying that a fabric is unknown or has been removed, that a device is not available,
or that a component was not found. MPI_Init aborts. A traced run ends without a trace. A hybrid job
runs many times slower than it should.)",
    .cause = R"(
Settings outlive their reasons. They are copied from old job scripts and from other clusters, and
stay in .bashrc while the MPI and the hardware change. Intel MPI 2019 dropped all its own fabrics
for libfabric, Open MPI 3 dropped sm, and Open MPI 5 dropped openib.)",
    .reads = R"(
I_MPI_*, OMPI_MCA_*, FI_*, UCX_*, VT_* and OMP_NUM_THREADS, with what the command line passes on
under preflight; the launcher's family and version; /sys/class/net and /sys/class/infiniband.

It knows the settings that choose fabrics, devices, waiting and trace folders, and lets others be.
Those of another family than the launcher's are ignored, as that MPI ignores them. A setting that
would stop the job fails when a job is planned, and otherwise warns.)",
    .cures = R"(
Unset what is reported: a current MPI finds the fastest network by itself. Then look for where it
was set:

    grep -nE 'I_MPI_|OMPI_MCA_|FI_|UCX_' ~/.bashrc ~/.profile)",
};

}  // namespace

extern constexpr Check check{
    .id = "mpi.env",
    .summary = "MPI's environment variables make sense on this node",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = for_mpi_jobs,
};

}  // namespace cluster_check::mpi_env
