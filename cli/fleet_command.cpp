// cluster-check fleet -w NODESET [CHECK...]
#include <unistd.h>

#include "checks/catalog.h"
#include "cli/fleet_run.h"
#include "cli/progress_line.h"
#include "fleet/canvass.h"
#include "fleet/order.h"
#include "preflight/reading.h"
#include "runner/errand.h"
#include "sys/fd.h"
#include "sys/files.h"
#include "sys/system.h"

namespace cluster_check {
namespace {

constexpr Duration usual_node_timeout = 15s;
/// Linux takes no longer word on a command line than 128 KiB, and a login shell gets it all as one.
constexpr std::size_t longest_order = 120 * KiB;

/// What preflight sizes a job by. srun gives its tasks the step's values, and ssh gives none.
constexpr const char* job_variables[] = {"SLURM_NTASKS",
                                         "SLURM_NPROCS",
                                         "SLURM_TASKS_PER_NODE",
                                         "SLURM_NTASKS_PER_NODE",
                                         "SLURM_NNODES",
                                         "SLURM_JOB_NUM_NODES",
                                         "SLURM_CPUS_PER_TASK",
                                         "PBS_JOBID",
                                         "PBS_NP",
                                         "PBS_NUM_PPN",
                                         "PBS_NUM_NODES",
                                         "PBS_NODEFILE",
                                         "LSB_JOBID",
                                         "LSB_DJOB_NUMPROC",
                                         "LSB_MCPU_HOSTS",
                                         "LSB_DJOB_HOSTFILE",
                                         "JOB_ID",
                                         "NSLOTS",
                                         "NHOSTS",
                                         "PE_HOSTFILE"};

/// The config, read and validated here, and how long it lets a node work.
struct Assignment {
    std::vector<ConfigFile> configs;
    std::optional<Duration> deadline;
    Duration needs{};  ///< Of checks that are active or were given more time.
};

/// Plugins are the nodes' own, so what is said of them cannot be validated here.
Assignment read_assignment(const Options& options) {
    Site site = survey_site({.config = options.request.site.config}, options.request.patience());
    for (const Result& trouble : site.troubles) {
        if (trouble.check == "setup.config") throw BadInput{trouble.summary};
    }
    const Catalog catalog{built_in_checks(), std::nullopt};
    const Config config = parse_config(site.configs, catalog, site.full_host);
    Selection selection = options.request.selection;
    selection.checks = options.operands;
    std::erase_if(selection.overrides, is_plugin_name);
    Duration longest{};
    Duration active{};
    for (const Instance& instance : make_plan(catalog, config, selection)) {
        const Duration timeout = *instance.handling.timeout;
        if (instance.check->cost == Cost::active) active += timeout;
        if (timeout > std::max(usual_timeout, instance.check->timeout)) {
            longest = std::max(longest, timeout);
        }
    }
    return {std::move(site.configs), config.deadline, std::max(longest, active)};
}

fleet::Order order_for(const Options& options, const std::optional<fleet::BatchJob>& job,
                       Duration deadline) {
    fleet::Order order{.folder = std::string{dir_name(sys::absolute_path("."))}};
    Strings& arguments = order.arguments;
    if (options.fleet.all_nodes) arguments.emplace_back("preflight");
    arguments.push_back(fmt::format("--deadline={}ms", std::max<std::int64_t>(deadline / 1ms, 1)));
    for (const auto& [option, value] : options.given) {
        const std::string_view name = option->name;
        if (!option->only_for.empty() || option->group == "Output") continue;
        if (name == "config" || name == "deadline") continue;
        arguments.push_back(fmt::format("--{}{}{}", name, option->value.empty() ? "" : "=", value));
    }
    arguments.emplace_back("--");
    const Strings& rest = options.fleet.all_nodes ? options.command : options.operands;
    arguments.insert(arguments.end(), rest.begin(), rest.end());
    if (!options.fleet.all_nodes) return order;
    for (const char* name : job_variables) {
        const std::string value = sys::own_variable(name);
        order.environment.push_back(value.empty() ? name : fmt::format("{}={}", name, value));
    }
    order.hostfile_variable = job->hostfile_variable;
    if (!job->hostfile_variable.empty()) order.hostfile = job->hostfile;
    return order;
}

/// For preflight, the one that will start the ranks, because they get their limits from it.
fleet::Launcher launcher_for(const Options& options, const fleet::Canvass& canvass,
                             Strings& notes) {
    const Duration patience = options.request.patience();
    const bool preflight = options.fleet.all_nodes;
    if (preflight && options.fleet.via.empty() && !canvass.job->slurm) {
        Job planned = options.request.job;
        if (planned.launcher.empty()) planned = read_command_line(options.command).job;
        if (auto mpirun = fleet::find_mpirun(planned, patience)) return *mpirun;
    }
    auto launcher = fleet::find_launcher(options.fleet.via, canvass.nodes, canvass.job, patience);
    if (preflight && !launcher.lockstep()) {
        notes.push_back(fmt::format(
            "{} was used, so the limits are a login's and may not be a rank's", launcher.name()));
    }
    if (launcher.via != fleet::Via::srun) return launcher;
    for (const auto& word : options.command) {
        if (cut(word, '=').first == "--propagate") launcher.options.push_back(word);
    }
    return launcher;
}

void load_canvass(const Options& options, const Assignment& assignment, fleet::Canvass& canvass) {
    const FleetOptions& given = options.fleet;
    canvass.node_timeout = given.node_timeout.value_or(std::max<Duration>(
        usual_node_timeout, std::chrono::ceil<std::chrono::seconds>(assignment.needs * 3 / 2)));
    // A node stops its checks early, so that a sick one still tells what it has found.
    const Duration share = std::min(canvass.node_timeout, canvass.deadline.value_or(24h)) * 2 / 3;
    fleet::Order order =
        order_for(options, canvass.job, std::min(share, assignment.deadline.value_or(share)));

    if (given.copy) {
        if (!canvass.launcher.passes_input()) {
            throw BadInput{fmt::format("--copy does not work through {}; add --via clush or pdsh",
                                       canvass.launcher.name())};
        }
        if (const int error = sys::read_file("/proc/self/exe", canvass.input, GiB)) {
            throw BadInput{"--copy: cannot read this program: " + error_text(error)};
        }
    } else if (canvass.program = given.remote; canvass.program.empty()) {
        sys::read_link("/proc/self/exe", canvass.program);
    }
    const std::string configs =
        assignment.configs.empty() ? "" : fleet::pack_configs(assignment.configs);
    if (canvass.launcher.passes_input()) {
        canvass.input += configs;
        order.config_bytes = configs.size();
    } else {
        order.configs = configs;
    }
    canvass.command = given.copy ? fleet::copying_command(canvass.input.size(), order)
                                 : fleet::node_command(canvass.program, order);
    if (canvass.command.back().size() > longest_order) {
        throw BadInput{"what the nodes are to be told is longer than the limit of 90 KiB"};
    }
}

/// A run over thousands of nodes should not end in the news that it cannot be kept.
void require_writable(const std::string& path, Duration patience) {
    if (path.empty() || path == "-" || sys::descriptor_named(path)) return;
    const Errand look = [&] {
        if (::access((path + "/").c_str(), F_OK) == 0) throw BadInput{error_text(EISDIR)};
        const std::string folder{dir_name(sys::absolute_path(path))};
        const bool fine = ::access(path.c_str(), W_OK) == 0 ||
                          ::access(folder.empty() ? "/" : folder.c_str(), W_OK) == 0;
        if (!fine) throw BadInput{error_text(errno)};
        return Json{};
    };
    if (const Reply reply = run_errands({&look, 1}, patience).front(); reply.error != 0) {
        throw BadInput{fmt::format("cannot write {}: {}", path, reply.why())};
    }
}

void find_nodes(const Options& options, fleet::Canvass& canvass) {
    const FleetOptions& given = options.fleet;
    const Duration patience = options.request.patience();
    const bool named = !given.nodes.empty() || !given.nodes_file.empty();
    try {
        canvass.job = fleet::find_batch_job(patience);
    } catch (const BadInput&) {
        if (!named) throw;
    }
    if (!canvass.job && !named) {
        throw BadInput{
            given.all_nodes
                ? "--all-nodes is for use inside a job of Slurm, PBS, Grid Engine or LSF"
                : "which nodes? Give -w NODESET or --nodes-file FILE, or run inside a job"};
    }
    canvass.nodes = chosen_nodes(options, canvass.job ? canvass.job->nodes : Strings{});
}

}  // namespace

Strings chosen_nodes(const Options& options, const Strings& usual) {
    const FleetOptions& given = options.fleet;
    // A group's source may be a database.
    const fleet::NodeChoice choice{given.nodes, given.exclude, given.nodes_file,
                                   options.request.patience(),
                                   sys::now() + options.request.deadline.value_or(1min)};
    auto [names, notes] = fleet::choose_nodes(choice, usual);
    for (const auto& note : notes) complain(note);
    return std::move(names);
}

FleetRun run_fleet(const Options& options) {
    const FleetOptions& given = options.fleet;
    const Duration patience = options.request.patience();
    fleet::Canvass canvass{.started = sys::now(), .deadline = options.request.deadline};
    if (given.copy && !given.remote.empty()) throw BadInput{"give --copy or --remote, not both"};
    if (!options.request.site.host.empty())
        throw BadInput{"--host names one node; use -w for many"};
    if (!given.save.empty() && given.save == options.output && given.save != "-" &&
        !sys::descriptor_named(given.save)) {
        throw BadInput{"--save and --output name the same file"};
    }
    find_nodes(options, canvass);
    const Assignment assignment = read_assignment(options);
    for (const auto& path : {given.save, options.output}) require_writable(path, patience);
    Strings notes;
    canvass.launcher = launcher_for(options, canvass, notes);
    load_canvass(options, assignment, canvass);

    FleetRun run;
    fleet::Merger merger{options.format->detailed};
    std::string saved;
    canvass.taken = [&](const std::string& node, std::string_view report, fleet::Timing timing) {
        if (!given.save.empty()) saved += fleet::line_to_save(node, report, timing) + "\n";
    };
    {
        ProgressLine progress{options, canvass.nodes.size()};
        canvass.tick = [&] { progress.show(merger.answered()); };
        run.interrupted = fleet::canvass_nodes(canvass, merger);
    }
    run.fleet = std::move(merger).finish();
    if (!given.save.empty()) {
        saved += fleet::silence_to_save(run.fleet);
        // Hundreds of megabytes take their time.
        const auto trouble =
            deliver(given.save, saved, patience + 1s * (saved.size() / (10 * MiB)));
        run.saved = trouble.empty();
        if (!run.saved) complain(trouble);
    }
    run.fleet.notes.insert(run.fleet.notes.end(), notes.begin(), notes.end());
    return run;
}

int emit_fleet_run(const Options& options, const FleetRun& run) {
    const int status = emit_fleet(options, run.fleet);
    return status == exit_ok && !run.saved ? exit_untold : status;
}

int fleet_command(const Options& options) { return emit_fleet_run(options, run_fleet(options)); }

}  // namespace cluster_check
