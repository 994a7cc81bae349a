#include "node/processes.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "node/caller.h"
#include "node/files.h"
#include "node/mounts.h"

namespace cluster_check {
namespace {

/// Read no further than anybody has asked.
struct ProcessTable {
    std::vector<pid_t> pids;
    mutable std::size_t tried = 0;
    mutable std::vector<sys::ProcessStat> processes;
    mutable std::unordered_map<pid_t, Strings> command_lines;

    /// Adds one more to `processes`. False at the end.
    bool read_next(const Node& node) const {
        while (tried < pids.size()) {
            auto process = stat_of(node, pids[tried]);
            ++tried;
            if (!process) continue;
            processes.push_back(std::move(*process));
            return true;
        }
        if (processes.empty()) refuse_empty(node);
        return false;
    }

    /// Among those read so far.
    [[nodiscard]] const sys::ProcessStat* find(pid_t pid) const {
        const auto found = std::partition_point(processes.begin(), processes.end(),
                                                [&](const auto& one) { return one.pid < pid; });
        return found != processes.end() && found->pid == pid ? &*found : nullptr;
    }

    [[noreturn]] static void refuse_empty(const Node& node) {
        if (node.captured()) throw Skip{"no processes are in this tree"};
        throw Unreadable{"/proc lists no processes"};
    }
};

ProcessTable list_processes(const Node& node) {
    ProcessTable table;
    for (const auto pid : find_numbered(node, "/proc", "")) {
        table.pids.push_back(static_cast<pid_t>(pid));
    }
    if (table.pids.empty()) ProcessTable::refuse_empty(node);
    table.processes.reserve(table.pids.size());  // So that none ever moves.
    return table;
}

/// Empty if the process has gone.
std::string read_process_file(const Node& node, pid_t pid, std::string_view name) {
    std::string path = "/proc/" + std::to_string(pid);
    Answer answer = node.read(path.append("/").append(name));
    // A table with holes would make a running daemon look dead.
    if (answer.error == EMFILE || answer.error == ENFILE || answer.error == ENOMEM) {
        throw Unreadable{fmt::format("cannot read {}: {}", path, error_text(answer.error))};
    }
    return std::move(answer.text);
}

}  // namespace

const std::vector<pid_t>& process_ids(const Node& node) { return node.once(list_processes).pids; }

const std::vector<sys::ProcessStat>& read_processes(const Node& node) {
    const ProcessTable& table = node.once(list_processes);
    while (table.read_next(node)) {
    }
    return table.processes;
}

const sys::ProcessStat* first_process(const Node& node, const ProcessTest& wanted) {
    const ProcessTable& table = node.once(list_processes);
    for (std::size_t i = 0; i < table.processes.size() || table.read_next(node); ++i) {
        if (wanted(table.processes[i])) return &table.processes[i];
    }
    return nullptr;
}

std::optional<sys::ProcessStat> stat_of(const Node& node, pid_t pid) {
    if (const auto* const known = node.once(list_processes).find(pid)) return *known;
    return sys::parse_process_stat(read_process_file(node, pid, "stat"));
}

std::optional<std::uint64_t> real_uid_of(const Node& node, pid_t pid) {
    const std::string status = read_process_file(node, pid, "status");
    const auto uids = words(field(status, "Uid").value_or(""));
    return uids.empty() ? std::nullopt : to_unsigned(uids[0]);
}

const Strings& command_line_of(const Node& node, pid_t pid) {
    auto& known = node.once(list_processes).command_lines;
    if (const auto found = known.find(pid); found != known.end()) return found->second;
    const auto* const process = node.once(list_processes).find(pid);
    const bool has_none = process != nullptr && process->kernel_thread;
    const std::string text = has_none ? "" : read_process_file(node, pid, "cmdline");
    Strings& argv = known[pid];
    if (trim(text).empty()) return argv;
    const auto arguments = split(trim(text), '\0');
    argv.assign(arguments.begin(), arguments.end());
    return argv;
}

bool others_are_hidden(const Node& node) {
    if (node.captured()) return false;
    const Mount* const proc = read_mounts(node).at("/proc");
    if (proc == nullptr) return false;
    const Caller& caller = read_caller(node);
    bool hides = false;
    for (const auto& option : proc->options) {
        const auto [name, value] = cut(option, '=');
        if (name == "hidepid") hides = value != "0" && value != "off";
        if (name == "gid" &&
            std::count(caller.groups.begin(), caller.groups.end(), to_unsigned(value))) {
            return false;
        }
    }
    return hides && !caller.has(Capability::sys_ptrace);
}

}  // namespace cluster_check
