#include "checks/process/sleepers.h"

#include <fmt/core.h>

#include "checks/process/table.h"
#include "node/files.h"
#include "sys/fd.h"

namespace cluster_check::process_stuck {
namespace {

using namespace process_table;

/// A thread that has been stuck for a minute adds over 0.6 to the load, without running.
bool load_hints_at_sleepers(const Node& node) {
    const std::string text = peek_text(node, "/proc/loadavg").value_or("");
    const auto fields = words(text);
    if (fields.size() < 4) return true;
    const double others_running = to_double(cut(fields[3], '/').first).value_or(1) - 1;
    return to_double(fields[0]).value_or(1) - others_running > 0.6;
}

/// Names the thread's present sleep, or nothing if it is not in state D. It cannot wake and sleep
/// again without a context switch.
std::optional<std::string> sleep_of(const Node& node, const std::string& folder) {
    const std::string status = node.read(folder + "/status").text;
    const auto switches = field(status, "voluntary_ctxt_switches");
    if (!switches || !field(status, "State").value_or("").starts_with('D')) return std::nullopt;
    return fmt::format("{} {}", folder, *switches);
}

/// The folders of those of its threads that were in state D a moment ago.
Strings suspects(const Node& node, const Process& process, bool every_thread) {
    Strings folders;
    if (process.state == 'D') folders.push_back(fmt::format("/proc/{}", process.pid));
    // A killed process lingers as a zombie for as long as one of its threads is stuck.
    if (process.threads < 2 || !(every_thread || process.state == 'Z')) return folders;
    const std::string tasks = fmt::format("/proc/{}/task/", process.pid);
    for (const auto& name : node.list(tasks).names) {
        const auto thread = sys::parse_process_stat(node.read(tasks + name + "/stat").text);
        if (thread && thread->state == 'D' && thread->pid != process.pid) {
            folders.push_back(tasks + name);
        }
    }
    return folders;
}

Reply find_sleepers(const ProbeCall& call) {
    struct Sleeper {
        const Process* process;
        std::string folder;
        std::string sleep;
        std::string wchan;
    };
    const Table& table = read_table(call.node);
    const Duration watch{to_signed(call.args[0]).value_or(0)};
    const bool every_thread = call.args[1] == "threads" || load_hints_at_sleepers(call.node);
    std::vector<Sleeper> sleepers;
    for (const Process* process : table.others) {
        // Some drivers' threads idle in state D. An earlier run's stuck probe has its own check.
        if (process->kernel_thread || process->name == table.own_name) continue;
        for (auto& folder : suspects(call.node, *process, every_thread)) {
            auto sleep = sleep_of(call.node, folder);
            std::string wchan = peek_text(call.node, folder + "/wchan").value_or("");
            // A suspended job, frozen by its control group, also shows as D.
            if (!sleep || contains(wchan, "refrigerator")) continue;
            sleepers.push_back(
                {process, std::move(folder), std::move(*sleep), wchan == "0" ? "" : wchan});
        }
    }
    const bool watched = watch > Duration{} && !sleepers.empty() && !call.node.captured();
    if (watched) {
        const sys::Deadline end = sys::now() + watch;
        if (end > call.deadline) {
            throw Unreadable{"'watch' is longer than the check's time-out allows"};
        }
        while (sys::now() < end) sys::wait_for({}, end);
        std::erase_if(sleepers, [&](const Sleeper& one) {
            return sleep_of(call.node, one.folder) != one.sleep;
        });
    }
    Json list = Json::array();
    for (const Sleeper& one : sleepers) {
        list.push(
            Json::object({{"pid", one.process->pid},
                          {"name", one.process->name},
                          {"wchan", one.wchan},
                          {"sleep", fmt::format("{} {}", one.sleep, one.process->start_ticks)},
                          {"watched", watched}}));
    }
    return {std::move(list)};
}

}  // namespace

constexpr Probe sleepers_probe{"process.stuck", Probe::Runs::here, find_sleepers, true};

}  // namespace cluster_check::process_stuck
