#include "checks/mpi/ranks.h"

#include "checks/mpi/library.h"
#include "checks/mpi/rank.h"
#include "core/lists.h"
#include "node/caller.h"
#include "node/commands.h"
#include "node/machine.h"

namespace cluster_check::mpi {
namespace {

/// Takes the ranks' lines out of what the launcher printed.
std::vector<Json> take_rank_lines(std::string& out) {
    std::vector<Json> found;
    std::string rest;
    for (const auto line : lines(out)) {
        const auto at = line.find(rank_mark);
        if (at == std::string_view::npos) {
            rest += fmt::format("{}\n", line);
            continue;
        }
        try {
            found.push_back(Json::parse(line.substr(at + rank_mark.size())));
        } catch (const BadInput&) {
            continue;  // Cut short when its rank was killed, which is reported by itself.
        }
    }
    out = std::move(rest);
    return found;
}

/// Arguments: the variables to set, the launcher's words, the library, the task's words. The
/// lists are quoted as for a shell. This program's own path and the time left are added here,
/// because they vary from run to run.
Reply launch_ranks(const ProbeCall& call) {
    const Answer self = call.node.readlink("/proc/self/exe");
    if (self.error != 0) return {"cannot find this program's own file", self.error};
    const Duration time = sys::time_left(call.deadline);
    Command command{shell_split(call.args[1]), shell_split(call.args[0])};
    command.argv.insert(command.argv.end(), {self.text, std::string{rank_option},
                                             std::to_string(time / 1s + 1), call.args[2]});
    for (auto& word : shell_split(call.args[3])) command.argv.push_back(std::move(word));

    const std::int64_t started = rank_clock();
    Finished finished =
        sys::run_command(command, call.deadline - std::min<Duration>(time / 16, 200ms));
    auto ranks = take_rank_lines(finished.out);
    std::string trouble = finished.succeeded() ? "" : finished.complaint();
    bool refused = !finished.succeeded() && finished.end <= Finished::End::signalled;
    for (Json& line : ranks) {
        if (line["trouble"].is_text()) {
            trouble = "started a rank that could not use MPI: " + line["trouble"].text();
            refused = false;
            continue;
        }
        for (const char* step : {"entered_us", "ready_us", "done_us"}) {
            line.set(step, std::max<std::int64_t>(line[step].integer() - started, 0));
        }
    }
    std::erase_if(ranks, [](const Json& line) { return line["rank"].is_null(); });
    std::sort(ranks.begin(), ranks.end(),
              [](const Json& a, const Json& b) { return a["rank"].count() < b["rank"].count(); });
    return {Json::object({{"trouble", trouble},
                          {"refused", refused},
                          {"took_us", finished.took.count()},
                          {"ranks", Json::array(std::move(ranks))}})};
}

constexpr Probe launch_probe{launch_probe_name, Probe::Runs::together, launch_ranks};

/// Removes "-n 4" in any of its spellings, and returns the number.
std::optional<std::uint64_t> take_rank_count(Strings& words) {
    constexpr std::string_view options[] = {"-n", "--n", "-np", "--np", "--ntasks"};
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
        for (const auto option : options) {
            if (!word->starts_with(option)) continue;
            std::string_view value = std::string_view{*word}.substr(option.size());
            const bool apart = value.empty() && word + 1 != words.end();
            if (apart) value = word[1];
            if (value.starts_with('=')) value.remove_prefix(1);
            if (const auto count = to_unsigned(value)) {
                words.erase(word, word + (apart ? 2 : 1));
                return count;
            }
        }
    }
    return std::nullopt;
}

/// Replaces the words' own placement with `option VALUE`. With no number of ranks, the launcher
/// then starts one on each node, wherever it learns its nodes from.
void place_by(Strings& words, const char* option, const char* value, const Strings& others) {
    for (auto word = words.begin() + 1; word != words.end();) {
        const std::string_view name = cut(*word, '=').first;
        if (name != option && !is_among(name, others)) {
            ++word;
            continue;
        }
        word = words.erase(word, word + (name == *word && word + 1 != words.end() ? 2 : 1));
    }
    words.insert(words.end(), {option, value});
}

/// Open MPI refuses root, and more ranks than cores. Our ranks are harmless and brief, and the
/// other families ignore these variables.
Strings permissions(const Context& context) {
    Strings added;
    for (const std::string assignment :
         {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
          "OMPI_MCA_rmaps_base_oversubscribe=1",
          "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe"}) {
        if (!context.variable(std::string{cut(assignment, '=').first})) added.push_back(assignment);
    }
    return added;
}

}  // namespace

bool in_batch_job(const Node& node) {
    const Strings names{"SLURM_JOB_ID", "PBS_NODEFILE", "PE_HOSTFILE", "LSB_JOBID"};
    return std::any_of(names.begin(), names.end(),
                       [&](const auto& name) { return find_variable(node, name).has_value(); });
}

const Json& Launched::line_of(std::uint64_t rank) const {
    static const Json none;
    const auto line = std::find_if(ranks.begin(), ranks.end(),
                                   [&](const Json& each) { return each["rank"] == rank; });
    return line == ranks.end() ? none : *line;
}

Family Launched::family() const {
    constexpr std::pair<std::string_view, Family> marks[] = {{"Open MPI", Family::open_mpi},
                                                             {"Intel", Family::intel},
                                                             {"MVAPICH", Family::mvapich},
                                                             {"MPICH", Family::mpich}};
    for (const auto& [mark, family] : marks) {
        if (contains(line_of(0)["banner"].text_or(""), mark)) return family;
    }
    return Family::unknown;
}

std::string Launched::label() const {
    const std::string banner = line_of(0)["banner"].text_or("");
    if (family() == Family::unknown) return banner.empty() ? "this MPI" : banner;
    for (auto word : words(banner)) {
        if (word.starts_with('v')) word.remove_prefix(1);
        if (major_of(word)) return fmt::format("{} {}", name_of(family()), word);
    }
    return std::string{name_of(family())};
}

void Launched::require_world(std::uint64_t size) const {
    if (!trouble.empty()) throw Unreadable{fmt::format("{} {}", command, trouble)};
    if (line_of(0).is_null()) throw Unreadable{command + " ended, but no rank was heard from"};
    if (line_of(0)["size"] == size) return;
    throw Unreadable{fmt::format("{} gave a world of {} with {}; mpi.launch says more", command,
                                 plural(line_of(0)["size"].count(), "rank"),
                                 line_of(0)["library"].text_or("its library"))};
}

Launcher::Launcher(const Context& context)
    : context_{context},
      program_{require_launcher(context.node, context.job)},
      words_{context.job.launcher} {
    if (words_.empty()) words_.emplace_back(base_name(program_.path));
    if (is_srun() && words_.size() == 1 && !find_variable(context.node, "SLURM_JOB_ID")) {
        throw Skip{"srun would queue a job; run this inside an allocation"};
    }
    ranks_given_ = take_rank_count(words_);
    const auto chosen = context.settings.find(library_param);
    library_ = chosen ? *chosen : library_to_load(context, program_);
}

std::uint64_t Launcher::room() const {
    const Job& job = context_.job;
    const std::uint64_t cpus = usable_cpus(context_.node).size();
    if (job.hostfile.empty() && !in_batch_job(context_.node)) return cpus;
    return job.total_ranks.value_or(job.ranks.value_or(cpus));
}

Launched Launcher::run(const Launch& launch) const {
    Strings words = words_;
    if (launch.spread && !context_.job.hostfile.empty() && !is_srun()) {
        // The one spelling that every family takes.
        words.insert(words.end(), {"-machinefile", context_.job.hostfile});
    }
    Strings environment = permissions(context_);
    if (!launch.one_per_node || (program_.family == Family::unknown && !is_srun())) {
        words.insert(words.end(), {"-n", std::to_string(launch.ranks)});
    } else if (is_srun()) {
        place_by(words, "--ntasks-per-node", "1", {});
        environment.insert(environment.end(), {"SLURM_NTASKS", "SLURM_NPROCS"});
    } else if (program_.family == Family::open_mpi) {
        place_by(words, "--map-by", "ppr:1:node", {"-map-by", "-N", "-npernode", "--npernode"});
    } else {
        place_by(words, "-ppn", "1", {"-perhost"});
        // Otherwise Intel MPI ignores -ppn in a batch job.
        environment.emplace_back("I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=0");
    }
    for (const Strings* more : {&context_.job.environment, &launch.environment}) {
        environment.insert(environment.end(), more->begin(), more->end());
    }
    Launched launched{.command = shell_join(words)};
    const Reply reply =
        context_.node.probe(launch_probe,
                            {shell_join(environment), launched.command,
                             library_.empty() ? "-" : library_, shell_join(launch.task)},
                            launch.timeout);
    if (reply.error != 0) {
        launched.trouble = "did not run to its end: " + reply.why();
        return launched;
    }
    launched.trouble = reply.value["trouble"].text();
    launched.refused = reply.value["refused"].flag();
    launched.took = Duration{reply.value["took_us"].integer()};
    launched.ranks = reply.value["ranks"].items();
    return launched;
}

std::string export_command(const Strings& assignments) {
    std::string command = "export";
    for (const auto& assignment : assignments) {
        const auto [name, value] = cut(assignment, '=');
        command += fmt::format(" {}={}", name, shell_quote(value));
    }
    return command;
}

}  // namespace cluster_check::mpi
