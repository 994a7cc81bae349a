// Judging the processes that compute on the GPUs.
#include "checks/gpu/rules.h"
#include "checks/process/jobs.h"

namespace cluster_check::gpu_health {
namespace {

/// Takes pids. Replies with an object of {name, stray} for those that can be seen from here.
Reply identify_processes(const ProbeCall& call) {
    using namespace process_table;
    const Table& table = read_table(call.node);
    const auto strays = find_strays(call.node, {}).list;
    Json known = Json::object();
    for (const auto& pid : call.args) {
        const Process* const process = table.find(static_cast<pid_t>(to_unsigned(pid).value_or(0)));
        if (process == nullptr) continue;
        const bool stray = std::any_of(strays.begin(), strays.end(),
                                       [&](const Stray& one) { return one.process == process; });
        known.set(pid, Json::object({{"name", process->name}, {"stray", stray}}));
    }
    return {std::move(known)};
}

constexpr Probe identify_probe{"gpu.processes", Probe::Runs::here, identify_processes, true};

Strings pids_on(const Gpu& gpu) {
    Strings pids;
    for (const Json& pid : gpu.about["pids"].items()) pids.push_back(pid.to_string());
    return pids;
}

}  // namespace

void judge_processes(std::span<const Gpu> gpus, const Context& context, Verdict& verdict) {
    const auto bound = context.settings.find(max_processes);
    Strings all;
    for (const Gpu& gpu : gpus) {
        for (auto& pid : pids_on(gpu)) all.push_back(std::move(pid));
        if (bound && gpu.about["pids"].is_null()) {
            verdict.unknown(gpu.subject, "NVML does not list its processes");
        }
    }
    if (all.empty()) return;
    const Json known = context.node.probe(identify_probe, all).require("the process table");
    for (const Gpu& gpu : gpus) {
        Strings pids = pids_on(gpu);
        std::erase_if(pids, [&](const std::string& pid) {
            const std::string name = known[pid]["name"].text_or("");
            const bool resident = name.starts_with("nvidia-cuda-mps") || name == "nv-hostengine";
            return resident || (!bound && known[pid]["stray"] != true);
        });
        if (pids.size() <= bound.value_or(0)) continue;
        Strings labels;
        for (const auto& pid : pids) {
            labels.push_back(fmt::format(
                "{} (pid {})", known[pid]["name"].text_or("a process out of sight"), pid));
        }
        verdict.report(
            bound ? Status::fail : Status::warn,
            {
                .code = leftovers,
                .subject = gpu.subject,
                .observed = join_some(labels, 5),
                .expected =
                    bound ? fmt::format("at most {}{}", plural(*bound, "process", "processes"),
                                        context.settings.cite(max_processes))
                          : "only the processes of jobs",
                .source = "nvmlDeviceGetComputeRunningProcesses",
                .remedies =
                    {Remedy{Who::admin, "See what they are, and end them if their job is over.",
                            "ps -f -p " + join(pids, ",")},
                     reset_gpu(gpu, "If they have gone and their memory has not, reset the GPU.")},
            });
    }
}

}  // namespace cluster_check::gpu_health
