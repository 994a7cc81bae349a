// Judging the NVLinks between the GPUs, and the switches that join them.
#include "checks/gpu/nvml_abi.h"
#include "checks/gpu/rules.h"
#include "node/processes.h"

namespace cluster_check::gpu_health {
namespace {

Reply find_fabric_manager(const ProbeCall& call) {
    const auto& all = read_processes(call.node);
    return {std::any_of(all.begin(), all.end(), [](const sys::ProcessStat& process) {
        return process.alive() && process.name == "nv-fabricmanage";  // Cut to 15 bytes.
    })};
}

constexpr Probe manager_probe{"gpu.fabric-manager", Probe::Runs::here, find_fabric_manager, true};

std::uint64_t active_links(const Gpu& gpu) {
    return gpu.about["nvlinks"].is_null() ? 0 : gpu.about["nvlinks"].count();
}

void judge_links(const Gpu& gpu, std::span<const Gpu> all, bool switched, const Settings& settings,
                 Verdict& verdict) {
    if (gpu.about["mig"] == true) return;  // Partitioning switches NVLink off.
    const auto wanted = settings.find(nvlinks);
    if (gpu.about["nvlinks"].is_null()) {
        if (wanted) verdict.unknown(gpu.subject, "NVML says nothing of its NVLinks");
        return;
    }
    std::uint64_t usual = 0;
    for (const Gpu& other : all) {
        if (other.about["model"] == gpu.about["model"]) {
            usual = std::max(usual, active_links(other));
        }
    }
    const auto active = active_links(gpu);
    // Among cards that are bridged in pairs, one may have no bridge.
    if (active >= wanted.value_or(usual) || (!wanted && active == 0 && !switched)) return;
    verdict.report(
        wanted ? Status::fail : Status::warn,
        {
            .code = nvlink_down,
            .subject = gpu.subject,
            .observed = plural(active, "active link"),
            .expected = wanted ? fmt::format("at least {}{}", *wanted, settings.cite(nvlinks))
                               : fmt::format("{}, like its siblings", usual),
            .source = "nvmlDeviceGetNvLinkState",
            .remedies =
                {Who::admin,
                 "See which are down, and reboot. If they stay down, reseat the GPU or its bridge.",
                 "nvidia-smi nvlink --status"},
        });
}

void fail_fabric(std::string observed, std::string source, Verdict& verdict) {
    verdict.fail({
        .code = no_fabric,
        .observed = std::move(observed),
        .expected = "every GPU registered with a running Fabric Manager",
        .source = std::move(source),
        .remedies = {Who::admin, "Restart it. Its version must be exactly the driver's.",
                     "sudo systemctl restart nvidia-fabricmanager"},
    });
}

}  // namespace

void judge_fabric(std::span<const Gpu> gpus, const Hardware& hardware, const Context& context,
                  Verdict& verdict) {
    Strings waiting;
    bool any_registers = false;
    for (const Gpu& gpu : gpus) {
        judge_links(gpu, gpus, hardware.has_switch, context.settings, verdict);
        const Json& state = gpu.about["fabric"];
        any_registers = any_registers || (!state.is_null() && state != 0);
        const bool unfinished =
            state == nvml::fabric_not_started || state == nvml::fabric_in_progress;
        if (gpu.about["fabric_error"].is_text()) {
            waiting.push_back(
                fmt::format("{} ({})", gpu.subject, gpu.about["fabric_error"].text()));
        } else if (unfinished && (hardware.has_switch || active_links(gpu) != 0)) {
            waiting.push_back(gpu.subject);
        }
    }
    if (!waiting.empty()) {
        return fail_fabric("not registered: " + join_some(waiting, 4), "nvmlDeviceGetGpuFabricInfo",
                           verdict);
    }

    // GPUs before Hopper do not say, so the daemon is all that there is to see.
    if (!hardware.has_switch || any_registers) return;
    const Node& node = context.node;
    if (node.probe(manager_probe).require("the process table").flag()) return;
    if (in_container(node) || others_are_hidden(node)) {
        return verdict.note("cannot see from here whether Fabric Manager runs");
    }
    fail_fabric("the node has NVSwitches, and nv-fabricmanager is not running", "/proc", verdict);
}

}  // namespace cluster_check::gpu_health
