#include "sys/stuck.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "core/input.h"
#include "sys/child.h"
#include "sys/system.h"

namespace cluster_check::sys {
namespace {

constexpr std::string_view stuck_prefix = "stuck";

Duration age_of(const ProcessStat& process) {
    const auto since_boot = std::chrono::duration_cast<Duration>(read_clock(CLOCK_BOOTTIME));
    return since_boot - ticks_to_time(process.start_ticks);
}

std::optional<ProcessStat> recorded_process(const StateFolder& state, const std::string& name) {
    try {
        Json record;
        if (state.read(name, record) != 0) return std::nullopt;
        auto process = process_stat(static_cast<pid_t>(record["pid"].integer()));
        const bool same = process && process->alive() && record["start"] == process->start_ticks;
        return same ? process : std::nullopt;
    } catch (const BadInput&) {
        return std::nullopt;
    }
}

}  // namespace

std::vector<Stuck> still_stuck(const StateFolder& state) {
    std::vector<Stuck> stuck;
    for (const auto& name : state.names()) {
        if (!name.starts_with(stuck_prefix)) continue;
        if (const auto process = recorded_process(state, name)) {
            stuck.push_back({name, process->pid, age_of(*process)});
        } else {
            state.remove(name);
        }
    }
    return stuck;
}

const Stuck* find_stuck(std::span<const Stuck> stuck, std::string_view key) {
    if (stuck.empty()) return nullptr;
    const std::string record = record_name(stuck_prefix, key);
    const auto found = std::find_if(stuck.begin(), stuck.end(),
                                    [&](const Stuck& one) { return one.record == record; });
    return found == stuck.end() ? nullptr : &*found;
}

void remember_survivors(const StateFolder& state, std::span<const Killed> killed) {
    if (killed.empty()) return;
    for (const ProcessStat& process : all_process_stats()) {
        if (process.pid == ::getpid()) continue;
        for (const auto& [key, session] : killed) {
            // One that is asleep was not killed, and the end of the run will see to it.
            if (process.session != session || !process.alive() || process.state == 'S') continue;
            // Without a state folder the work is simply tried again.
            std::ignore = state.write(
                record_name(stuck_prefix, key),
                Json::object(
                    {{"what", key}, {"pid", process.pid}, {"start", process.start_ticks}}));
        }
    }
}

}  // namespace cluster_check::sys
