#include "checks/check.h"
#include "checks/gpu/hardware.h"
#include "node/machine.h"
#include "node/slurm.h"

namespace cluster_check::slurm_node {
namespace {

constexpr Code few_cpus{"cpus-low", "the node has fewer CPUs than Slurm hands out"};
constexpr Code little_memory{"memory-low", "the node has less memory than Slurm hands out"};
constexpr Code few_gpus{"gpus-low", "the node has fewer GPUs than Slurm hands out"};
constexpr Code codes[] = {few_cpus, little_memory, few_gpus};

struct Gpus {
    std::uint64_t count = 0;
    bool slices = false;  ///< Some are parts of a GPU, of a type such as 1g.10gb.
};

/// From "gpu:a100:4,gpu:2(S:0-1),mps:400".
Gpus gpus_in(std::string_view gres) {
    Gpus gpus;
    for (const auto item : split(gres, ',')) {
        const auto parts = split(cut(item, '(').first, ':');
        if (parts.empty() || lowercase(parts[0]) != "gpu") continue;
        gpus.count = capped_sum(gpus.count, to_unsigned(parts.back()).value_or(1));
        gpus.slices = gpus.slices || glob_matches("*[0-9]g.[0-9]*", item);
    }
    return gpus;
}

bool has_mig_instances(const Node& node) {
    const std::string folder = "/proc/driver/nvidia/capabilities";
    const auto gpus = find_numbered(node, folder, "gpu");
    return std::any_of(gpus.begin(), gpus.end(), [&](std::uint64_t gpu) {
        return !find_numbered(node, fmt::format("{}/gpu{}/mig", folder, gpu), "gi").empty();
    });
}

/// Nothing where the PCI bus does not show how many GPUs Slurm may rightly count.
std::optional<std::uint64_t> count_gpus(const Node& node, const Gpus& promised) {
    const auto found = gpu_health::find_hardware(node);
    const bool off_the_bus = found.on_bus() == 0 && found.has_device;
    const bool other_maker = found.on_bus() < promised.count && !found.unsupported.empty();
    if (!found.bus_known || off_the_bus || other_maker) return std::nullopt;
    if (found.on_bus() > 0 && (promised.slices || has_mig_instances(node))) return std::nullopt;
    return found.on_bus();
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const auto promised = find_slurm_resources(node);
    if (!promised) throw Skip{"no slurm.conf names this node"};
    Strings seen;
    const auto lacks = [&](const Code& code, const char* subject, std::string observed,
                           const std::string& expected, Remedy look) {
        verdict.report(
            promised->overrides ? Status::warn : Status::fail,
            {
                .code = code,
                .subject = subject,
                .observed = std::move(observed),
                .expected = fmt::format("{}  ({})", expected, promised->config),
                .remedies = {std::move(look),
                             Remedy{Who::admin,
                                    "If the hardware is as it should be, correct the node's line "
                                    "in slurm.conf. This prints what slurmd finds:",
                                    "slurmd -C"}},
            });
    };

    verdict.about("CPUs", [&] {
        const std::uint64_t online = online_cpus(node).size();
        const std::uint64_t wanted = std::max(promised->cpus, promised->threads);
        verdict.fact("cpus", promised->cpus);
        seen.push_back(fmt::format("{} of {}", promised->cpus, plural(online, "CPU")));
        if (online >= wanted) return;
        lacks(few_cpus, "CPUs", plural(online, "CPU") + " online", fmt::format("{}", wanted),
              {Who::admin, "See whether CPUs are offline, or SMT is off.", "lscpu"});
    });
    verdict.about("RealMemory", [&] {
        const std::uint64_t megabytes = read_meminfo(node, "MemTotal") / MiB;
        const std::uint64_t wanted =
            capped_sum(capped_product(promised->memory_mb, promised->least_memory_percent), 99) /
            100;
        verdict.fact("memory_mb", promised->memory_mb);
        seen.push_back(fmt::format("{} of {} MiB", promised->memory_mb, megabytes));
        if (megabytes >= wanted) return;
        lacks(little_memory, "RealMemory", fmt::format("{} MiB", megabytes),
              fmt::format("at least {} MiB", wanted),
              {Who::admin,
               "A few MiB go with a new kernel or BIOS. For more than that, look for a lost DIMM.",
               "sudo dmidecode --type memory"});
    });
    verdict.about("Gres", [&] {
        const Gpus gpus = gpus_in(promised->gres);
        verdict.fact("gpus", gpus.count);
        if (gpus.count == 0) return;
        const auto found = count_gpus(node, gpus);
        if (!found) return verdict.note("the GPUs are not compared: the PCI bus cannot count them");
        seen.push_back(fmt::format("{} of {}", gpus.count, plural(*found, "GPU")));
        if (*found >= gpus.count) return;
        lacks(few_gpus, "Gres", plural(*found, "GPU") + " on the PCI bus", promised->gres,
              {Who::admin, "See which GPU is missing; a power cycle may bring it back.",
               "lspci -d 10de:"});
    });
    if (seen.empty() && verdict.result().findings.empty())
        throw Skip{"the CPUs and memory were not captured"};
    verdict.summary("Slurm hands out " + join(seen, ", "));
}

constexpr Manual manual{
    .symptoms = R"(
After a reboot or a restart of slurmd, the node is 'inval' or drained with 'Low RealMemory', 'Low
socket*core*thread count' or 'gres/gpu count reported lower than configured'. Until then, jobs are
given CPUs, memory or GPUs that are not there.)",
    .cause = R"(
A DIMM or GPU has dropped out, SMT was switched off, or a new kernel keeps a little more memory for
itself than the one under which RealMemory was measured. slurmd compares only when it registers.)",
    .reads = R"(
The node's NodeName line in slurm.conf, with its defaults and includes; no daemon is asked. The online
CPUs, MemTotal and the NVIDIA GPUs on the PCI bus must be at least what it says, allowing for
node_reg_mem_percent. More is fine. With SlurmdParameters=config_overrides, less only warns.

GPUs that are cut into MIG instances, or of another maker, are not compared.)",
    .cures = R"(
Mend the hardware, or correct the line. Set RealMemory a few percent below what this prints:

    slurmd -C)",
};

}  // namespace

extern constexpr Check check{
    .id = "slurm.node",
    .summary = "The node has the CPUs, memory and GPUs that slurm.conf gives it",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
};

}  // namespace cluster_check::slurm_node
