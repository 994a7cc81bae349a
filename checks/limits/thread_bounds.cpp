#include "checks/limits/thread_bounds.h"

#include "checks/limits/advice.h"
#include "node/cgroups.h"
#include "node/machine.h"
#include "node/processes.h"

namespace cluster_check {
namespace {

using Bound = std::optional<ThreadBound>;

constexpr std::uint64_t guard_bytes = 4 * KiB;

/// Every task on the machine; the fourth field of /proc/loadavg is "running/all".
std::uint64_t gather_task_count(const Node& node) {
    const std::string text = peek_text(node, "/proc/loadavg").value_or("");
    const auto fields = words(text);
    return fields.size() < 4 ? 0 : to_unsigned(cut(fields[3], '/').second).value_or(0);
}

Reply count_tasks_of_user(const ProbeCall& call) {
    std::uint64_t tasks = 0;
    for (const auto& process : read_processes(call.node)) {
        if (!process.kernel_thread &&
            real_uid_of(call.node, process.pid) == to_unsigned(call.args[0])) {
            tasks += process.threads;
        }
    }
    return {tasks};
}

constexpr Probe user_tasks_probe{"user.tasks", Probe::Runs::here, count_tasks_of_user, true};

Bound nproc_bound(const Node& node) {
    const Limit limit = read_limit(node, "processes");
    if (limit.soft == unlimited) return {};
    const Caller& caller = read_caller(node);
    if ((caller.uid == 0 && !caller.in_user_namespace) || caller.has(Capability::sys_admin) ||
        caller.has(Capability::sys_resource)) {
        return {};
    }
    // Counting means reading every process. Where even all tasks hardly matter, they stand in.
    std::uint64_t used = node.once(gather_task_count);
    const bool counted = used == 0 || used > limit.soft / 25;
    if (counted) {
        used = node.probe(user_tasks_probe, {std::to_string(caller.uid)})
                   .require("the process table")
                   .count();
    }
    return ThreadBound{"nproc",
                       true,
                       left_of(limit.soft, used),
                       fmt::format("soft limit {} - {}{} of this user's", limit.soft,
                                   counted ? "" : "at most ", plural(used, "task")),
                       limits_path,
                       [=](std::uint64_t threads) {
                           const std::uint64_t needed = capped_sum(used, threads);
                           return raise_limit(processes_limit, limit, needed,
                                              capped_product(needed, 4));
                       }};
}

Bound memory_bound(const Node& node, std::string_view name, std::string_view row,
                   const LimitNames& names, std::uint64_t Caller::*in_use, std::uint64_t each) {
    const Limit limit = read_limit(node, row);
    if (limit.soft == unlimited) return {};
    const std::uint64_t used = read_caller(node).*in_use;
    const auto cure = [=](std::uint64_t threads) {
        const std::uint64_t needed =
            std::max(capped_sum(used, capped_product(threads, each)), limit.soft + 1);
        if (limit.hard >= needed) return raise_limit(names, limit, needed, unlimited);
        return Remedy{Who::user,
                      "Ask the scheduler for more virtual memory (h_vmem in Grid Engine, vmem in "
                      "PBS), or have the site limit resident memory through cgroups instead."};
    };
    const std::uint64_t left = left_of(limit.soft, used);
    return ThreadBound{name,
                       false,
                       left / each,
                       fmt::format("({} limit - {} in use) / {} a stack", format_bytes(limit.soft),
                                   format_bytes(used), format_bytes(each)),
                       limits_path,
                       cure,
                       left};
}

Bound address_space_bound(const Node& node) {
    return memory_bound(node, "address-space", "address space", address_space_limit,
                        &Caller::virtual_bytes, capped_sum(thread_stack_bytes(node), guard_bytes));
}

Bound data_bound(const Node& node) {
    return memory_bound(node, "data", "data size", data_limit, &Caller::data_bytes,
                        thread_stack_bytes(node));
}

/// By default the kernel refuses any one mapping that is larger than memory and swap together.
Bound stack_bound(const Node& node) {
    const std::uint64_t stack = thread_stack_bytes(node);
    if (stack < 256 * MiB || peek_count(node, "/proc/sys/vm/overcommit_memory") == 1) return {};
    const std::uint64_t memory = read_meminfo(node, "MemTotal") + read_meminfo(node, "SwapTotal");
    if (stack <= memory) return {};
    return ThreadBound{"stack",
                       false,
                       0,
                       fmt::format("a stack of {} is more than the {} of memory",
                                   format_bytes(stack), format_bytes(memory)),
                       limits_path,
                       [](std::uint64_t) { return lower_stack_limit(); }};
}

Remedy raise_tasks_max(const std::string& folder) {
    const std::string_view unit = base_name(folder);
    const bool of_systemd =
        unit.ends_with(".service") || unit.ends_with(".slice") || unit.ends_with(".scope");
    if (of_systemd) {
        return {Who::admin, "Lift the unit's limit on tasks.",
                fmt::format("sudo systemctl set-property {} TasksMax=infinity", shell_quote(unit))};
    }
    return {Who::admin,
            "Lift the group's limit: TasksMax in systemd, --pids-limit for a container. For now:",
            fmt::format("echo max | sudo tee {}", shell_quote(folder + "/pids.max"))};
}

Bound cgroup_bound(const Node& node) {
    Bound least;
    for (const auto& folder : cgroup_folders(node, "pids")) {
        const std::string path = folder + "/pids.max";
        const auto text = find_text(node, path).value_or("max");
        if (text == "max") continue;
        const auto most = to_unsigned(text);
        if (!most) throw malformed(path, text, "a count");
        const std::uint64_t used = read_count(node, folder + "/pids.current");
        if (least && least->headroom <= left_of(*most, used)) continue;
        least =
            ThreadBound{"cgroup-pids",
                        true,
                        left_of(*most, used),
                        fmt::format("pids.max {} - {} in {}", *most, plural(used, "task"), folder),
                        path,
                        [=](std::uint64_t) { return raise_tasks_max(folder); }};
    }
    return least;
}

/// A limit of the kernel's, of which `used` is taken and each thread takes `each`.
Bound sysctl_bound(const Node& node, std::string_view name, bool shared, const std::string& key,
                   std::uint64_t used, std::uint64_t each) {
    std::string path = "/proc/sys/" + key;
    std::replace(path.begin(), path.end(), '.', '/');
    const auto most = find_count(node, path);
    if (!most) return {};
    const std::string left = fmt::format("{} {} - {} in use", key, *most, used);
    return ThreadBound{
        name,
        shared,
        left_of(*most, used) / each,
        each == 1 ? left : fmt::format("({}) / {}", left, each),
        path,
        [=](std::uint64_t threads) {
            constexpr std::uint64_t most_pids = 4194304;
            const auto ample = capped_product(capped_sum(used, capped_product(threads, each)), 2);
            return Remedy{Who::admin, "Raise it, and keep that in /etc/sysctl.d.",
                          fmt::format("sudo sysctl -w {}={}", key,
                                      std::min(std::max(ample, 2 * *most), most_pids))};
        }};
}

Bound threads_max_bound(const Node& node) {
    return sysctl_bound(node, "threads-max", true, "kernel.threads-max",
                        node.once(gather_task_count), 1);
}

Bound pid_max_bound(const Node& node) {
    return sysctl_bound(node, "pid-max", true, "kernel.pid_max", node.once(gather_task_count), 1);
}

Bound map_count_bound(const Node& node) {
    constexpr std::uint64_t usual_mappings = 100;  // A program and its libraries.
    return sysctl_bound(node, "map-count", false, "vm.max_map_count", usual_mappings, 2);
}

Bound overcommit_bound(const Node& node) {
    const std::string path = "/proc/sys/vm/overcommit_memory";
    if (find_count(node, path) != 2) return {};
    const std::uint64_t left =
        left_of(read_meminfo(node, "CommitLimit"), read_meminfo(node, "Committed_AS"));
    const std::uint64_t stack = thread_stack_bytes(node);
    return ThreadBound{
        "overcommit",
        true,
        left / stack,
        fmt::format("{} left to commit / {} a stack", format_bytes(left), format_bytes(stack)),
        path,
        [](std::uint64_t) {
            return Remedy{Who::admin,
                          "Strict overcommit counts each whole stack. Raise "
                          "vm.overcommit_ratio, or go back to the default:",
                          "sudo sysctl -w vm.overcommit_memory=0"};
        }};
}

}  // namespace

std::uint64_t thread_stack_bytes(const Node& node) {
    // With no limit, glibc falls back to a small default: this one on x86-64 and Arm.
    const std::uint64_t limit = read_limit(node, "stack size").soft;
    return limit == unlimited ? 2 * MiB : std::max(limit, 16 * KiB);
}

std::vector<ThreadBound> thread_bounds(const Node& node, Verdict& verdict) {
    constexpr std::pair<const char*, Bound (*)(const Node&)> readers[] = {
        {"nproc", nproc_bound},
        {"address-space", address_space_bound},
        {"data", data_bound},
        {"stack", stack_bound},
        {"cgroup-pids", cgroup_bound},
        {"threads-max", threads_max_bound},
        {"pid-max", pid_max_bound},
        {"map-count", map_count_bound},
        {"overcommit", overcommit_bound},
    };
    std::vector<ThreadBound> bounds;
    for (const auto& reader : readers) {
        verdict.about(reader.first, [&] {
            if (Bound bound = reader.second(node)) bounds.push_back(std::move(*bound));
        });
    }
    return bounds;
}

}  // namespace cluster_check
