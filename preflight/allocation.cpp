#include "preflight/allocation.h"

#include <algorithm>

#include "checks/mpi/hostfile_format.h"
#include "node/caller.h"
#include "node/commands.h"

namespace cluster_check {
namespace {

std::optional<std::uint64_t> count_variable(const Node& node,
                                            std::initializer_list<const char*> names) {
    for (const char* name : names) {
        const auto count = to_unsigned(trim(find_variable(node, name).value_or("")));
        if (count > 0) return count;
    }
    return std::nullopt;
}

/// Slurm writes "2(x3),1" for 2, 2, 2, 1. Without a place, the most that any node has.
std::optional<std::uint64_t> tasks_at(std::string_view list, std::optional<std::uint64_t> place) {
    std::optional<std::uint64_t> most;
    std::uint64_t passed = 0;
    for (const auto item : split(list, ',')) {
        const auto [count, repeat] = cut(item, '(');
        const auto tasks = to_unsigned(count);
        passed +=
            repeat.size() > 2 ? to_unsigned(repeat.substr(1, repeat.size() - 2)).value_or(1) : 1;
        if (place && *place < passed) return tasks;
        most = std::max(most, tasks);
    }
    return most;
}

Allocation slurm_allocation(const Node& node, const std::string& id) {
    const bool inside = find_variable(node, "SLURMD_NODENAME").has_value();
    const auto place = to_unsigned(find_variable(node, "SLURM_NODEID").value_or(""));
    const std::string list = find_variable(node, "SLURM_TASKS_PER_NODE").value_or("");
    return {
        .job = "Slurm job " + id,
        .inside = inside,
        .total = count_variable(node, {"SLURM_NTASKS", "SLURM_NPROCS"}),
        .here =
            list.empty() ? count_variable(node, {"SLURM_NTASKS_PER_NODE"}) : tasks_at(list, place),
        .nodes = count_variable(node, {"SLURM_JOB_NUM_NODES", "SLURM_NNODES"}),
        .cpus_per_rank = count_variable(node, {"SLURM_CPUS_PER_TASK"}),
    };
}

/// LSB_MCPU_HOSTS is "host slots host slots ...".
Allocation lsf_allocation(const Node& node, const std::string& id, const std::string& host) {
    Allocation allocation{.job = "LSF job " + id,
                          .total = count_variable(node, {"LSB_DJOB_NUMPROC"})};
    const std::string list = find_variable(node, "LSB_MCPU_HOSTS").value_or("");
    const auto parts = words(list);
    std::optional<std::uint64_t> most;
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
        const auto slots = to_unsigned(parts[i + 1]);
        if (mpi_hostfile::same_host(parts[i], host)) allocation.here = slots;
        most = std::max(most, slots);
        sum += slots.value_or(0);
        allocation.nodes = allocation.nodes.value_or(0) + 1;
    }
    if (!allocation.here) allocation.here = most;
    if (!allocation.total && sum != 0) allocation.total = sum;
    if (parts.empty()) allocation.hostfile = find_variable(node, "LSB_DJOB_HOSTFILE").value_or("");
    return allocation;
}

}  // namespace

std::optional<Allocation> read_allocation(const Node& node, const std::string& host) {
    const auto text = [&](const char* name) { return find_variable(node, name).value_or(""); };
    // Each is known by its job's id, or in a hand-made environment by its other variables.
    const auto any = [&](std::initializer_list<const char*> names) {
        return std::any_of(names.begin(), names.end(),
                           [&](auto* name) { return !text(name).empty(); });
    };
    std::optional<Allocation> allocation;
    if (any({"SLURM_JOB_ID", "SLURM_NTASKS", "SLURM_TASKS_PER_NODE", "SLURM_NTASKS_PER_NODE"})) {
        allocation = slurm_allocation(node, text("SLURM_JOB_ID"));
    } else if (any({"PBS_JOBID", "PBS_NODEFILE"})) {
        allocation = {.job = "PBS job " + text("PBS_JOBID"),
                      .total = count_variable(node, {"PBS_NP"}),
                      .here = count_variable(node, {"PBS_NUM_PPN"}),
                      .nodes = count_variable(node, {"PBS_NUM_NODES"}),
                      .hostfile = text("PBS_NODEFILE")};
    } else if (any({"LSB_JOBID", "LSB_MCPU_HOSTS"})) {
        allocation = lsf_allocation(node, text("LSB_JOBID"), host);
    } else if (any({"PE_HOSTFILE", "NSLOTS"})) {
        allocation = {.job = "Grid Engine job " + text("JOB_ID"),
                      .total = count_variable(node, {"NSLOTS"}),
                      .nodes = count_variable(node, {"NHOSTS"}),
                      .hostfile = text("PE_HOSTFILE")};
    }
    if (allocation) allocation->job = trim(allocation->job);
    return allocation;
}

Strings submit_command(const Node& node) {
    if (find_program(node, "srun")) return {"srun", "--ntasks=1"};
    if (find_program(node, "qrsh")) return {"qrsh", "-V", "-cwd"};
    if (find_program(node, "bsub")) return {"bsub", "-I"};
    if (find_program(node, "qsub")) return {"qsub", "-V", "--"};
    return {};
}

}  // namespace cluster_check
