#include "node/live.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "sys/files.h"
#include "sys/pool.h"

namespace cluster_check {
namespace {

constexpr std::uint64_t largest_file = 64 * MiB;

/// Without /sys or /proc, what they would show is not absent but unseen.
int error_for(const std::string& path, int error) {
    if (error != ENOENT) return error;
    const auto there = [](const char* place) { return ::access(place, F_OK) == 0; };
    static const bool sys = there("/sys/class") || there("/sys/devices");
    static const bool proc = there("/proc/version") || there("/proc/self");
    const bool unseen = path.starts_with("/sys/") ? !sys : path.starts_with("/proc/") && !proc;
    return unseen ? unmounted : error;
}

Reply outcome_as_reply(const sys::Outcome& outcome, Duration allowed) {
    switch (outcome.end) {
        case sys::Outcome::End::done: return reply_from_json(Json::parse(outcome.output));
        case sys::Outcome::End::crashed: return {"the probe crashed: " + outcome.output, ECHILD};
        case sys::Outcome::End::no_worker:
            return {"cannot start a process: " + outcome.output, EAGAIN};
        case sys::Outcome::End::timed_out:
            // One that started late has not been shown to hang.
            if (outcome.took >= allowed / 2) return Reply::expiry(std::min(outcome.took, allowed));
            break;
        case sys::Outcome::End::no_time: break;
    }
    return {"no time was left to try", ECANCELED};
}

}  // namespace

Answer LiveNode::read(const std::string& path) const {
    Answer answer;
    answer.error = error_for(path, sys::read_file(path, answer.text, largest_file));
    if (answer.error != 0) answer.text.clear();
    return answer;
}

Listing LiveNode::list(const std::string& path) const {
    Listing listing;
    listing.error = error_for(path, sys::list_folder(path, listing.names));
    // The thousands of numbers in /proc come in order, after a few words.
    auto& names = listing.names;
    const auto sorted = std::is_sorted_until(names.rbegin(), names.rend(), [](auto& a, auto& b) {
                            return natural_less(b, a);
                        }).base();
    std::sort(names.begin(), sorted, natural_less);
    std::inplace_merge(names.begin(), sorted, names.end(), natural_less);
    return listing;
}

Answer LiveNode::readlink(const std::string& path) const {
    Answer answer;
    answer.error = sys::read_link(path, answer.text);
    return answer;
}

FileInfo LiveNode::stat(const std::string& path) const {
    struct stat info {};
    if (::stat(path.c_str(), &info) != 0) return {.error = errno};
    return {info.st_mode, info.st_uid, info.st_gid, static_cast<std::uint64_t>(info.st_size),
            info.st_mtime};
}

std::vector<Reply> LiveNode::probe_each(const Probe& probe, std::span<const Strings> calls,
                                        std::optional<Duration> timeout) const {
    const sys::Deadline last = sys::well_before(deadline());
    const Duration allowed = std::min(timeout.value_or(24h), sys::time_left(last));
    std::vector<Reply> replies(calls.size());
    std::vector<sys::Task> tasks;
    std::vector<std::size_t> asked;
    for (std::size_t i = 0; i < calls.size(); ++i) {
        const auto call = [&, i](sys::Deadline deadline) {
            return call_probe(probe, {*this, calls[i], deadline, root_, state_});
        };
        if (probe.runs == Probe::Runs::here) {
            replies[i] = call(sys::now() + allowed);
        } else if (const auto* stuck = sys::find_stuck(stuck_, probe_key(probe.name, calls[i]))) {
            replies[i] = Reply::expiry(stuck->age, stuck->pid);
        } else if (probe.runs == Probe::Runs::watching) {
            replies[i] = call(sys::now() + allowed);
            if (replies[i].error != Reply::expired) continue;
            const sys::Killed program{probe_key(probe.name, calls[i]), ::getsid(0)};
            sys::remember_survivors(state_, {&program, 1});
        } else {
            asked.push_back(i);
            tasks.push_back({
                .work = [call](sys::Deadline deadline) { return to_json(call(deadline)).dump(); },
                .timeout = allowed,
                .placement = probe.runs == Probe::Runs::together ? sys::Placement::own
                                                                 : sys::Placement::shared,
            });
        }
    }
    if (tasks.empty()) return replies;

    const auto outcomes = sys::run_isolated(tasks, last);
    std::vector<sys::Killed> killed;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        const Reply& reply = replies[asked[task]] = outcome_as_reply(outcomes[task], allowed);
        if (reply.error == Reply::expired) {
            killed.push_back({probe_key(probe.name, calls[asked[task]]), outcomes[task].session});
        }
    }
    sys::remember_survivors(state_, killed);
    return replies;
}

Answer SysrootNode::locate(std::string_view path) const {
    const auto in_tree = [&](const std::string& step, std::string& target) {
        return sys::read_link(root_ + step, target);
    };
    Answer place;
    place.error = sys::resolve_path(path, in_tree, place.text);
    place.text.insert(0, root_);
    return place;
}

Answer SysrootNode::read(const std::string& path) const {
    const Answer place = locate(path);
    if (place.error != 0) return {.error = place.error};
    // A device node in the tree would be this machine's device.
    const auto mode = LiveNode::stat(place.text).mode;
    if (S_ISCHR(mode) || S_ISBLK(mode)) return {.error = ENOENT};
    return LiveNode::read(place.text);
}

Listing SysrootNode::list(const std::string& path) const {
    const Answer place = locate(path);
    return place.error != 0 ? Listing{.error = place.error} : LiveNode::list(place.text);
}

Answer SysrootNode::readlink(const std::string& path) const {
    const Answer folder = locate(dir_name(path));
    if (folder.error != 0) return {.error = folder.error};
    return LiveNode::readlink(fmt::format("{}/{}", folder.text, base_name(path)));
}

FileInfo SysrootNode::stat(const std::string& path) const {
    const Answer place = locate(path);
    return place.error != 0 ? FileInfo{.error = place.error} : LiveNode::stat(place.text);
}

std::vector<Reply> SysrootNode::probe_each(const Probe& probe, std::span<const Strings> calls,
                                           std::optional<Duration> timeout) const {
    if (probe.files_only) return LiveNode::probe_each(probe, calls, timeout);
    return std::vector<Reply>(calls.size(), Reply{.error = Reply::not_captured});
}

}  // namespace cluster_check
