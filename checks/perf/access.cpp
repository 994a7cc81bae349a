#include "checks/perf/access.h"

#include <fmt/core.h>

#include <algorithm>

#include "checks/perf/calls.h"
#include "core/pattern.h"
#include "node/caller.h"
#include "node/files.h"

namespace cluster_check::perf {
namespace {

std::optional<std::int64_t> gather_paranoid(const Node& node) {
    const auto text = find_text(node, paranoid_path);
    if (!text) return std::nullopt;
    if (const auto level = to_signed(*text)) return level;
    throw malformed(paranoid_path, *text, "a number");
}

Permit barred_by_level(std::int64_t level) {
    return {Obstacle::paranoid, fmt::format("perf_event_paranoid is {}", level)};
}

Permit explain_unreached(const Node& node, int error) {
    if (error == killed_by_filter) {
        return {Obstacle::seccomp, "a seccomp filter kills whoever calls perf_event_open"};
    }
    // A kernel without perf answers ENOSYS too, but has no level.
    if (read_caller(node).seccomp && (error != ENOSYS || find_paranoid(node))) {
        return {Obstacle::seccomp, fmt::format("a seccomp filter answers perf_event_open with '{}'",
                                               error_text(error))};
    }
    return {Obstacle::unsupported,
            fmt::format("this kernel has no perf events ({})", error_text(error))};
}

Permit explain_denial(const Node& node, const Use& use, int error, bool as_ordinary) {
    const Caller& caller = read_caller(node);
    const auto level = find_paranoid(node);
    // The patches that add levels above 2 may honour CAP_SYS_ADMIN alone.
    const bool exempt = !as_ordinary && (caller.has(Capability::sys_admin) ||
                                         (caller.has(Capability::perfmon) && level <= 2));
    if (level > use.highest_level && !exempt) {
        Permit permit = barred_by_level(*level);
        if (caller.effective_uid == 0 && !as_ordinary) {
            permit.why += ", and this root lacks the capability that lifts it";
        }
        return permit;
    }
    return {Obstacle::policy,
            fmt::format("perf_event_open gives '{}', whatever the level", error_text(error))};
}

Permit explain(const Node& node, const Use& use, int error, bool as_ordinary) {
    if (error == 0) return {};
    if (error == EACCES || error == EPERM) return explain_denial(node, use, error, as_ordinary);
    if (use.index == hardware.index && (error == ENOENT || error == ENODEV || error == ENOTSUP)) {
        return {Obstacle::no_pmu,
                "the kernel has no PMU to count with, as in most virtual machines"};
    }
    return {error == EMFILE ? Obstacle::descriptors : Obstacle::unknown,
            fmt::format("perf_event_open gives '{}'", error_text(error))};
}

Rights tried_rights(const Node& node, bool open_counter, bool as_ordinary) {
    const Calls calls = try_calls(node, open_counter, as_ordinary);
    Rights rights;
    if (calls.reach != 0) {
        rights.permits.fill(explain_unreached(node, calls.reach));
        return rights;
    }
    const std::array errors{calls.user, calls.kernel, calls.system_wide, calls.hardware};
    for (const Use& use : uses) {
        rights.permits[use.index] = explain(node, use, errors[use.index], as_ordinary);
    }
    return rights;
}

/// Level 3 bars users on Debian and on older Ubuntu. Elsewhere it is the same as 2.
bool bars_at_level_three(const Node& node) {
    const std::string release = peek_text(node, "/proc/sys/kernel/osrelease").value_or("");
    const std::array globs{"*-amd64", "*-arm64", "4.*-generic", "5.[0-4].*-generic"};
    return std::any_of(globs.begin(), globs.end(),
                       [&](const char* glob) { return glob_matches(glob, release); });
}

Rights inferred_rights(const Node& node) {
    const auto level = find_paranoid(node);
    if (!level) throw Skip{"perf_event_paranoid was not captured"};
    Rights rights;
    for (const Use& use : uses) {
        if (*level <= use.highest_level) continue;
        Permit& permit = rights.permits[use.index] = barred_by_level(*level);
        permit.certain = *level != 3 || use.highest_level < 2 || bars_at_level_three(node);
        if (!permit.certain) permit.why += ", which bars users on kernels with Debian's patch";
    }
    if (rights[hardware].granted() && !lists_core_pmu(node)) {
        rights.permits[hardware.index] = {Obstacle::unknown, "no PMU was captured"};
    }
    return rights;
}

// Opening a counter is slow, and has every CPU set up its sampling buffers. So unless a profiler
// depends on it, a listed PMU is taken at its word; where there is none, the refusal is quick.
Rights gather_quickly(const Node& node) { return tried_rights(node, !lists_core_pmu(node), false); }
Rights gather_fully(const Node& node) { return tried_rights(node, true, false); }

}  // namespace

std::optional<std::int64_t> find_paranoid(const Node& node) { return node.once(gather_paranoid); }

bool lists_core_pmu(const Node& node) {
    const std::string folder = "/sys/bus/event_source/devices";
    if (node.stat(folder + "/cpu").error == 0) return true;
    const Strings names = node.list(folder).names;
    return std::any_of(names.begin(), names.end(), [](const std::string& name) {
        return name == "cpu_core" || name.starts_with("armv");
    });
}

bool is_privileged(const Node& node) {
    if (node.captured()) return false;
    const Caller& caller = read_caller(node);
    return caller.has(Capability::sys_admin) || caller.has(Capability::perfmon);
}

const Rights& caller_rights(const Node& node, const Job& job) {
    if (node.captured()) return node.once(inferred_rights);
    return node.once(job.profiled() ? gather_fully : gather_quickly);
}

Rights ordinary_rights(const Node& node) { return tried_rights(node, !lists_core_pmu(node), true); }

}  // namespace cluster_check::perf
