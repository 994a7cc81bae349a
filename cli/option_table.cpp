// Every option, once. Parsing, --help, the man page and the completions all read this table.
#include "cli/options.h"

namespace cluster_check {
namespace {

std::uint64_t parse_job_size(std::string_view text) {
    const std::uint64_t count = parse_count(text);
    if (count == 0 || count > 1'000'000'000) throw BadInput{"must be from 1 to 1000000000"};
    return count;
}

std::string_view one_of(std::string_view kind, std::string_view text,
                        std::initializer_list<std::string_view> names) {
    return names.begin()[choose(kind, text, names)];
}

std::optional<bool> parse_color(std::string_view text) {
    const std::string_view when = one_of("value", text, {"auto", "always", "never"});
    if (when == "auto") return std::nullopt;
    return when == "always";
}

constexpr std::string_view what = "What to run";
constexpr std::string_view job = "The planned job";
constexpr std::string_view many = "Many nodes";
constexpr std::string_view hooks = "Hooks";
constexpr std::string_view where = "What to look at";
constexpr std::string_view output = "Output";

using Value = const std::string&;

// clang-format off
constexpr Option options[] = {
    {what, 0, "profile", "NAME",
     "default (every passive check), prolog (the cheapest), full (active ones too), or one from the config",
     [](Options& o, Value v) { o.request.selection.profile = v; }},
    {what, 0, "with", "CHECK", "Run as well; repeatable",
     [](Options& o, Value v) { o.request.selection.with.push_back(v); }},
    {what, 0, "skip", "CHECK", "Leave out; repeatable",
     [](Options& o, Value v) { o.request.selection.skip.push_back(v); }},
    {what, 0, "scope", "WHICH", "Only the checks that judge the node, or only those that judge the calling process",
     [](Options& o, Value v) { o.request.selection.scope = parse_scope(v); }},
    {what, 0, "config", "FILE",
     "Instead of $CLUSTER_CHECK_CONFIG, or else /etc/cluster-check and ~/.config/cluster-check",
     [](Options& o, Value v) { o.request.site.config = v; }},
    {what, 0, "set", "ID.PARAM=VALUE", "One parameter, over the config; repeatable",
     [](Options& o, Value v) { o.request.selection.overrides.push_back(v); }},
    {what, 0, "timeout", "DUR", "For each check, such as 500ms; 5s unless the check needs more",
     [](Options& o, Value v) { o.request.selection.timeout = parse_wait(v); }},
    {what, 0, "deadline", "DUR", "For the whole run",
     [](Options& o, Value v) { o.request.deadline = parse_wait(v); }},
    {what, 0, "plugin-dir", "DIR", "Instead of /etc/cluster-check/plugins.d",
     [](Options& o, Value v) { o.request.site.plugin_dir = v; }},
    {what, 0, "state-dir", "DIR", "Instead of /run/cluster-check, or /tmp/cluster-check-UID",
     [](Options& o, Value v) { o.request.site.state_dir = v; }},
    {what, 0, "repair", "", "Allow the config's repair commands; nothing else changes the node",
     [](Options& o, Value) { o.request.repair = true; }},

    {job, 0, "ranks", "N", "Ranks on this node",
     [](Options& o, Value v) { o.request.job.ranks = parse_job_size(v); }},
    {job, 0, "threads", "N", "Threads of each rank",
     [](Options& o, Value v) { o.request.job.threads = parse_job_size(v); }},
    {job, 0, "events", "N", "Events that the profiler counts at once",
     [](Options& o, Value v) { o.request.job.profiling.events = parse_job_size(v); }},
    {job, 0, "profiler", "NAME",
     "perf-record, perf-stat, vtune, papi, likwid or nsight; what would stop it becomes a failure",
     [](Options& o, Value v) { o.request.job.profiling.tool = parse_profiler(v); }},
    {job, 0, "mpirun", "'CMD ARGS'", "The MPI launcher, instead of the one on PATH",
     [](Options& o, Value v) { o.request.job.launcher = Argv::parse_all({.values = {v}}); }},
    {job, 0, "hostfile", "FILE", "The launcher's list of hosts",
     [](Options& o, Value v) { o.request.job.hostfile = v; }},
    {job, 0, "exec", "", "For preflight: raise the soft limits that the job needs, and run it unless a failure remains",
     [](Options& o, Value) { o.exec = true; }, "preflight"},
    {job, 0, "all-nodes", "", "For preflight, inside a batch job: judge every node of the job",
     [](Options& o, Value) { o.fleet.all_nodes = true; }, "preflight"},

    {many, 'w', "nodes", "NODESET", "Which nodes, such as cn[001-512] or @rack1; for report, those expected",
     [](Options& o, Value v) { o.fleet.nodes.push_back(v); }, "fleet report"},
    {many, 'x', "exclude", "NODESET", "Leave these out",
     [](Options& o, Value v) { o.fleet.exclude.push_back(v); }, "fleet report"},
    {many, 0, "nodes-file", "FILE", "Read the nodes from a file",
     [](Options& o, Value v) {
         if (!std::exchange(o.fleet.nodes_file, v).empty()) throw BadInput{"takes one file; join them with cat"};
     }, "fleet report"},
    {many, 0, "via", "NAME", "clush, pdsh or srun; by default the first that fits",
     [](Options& o, Value v) { o.fleet.via = one_of("launcher", v, {"clush", "pdsh", "srun"}); }, "fleet preflight"},
    {many, 0, "node-timeout", "DUR", "How long to wait for one node",
     [](Options& o, Value v) { o.fleet.node_timeout = parse_wait(v); }, "fleet preflight"},
    {many, 0, "copy", "", "Ship this program and the config, run, and remove them",
     [](Options& o, Value) { o.fleet.copy = true; }, "fleet preflight"},
    {many, 0, "remote", "PATH", "This program's path on the nodes; by default the same as here",
     [](Options& o, Value v) { o.fleet.remote = v; }, "fleet preflight"},
    {many, 0, "save", "FILE", "Keep each node's JSON line, for report and diff",
     [](Options& o, Value v) { o.fleet.save = v; }, "fleet preflight"},
    {many, 0, "print", "WHICH", "Only the node set that is failed, healthy or unanswered",
     [](Options& o, Value v) { o.fleet.print = one_of("set", v, {"failed", "healthy", "unanswered"}); },
     "fleet report"},

    {hooks, 0, "dry-run", "", "Print what a hook would do, and do nothing",
     [](Options& o, Value) { o.dry_run = true; }, "hook"},
    {hooks, 0, "periodic", "", "For pbs and flux: run from a timer, not before a job, and resume a cured node",
     [](Options& o, Value) { o.periodic = true; }, "hook"},

    {where, 0, "sysroot", "DIR", "Judge a captured /sys and /proc, and nothing of this machine",
     [](Options& o, Value v) { o.request.site.sysroot = v; }},
    {where, 0, "replay", "FILE", "Judge a snapshot, likewise",
     [](Options& o, Value v) { o.request.site.replay = v; }},
    {where, 0, "host", "NAME", "The name for the report, and for 'hosts' in the config",
     [](Options& o, Value v) { o.request.site.host = v; }},

    {output, 0, "format", "NAME", "text, json, junit, nagios, prometheus or html",
     [](Options& o, Value v) { o.format = &find_format(v); }},
    {output, 'o', "output", "FILE", "Written whole or not at all",
     [](Options& o, Value v) { o.output = v; }},
    {output, 0, "strict", "", "A warning gives exit status 1",
     [](Options& o, Value) { o.strict = true; }},
    {output, 'v', "verbose", "", "Every check, with its notes, facts and metrics",
     [](Options& o, Value) { o.detail = Style::Detail::verbose; }},
    {output, 'q', "quiet", "", "Only problems; nothing if there are none",
     [](Options& o, Value) { o.detail = Style::Detail::quiet; }},
    {output, 0, "color", "WHEN", "auto, always or never; auto honours NO_COLOR",
     [](Options& o, Value v) { o.color = parse_color(v); }},
    {output, 'h', "help", "", "This help",
     [](Options& o, Value) { o.help = true; }},
    {output, 'V', "version", "", "The version",
     [](Options& o, Value) { o.version = true; }},
};
// clang-format on

}  // namespace

std::span<const Option> option_table() { return options; }

}  // namespace cluster_check
