#include "preflight/objections.h"

#include <set>

#include "checks/job_variable.h"
#include "checks/mpi/hostfile_source.h"
#include "node/caller.h"
#include "node/commands.h"
#include "node/machine.h"
#include "preflight/tool.h"

namespace cluster_check {
namespace {

constexpr Code no_profiler{"no-profiler", "the profiler is not there"};
constexpr Code foreign_option{"foreign-option", "the launcher does not know an option"};
constexpr Code too_few_slots{"too-few-slots", "Open MPI will refuse to start so many ranks"};
constexpr Code shared_output{"shared-output", "the ranks would overwrite each other's profile"};

/// The options that are most often carried from one MPI to the other, with the other's spelling.
struct Translation {
    mpi::Family refused_by;
    std::string_view names;
    std::string_view instead;  ///< Empty if none is needed.
};

/// As Open MPI 4.1 and MPICH 4.0 behave; the system tests hold them to it.
constexpr Translation translations[] = {
    {mpi::Family::open_mpi, "ppn perhost", "-N COUNT"},
    {mpi::Family::open_mpi, "env genv", "-x NAME=VALUE"},
    {mpi::Family::open_mpi, "f", "--hostfile FILE"},
    {mpi::Family::open_mpi, "hosts", "--host NAME:COUNT,..."},
    {mpi::Family::open_mpi, "l prepend-rank", "--tag-output"},
    {mpi::Family::open_mpi, "envall genvall", "-x NAME for each variable"},
    {mpi::Family::mpich, "npernode perhost", "-ppn COUNT"},
    {mpi::Family::mpich, "x", "-genv NAME VALUE"},
    {mpi::Family::mpich, "tag-output", "-prepend-rank"},
    {mpi::Family::mpich, "allow-run-as-root mca oversubscribe report-bindings use-hwthread-cpus",
     ""},
};

class Objector {
public:
    Objector(const Node& node, const Reading& reading) : node_{node}, reading_{reading} {}

    std::vector<Finding> find(std::optional<std::uint64_t> slots, bool alone) && {
        judge_profiler();
        judge_output();
        // --mpirun may name another launcher than the one whose options were read.
        const Strings& named = reading_.job.launcher;
        const auto launcher = named.empty() || base_name(named[0]) != reading_.launch.name
                                  ? std::nullopt
                                  : mpi::find_launcher(node_, reading_.job);
        if (launcher && !launcher->mpd) judge_options(launcher->family);
        if (launcher && launcher->family == mpi::Family::open_mpi && (slots || alone)) {
            judge_slots(slots);
        }
        return std::move(result_.findings);
    }

private:
    [[nodiscard]] std::optional<std::string> variable(const std::string& name) const {
        return job_variable(node_, reading_.job, name);
    }

    void judge_profiler() {
        const std::string& name = reading_.profiler;
        const bool other_path = variable("PATH") != find_variable(node_, "PATH");
        if (!name.empty() && !other_path && !find_program(node_, name)) {
            verdict_.warn({no_profiler, name,
                           contains(name, "/") ? "no such program" : "not on PATH", "a program",
                           "PATH",
                           Remedy{Who::user, "Load its module, here and in the job script."}});
        }
    }

    void judge_output() {
        const Job& job = reading_.job;
        if (job.profiling.tool != Profiler::perf_record || !job.profiling.per_rank ||
            reading_.output.empty() || reading_.output.starts_with("/dev/") || job.ranks <= 1) {
            return;
        }
        verdict_.warn({shared_output, "",
                       fmt::format("{} recorders write {}", *job.ranks, reading_.output),
                       "a file for each recorder", reading_.profiler,
                       Remedy{Who::user,
                              "On one node, put perf record before the launcher. Otherwise start "
                              "each rank through a script that runs: exec perf record -o "
                              "\"perf.$(hostname).$$\" \"$@\""}});
    }

    void judge_options(mpi::Family family) {
        const Launch& launch = reading_.launch;
        for (const auto& name : std::set(launch.options.begin(), launch.options.end())) {
            for (const auto& [refused_by, names, instead] : translations) {
                if (refused_by != family || !among(names, name)) continue;
                verdict_.warn(
                    {foreign_option, "-" + name,
                     fmt::format("{} is {}'s, and will refuse it", launch.name, name_of(family)),
                     "options of the MPI that is loaded", launch.name,
                     Remedy{Who::user,
                            (instead.empty() ? "Leave it out" : fmt::format("Write {}", instead)) +
                                ", or load the MPI that the command was written for."}});
            }
        }
    }

    [[nodiscard]] bool was_given(std::string_view names) const {
        const Strings& options = reading_.launch.options;
        return std::any_of(options.begin(), options.end(),
                           [&](auto& name) { return among(names, name); });
    }

    /// Open MPI gives a node a slot for each core, whatever its caller's affinity.
    [[nodiscard]] std::uint64_t own_slots() const {
        if (was_given("use-hwthread-cpus") || contains(reading_.launch.mapping, "hwt")) {
            return online_cpus(node_).size();
        }
        std::set<std::string> cores;
        for (const auto cpu : online_cpus(node_)) {
            const auto path =
                fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu);
            cores.insert(peek_text(node_, path).value_or(path));
        }
        return cores.size();
    }

    void judge_slots(std::optional<std::uint64_t> listed) {
        const Job& job = reading_.job;
        const std::uint64_t ranks = job.total_ranks.value_or(reading_.launch.per_node.value_or(0));
        if (ranks <= 1 || mpi_hostfile::may_oversubscribe(node_, job) ||
            was_given("app rankfile rf") || variable("OMPI_MCA_orte_set_default_slots") ||
            variable("OMPI_MCA_orte_default_hostfile")) {
            return;
        }
        const std::uint64_t slots = listed ? *listed : own_slots();
        if (ranks <= slots) return;
        verdict_.warn(
            {too_few_slots, "",
             plural(slots, "slot") + (listed ? " in --host" : " here, outside any batch job"),
             fmt::format("{}, one for each rank", ranks), reading_.launch.name,
             Remedies{Remedy{Who::user, listed ? "Give each host its count, as in --host cn1:4."
                                               : "Run it in a batch job, or give --hostfile."},
                      Remedy{Who::user, "To let ranks share cores, add --oversubscribe."}}});
    }

    const Node& node_;
    const Reading& reading_;
    Result result_{.scope = Scope::process};
    Verdict verdict_{result_};
};

}  // namespace

std::vector<Finding> find_objections(const Node& node, const Reading& reading,
                                     std::optional<std::uint64_t> slots, bool alone) {
    if (node.captured()) return {};
    return Objector{node, reading}.find(slots, alone);
}

}  // namespace cluster_check
