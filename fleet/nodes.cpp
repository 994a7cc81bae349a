#include "fleet/nodes.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cctype>
#include <unordered_set>

#include "checks/mpi/hostfile_format.h"
#include "core/escape.h"
#include "core/input.h"
#include "core/lists.h"
#include "core/nodeset.h"
#include "node/commands.h"
#include "runner/errand.h"
#include "sys/fd.h"
#include "sys/system.h"

namespace cluster_check::fleet {
namespace {

constexpr std::string_view set_operators = "!&^";

void require_plain_name(const std::string& name) {
    if (name.empty() || !is_alphanumeric(name.substr(0, 1), "_") || !is_alphanumeric(name, "_-.")) {
        throw BadInput{fmt::format("'{}' is not a node's name", shortened(name, 80))};
    }
}

void append_names(Strings& all, const Strings& more) {
    if (all.size() + more.size() > NodeSet::most_names) {
        throw BadInput{"more than the limit of 1,000,000 names"};
    }
    for (const auto& name : more) require_plain_name(name);
    all.insert(all.end(), more.begin(), more.end());
}

Strings ask_clustershell(const std::string& set, sys::Deadline deadline, bool may_be_empty) {
    for (const char* program : {"nodeset", "cluset"}) {
        const Finished run = sys::run_command({{program, "--fold", "--", set}}, deadline);
        if (run.end == Finished::End::not_started && run.code == ENOENT) continue;
        if (!run.succeeded()) throw BadInput{fmt::format("{} {}", program, run.complaint())};
        if (!trim(run.out).empty()) return NodeSet{run.out}.names();
        if (may_be_empty) return {};
        throw BadInput{fmt::format(
            "ClusterShell knows no node in {}; 'nodeset -L' lists its groups", shortened(set, 80))};
    }
    throw BadInput{"groups, wildcards and set operators need ClusterShell's nodeset on PATH"};
}

std::string text_of_nodes_file(const std::string& path, Duration patience) {
    const auto read = [&](int fd) {
        std::string bytes;
        const int error =
            fd < 0 ? errno : sys::read_all(fd, bytes, mpi_hostfile::largest_host_file);
        if (error == EFBIG) throw BadInput{"larger than the limit of 64 MiB"};
        if (error != 0) throw BadInput{error_text(error)};
        return plain_text(bytes);
    };
    return at_place(path, [&] {
        if (const auto fd = path == "-" ? 0 : sys::descriptor_named(path)) return read(*fd);
        const Errand fetch = [&] {
            return read(sys::Fd{::open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC)}.get());
        };
        const Reply reply = run_errands({&fetch, 1}, patience).front();
        if (reply.error != 0) throw BadInput{reply.why()};
        return reply.value.text();
    });
}

/// It is read as an MPI host file is, once the lines that name groups are taken out.
void add_nodes_file(const NodeChoice& choice, ChosenNodes& chosen) {
    const std::string& path = choice.file;
    const std::string text = text_of_nodes_file(path, choice.patience);
    std::string hosts;
    std::size_t number = 0;
    bool only_groups = true;
    for (const auto line : lines(text)) {
        ++number;
        const auto content = trim(cut(line, '#').first);
        if (content.starts_with('@')) {
            at_place(fmt::format("{}:{}", path, number),
                     [&] { append_names(chosen.names, expand_set(content, choice.deadline)); });
        } else {
            hosts += line;
            only_groups = only_groups && content.empty();
        }
        hosts += '\n';
    }
    if (only_groups && contains(text, "@") && !chosen.names.empty()) return;
    const auto file = mpi_hostfile::parse_host_file(hosts, path);
    Strings names;
    for (const auto& host : file.hosts) names.push_back(host.name);
    at_place(path, [&] { append_names(chosen.names, names); });
    for (const auto form : {mpi_hostfile::Form::title, mpi_hostfile::Form::relative}) {
        if (const auto* const quirk = file.first(form)) {
            chosen.notes.push_back(fmt::format("{}:{}: '{}' was not taken for a node", path,
                                               quirk->line, quirk->text));
        }
    }
}

void sort_names(Strings& names) {
    sort_unique(names);
    std::sort(names.begin(), names.end(), natural_less);
}

}  // namespace

// Each group is asked for alone, because a mistyped one vanishes from a union without a word.
Strings expand_set(std::string_view text, sys::Deadline deadline, bool may_be_empty) {
    if (text.find_first_of(set_operators) != text.npos) {
        return ask_clustershell(std::string{text}, deadline, may_be_empty);
    }
    Strings names;
    std::string plain;
    std::string term;
    bool bracketed = false;
    for (const char c : std::string{text} + ",") {
        bracketed = c == '[' || (bracketed && c != ']');
        if (bracketed || (c != ',' && std::isspace(static_cast<unsigned char>(c)) == 0)) {
            term += c;
        } else if (term.starts_with('@') || term.find_first_of("*?") != term.npos) {
            append_names(names, ask_clustershell(std::exchange(term, ""), deadline, may_be_empty));
        } else if (!term.empty()) {
            plain += std::exchange(term, "") + ",";
        }
    }
    plain += term;  // An open bracket, for NodeSet to refuse.
    if (!plain.empty() || text.find_first_of("@*?") == text.npos) {
        append_names(names, NodeSet{plain}.names());
    }
    return names;
}

ChosenNodes choose_nodes(const NodeChoice& choice, const Strings& usual) {
    ChosenNodes chosen;
    if (!choice.file.empty()) add_nodes_file(choice, chosen);
    for (const auto& set : choice.sets) {
        at_place("-w " + shortened(set, 80),
                 [&] { append_names(chosen.names, expand_set(set, choice.deadline)); });
    }
    if (choice.sets.empty() && choice.file.empty()) append_names(chosen.names, usual);
    const bool any = !chosen.names.empty();
    for (const auto& set : choice.exclude) {
        std::unordered_set<std::string> unwanted;
        at_place("-x " + shortened(set, 80), [&] {
            for (const auto& name : expand_set(set, choice.deadline, true))
                unwanted.insert(lowercase(name));
        });
        std::erase_if(chosen.names, [&](auto& name) { return unwanted.contains(lowercase(name)); });
    }
    if (any && chosen.names.empty()) throw BadInput{"-x leaves no node"};
    sort_names(chosen.names);
    return chosen;
}

std::optional<BatchJob> find_batch_job(Duration patience) {
    BatchJob job;
    for (const char* name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"}) {
        const std::string set = sys::own_variable(name);
        if (set.empty()) continue;
        job.slurm = true;
        at_place(name, [&] { append_names(job.nodes, NodeSet{set}.names()); });
        return job;
    }
    const auto take = [&](std::string_view text, std::string_view source) {
        for (const auto& host : mpi_hostfile::parse_host_file(text, source).hosts) {
            job.nodes.push_back(host.name);
            job.hostfile += fmt::format("{} slots={}\n", host.name, host.slots);
        }
        return job;
    };
    for (const char* name : {"PBS_NODEFILE", "PE_HOSTFILE", "LSB_DJOB_HOSTFILE"}) {
        const std::string path = sys::own_variable(name);
        if (path.empty()) continue;
        job.hostfile_variable = name;
        return at_place(name, [&] { return take(text_of_nodes_file(path, patience), path); });
    }
    const std::string pairs = sys::own_variable("LSB_MCPU_HOSTS");
    if (pairs.empty()) return std::nullopt;
    return take(pairs, "LSB_MCPU_HOSTS");
}

}  // namespace cluster_check::fleet
