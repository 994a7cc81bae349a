#include "checks/mpi/hostfile_misreading.h"
#include "checks/mpi/hostfile_ssh.h"
#include "core/nodeset.h"
#include "node/machine.h"
#include "node/network.h"

namespace cluster_check::mpi_hostfile {
namespace {

constexpr Param<Text> where{"path", "", "The file; else --hostfile, else the scheduler's.",
                            ParamInfo::target};
constexpr Param<Flag> use_ssh{"ssh", "false", "Also log in to each host, without a password."};
constexpr Param<Argv> ssh_command{"ssh_command", "ssh", "The ssh to use, with any options."};
constexpr Param<Time> within{"within", "3s", "How long a name or a connection may take."};
constexpr ParamInfo params[] = {where, use_ssh, ssh_command, within};

constexpr Code missing{"missing", "the host file cannot be read"};
constexpr Code bad_file{"malformed", "the host file is malformed"};
constexpr Code unknown_host{"unknown-name", "hosts in the file do not exist"};
constexpr Code loopback{"loopback", "hosts in the file resolve to loopback"};
constexpr Code too_few{"too-few-slots", "the host file has too few slots"};
constexpr Code codes[] = {missing, bad_file,   unknown_host, loopback,  too_few,
                          misread, ssh_denied, ssh_host_key, ssh_failed};

/// More than any machine has. It keeps a mistyped range from flooding the name service.
constexpr std::size_t most_lookups = 20000;

struct Launcher {
    mpi::Family family = mpi::Family::unknown;
    bool certain = false;  ///< The job names it; it was not merely first on PATH.
};

Launcher launcher_of(const Context& context, const Source& source) {
    const auto part = mpi::find_launcher(context.node, context.job);
    if (!part || part->mpd) return {source.reader};
    const bool reads_it = source.reader == mpi::Family::unknown || source.reader == part->family;
    return reads_it ? Launcher{part->family, !context.job.launcher.empty()}
                    : Launcher{source.reader};
}

bool is_this_node(const Node& node, const std::string& name) {
    return same_host(name, "localhost") || is_loopback(name) ||
           same_host(name, read_host_name(node));
}

void judge_slots(const Context& context, const HostFile& file, const std::string& path,
                 Launcher launcher, Verdict& verdict) {
    const std::uint64_t ranks = context.job.total_ranks.value_or(context.job.ranks.value_or(0));
    if (ranks <= file.slots() || file.first(Form::relative) ||
        may_oversubscribe(context.node, context.job))
        return;
    const std::uint64_t uncounted = std::count_if(file.hosts.begin(), file.hosts.end(),
                                                  [](auto& host) { return !host.counted; });
    const std::uint64_t cpus = online_cpus(context.node).size();
    const std::uint64_t room = file.slots() + uncounted * (cpus - 1);
    if (ranks <= room) return;
    const bool refuses = launcher.family == mpi::Family::open_mpi;
    verdict.report(
        refuses && launcher.certain && uncounted == 0 ? Status::fail : Status::warn,
        {
            .code = too_few,
            .observed =
                plural(room, "slot") +
                (uncounted == 0 ? "" : fmt::format(", if a host with no count has {}", cpus)),
            .expected = fmt::format("{}, one for each rank", ranks),
            .source = path,
            .remedies = {Who::user, fmt::format("Add hosts, or start fewer ranks: {}.",
                                                refuses ? "Open MPI will refuse to start"
                                                        : "extra ranks share CPUs, and crawl")},
        });
}

struct Names {
    Strings unknown;
    Strings on_loopback;
    Strings untold;
    std::string why_untold;
};

/// In growing batches, so that a dead name service is asked for only a few.
Names look_up(const Node& node, const Strings& names, Duration timeout) {
    Names found;
    std::size_t done = 0;
    for (std::size_t size = 32; done < std::min(names.size(), most_lookups); size *= 8) {
        const Strings batch{&names[done],
                            names.data() + std::min({names.size(), done + size, most_lookups})};
        const auto answers = resolve(node, batch, timeout);
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const auto& [addresses, untold] = answers[i];
            if (!untold.empty()) {
                found.untold.push_back(batch[i]);
                found.why_untold = untold;
            } else if (std::all_of(addresses.begin(), addresses.end(), is_loopback)) {
                (addresses.empty() ? found.unknown : found.on_loopback).push_back(batch[i]);
            }
        }
        done += batch.size();
        if (found.untold.size() > batch.size() / 2) break;
    }
    found.untold.insert(found.untold.end(), names.data() + done, names.data() + names.size());
    if (found.why_untold.empty())
        found.why_untold = fmt::format("past the limit of {} look-ups", most_lookups);
    return found;
}

void judge_loopback(const Node& node, const Strings& on_loopback, std::size_t hosts,
                    const std::string& path, Verdict& verdict) {
    const bool all_local = std::all_of(on_loopback.begin(), on_loopback.end(),
                                       [&](auto& name) { return is_this_node(node, name); });
    if (on_loopback.empty() || (all_local && on_loopback.size() == hosts)) return;
    verdict.report(
        all_local || hosts == 1 ? Status::warn : Status::fail,
        {
            .code = loopback,
            .subject = fold_names(on_loopback),
            .observed = all_local ? "a loopback address, which other hosts take for theirs"
                                  : "a loopback address, so their ranks would run here",
            .expected = "addresses that every host can reach",
            .source = path,
            .remedies = {Remedy{Who::user, "Name each host as the others know it.",
                                "getent hosts " + shell_quote(on_loopback[0])},
                         Remedy{Who::admin, "Keep nodes' names off the 127. lines of /etc/hosts."}},
        });
}

void judge_hosts(const Context& context, const HostFile& file, const Strings& names,
                 const std::string& path, Verdict& verdict) {
    const Node& node = context.node;
    Names found = look_up(node, names, context.settings[within]);
    if (context.settings[use_ssh]) {
        verdict.about("ssh", [&] {
            std::vector<Host> others = file.hosts;
            std::erase_if(others, [&](const Host& host) { return is_this_node(node, host.name); });
            Strings reached = try_logins(node, others, context.settings[ssh_command],
                                         context.settings[within], verdict);
            verdict.metric("logins", reached.size());
            // A name that only ssh's own config knows is good enough for a launcher.
            std::sort(reached.begin(), reached.end());
            const auto works = [&](auto& name) {
                return std::binary_search(reached.begin(), reached.end(), name);
            };
            std::erase_if(found.unknown, works);
            std::erase_if(found.untold, works);
        });
    }
    // A launcher starts the ranks of its own node without looking it up; net.hostname judges that.
    std::erase_if(found.unknown, [&](auto& name) { return is_this_node(node, name); });
    if (!found.unknown.empty()) {
        verdict.fail({
            .code = unknown_host,
            .subject = fold_names(found.unknown),
            .observed = fmt::format("no address for {} of {}", found.unknown.size(),
                                    plural(names.size(), "host")),
            .expected = "names that resolve",
            .source = path,
            .remedies = {Who::user,
                         "Correct the names. If they are aliases in your ssh config, try them with "
                         "--set mpi.hostfile.ssh=true.",
                         "getent hosts " + shell_quote(found.unknown[0])},
        });
    }
    judge_loopback(node, found.on_loopback, names.size(), path, verdict);
    if (!found.untold.empty()) verdict.unknown(fold_names(found.untold), found.why_untold);
}

void run(const Context& context, Verdict& verdict) {
    const auto source =
        context.settings.given(where) ? Source{context.settings[where]} : find_host_file(context);
    if (!source) throw Skip{"no host file"};
    if (context.node.captured()) throw Skip{"needs a live node"};
    const auto [file, trouble, error] = read_host_file(context.node, source->path);
    const bool schedulers = !source->variable.empty() && source->reader == mpi::Family::unknown;
    // Schedulers write it only on a job's first node.
    if (schedulers && is_absent(error)) throw Skip{source->variable + " is not on this node"};
    if (!trouble.empty()) {
        return verdict.fail(
            {error != 0 ? missing : bad_file, "", trouble,
             "a file with a line for each host, such as 'cn1', 'cn1:4' or 'cn1 slots=4'",
             source->variable.empty() ? source->path : source->variable,
             Remedy{Who::user,
                    error != 0 ? "Check the path and its permissions." : "Correct the file."}});
    }
    Strings names;
    for (const Host& host : file.hosts) names.push_back(host.name);
    verdict.fact("hosts", fold_names(names));
    verdict.metric("slots", file.slots());
    verdict.summary(plural(names.size(), "host") + " with " + plural(file.slots(), "slot"));

    const Launcher launcher = launcher_of(context, *source);
    if (!schedulers) judge_forms(file, source->path, launcher.family, launcher.certain, verdict);
    judge_slots(context, file, source->path, launcher, verdict);
    judge_hosts(context, file, names, source->path, verdict);
}

constexpr Manual manual{
    .symptoms = R"(
mpirun reports a parse error, 'token slots not supported' or 'not enough slots'; or it hangs, or
ssh cannot resolve a name that looks right. Or all ranks land on one node.)",
    .cause = R"(
Open MPI wants 'cn1 slots=4' and MPICH 'cn1:4', and each misreads the other's. Editors and
spreadsheets add carriage returns, byte order marks, quotes and headings that nobody sees.)",
    .reads = R"(
The file of 'path' or --hostfile, or else of HYDRA_HOST_FILE and its like, PBS_NODEFILE,
PE_HOSTFILE, LSB_DJOB_HOSTFILE, SLURM_HOSTFILE, LOADL_HOSTFILE, OAR_NODEFILE or COBALT_NODEFILE.
Every usual dialect gives the same 'hosts' and 'slots'; a line with no count is one slot.

What the launcher would misread fails if the job names Open MPI or MPICH, and warns for another
launcher or one that is merely first on PATH. Too few slots fail only under Open MPI, which then
refuses to start; a host named once with no count is taken to have this node's CPUs.

Each name is looked up. With 'ssh', each other host must run 'true' without asking anything.)",
    .cures = R"(
Write one host on each line, in plain text and in the launcher's own dialect; the findings have
commands that convert the file. Inside a batch job, launchers need no host file at all.)",
};

}  // namespace

extern constexpr Check check{
    .id = "mpi.hostfile",
    .summary = "The host file names real hosts, in a form that the launcher reads",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_mpi_jobs,
    .timeout = 30s,
};

}  // namespace cluster_check::mpi_hostfile
