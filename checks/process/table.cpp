#include "checks/process/table.h"

#include <unistd.h>

#include <algorithm>

#include "core/lists.h"
#include "node/files.h"
#include "sys/system.h"

namespace cluster_check::process_table {
namespace {

Table gather_table(const Node& node) {
    Table table{read_processes(node)};
    // Workers are forks, so the topmost ancestor that has our name is the run itself.
    pid_t run = 0;
    const auto self = sys::parse_process_stat(node.read("/proc/self/stat").text);
    if (self && !node.captured()) {
        table.own_name = self->name;
        run = self->pid;
        for (const Process* above : table.lineage(table.find(self->parent))) {
            if (above->name != self->name) {
                table.caller = above;
                break;
            }
            run = above->pid;
        }
    }
    const Process* const top = table.find(run);
    const auto is_ours = [&](const Process& process) {
        if (top == nullptr || process.start_ticks < top->start_ticks) return false;
        const auto line = table.lineage(&process);
        return is_among(top, line);
    };
    for (const Process& process : table.all) {
        if (process.alive() && !is_ours(process)) table.others.push_back(&process);
    }
    return table;
}

}  // namespace

const Process* Table::find(pid_t pid) const {
    const auto found = std::partition_point(all.begin(), all.end(),
                                            [&](const Process& one) { return one.pid < pid; });
    return found != all.end() && found->pid == pid ? &*found : nullptr;
}

std::vector<const Process*> Table::lineage(const Process* process) const {
    // A pid that was reused while the table was read can make a loop.
    constexpr std::size_t deepest = 256;
    std::vector<const Process*> line;
    while (process != nullptr && line.size() < deepest) {
        line.push_back(process);
        process = process->parent == process->pid ? nullptr : find(process->parent);
    }
    return line;
}

const Table& read_table(const Node& node) { return node.once(gather_table); }

Duration age_of(const Process& process, Duration uptime) {
    return std::max(uptime - sys::ticks_to_time(process.start_ticks), Duration{});
}

bool name_matches(const Pattern& pattern, const Process& process) {
    const auto text = std::string_view{pattern.text()}.substr(pattern.negated() ? 1 : 0);
    const bool cut_short = process.name.size() == 15 && text.starts_with(process.name);
    return (cut_short || pattern.finds(process.name)) != pattern.negated();
}

bool any_name_matches(std::span<const Pattern> patterns, const Process& process) {
    return std::any_of(patterns.begin(), patterns.end(),
                       [&](const Pattern& pattern) { return name_matches(pattern, process); });
}

People::People(const Node& node, std::optional<std::uint64_t> first) {
    const std::string settings = first ? "" : peek_text(node, "/etc/login.defs").value_or("");
    for (const auto line : lines(settings)) {
        if (!line.starts_with("UID_MIN")) continue;
        if (const auto parts = words(line); parts.size() > 1) first = to_unsigned(parts[1]);
    }
    first_uid = first.value_or(first_uid);
}

bool People::include(std::uint64_t uid) const {
    constexpr std::uint64_t nobody = 65534;
    constexpr std::uint64_t debian_slurm = 64030;
    return uid >= first_uid && uid != nobody && uid != debian_slurm;
}

void require_whole_table(const Node& node, bool configured) {
    if (!others_are_hidden(node)) return;
    if (!configured) throw Skip{"other users' processes are hidden"};
    throw Unreadable{"/proc hides other users' processes: " + error_text(EACCES)};
}

}  // namespace cluster_check::process_table
