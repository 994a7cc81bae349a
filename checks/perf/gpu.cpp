#include "checks/check.h"
#include "checks/perf/tools.h"
#include "node/processes.h"

namespace cluster_check::perf_gpu {
namespace {

using namespace perf;

constexpr Code admin_only{"admin-only", "GPU counters are reserved for administrators"};
constexpr Code held_by_dcgm{"held-by-dcgm", "DCGM may hold the GPU counters"};
constexpr Code no_driver{"no-driver", "there is no NVIDIA driver to profile with"};
constexpr Code codes[] = {admin_only, held_by_dcgm, no_driver};

constexpr Tolerance tolerances[] = {{"*.why", Compare::never}};

constexpr const char* params_path = "/proc/driver/nvidia/params";

Reply find_dcgm(const ProbeCall& call) {
    for (const auto& process : read_processes(call.node)) {
        const bool is_dcgm = process.name == "nv-hostengine" || process.name == "dcgm-exporter";
        if (is_dcgm && process.alive()) return {process.name};
    }
    return {};
}

constexpr Probe dcgm_probe{"perf.dcgm", Probe::Runs::here, find_dcgm, true};

bool for_nsight(const Job& job) { return job.profiling.tool == Profiler::nsight; }

void judge_reservation(const Job& job, bool may_be_exempt, Verdict& verdict) {
    if (!may_be_exempt) verdict.fact("counters", false);
    verdict.fact("counters.why", "the driver reserves them for administrators");
    // A command line that asks for no counters settles it; the profiler's name alone does not.
    const bool demanded = job.profiling.gpu_counters;
    if (!demanded && !(for_nsight(job) && job.program.empty())) return;
    verdict.report(
        demanded && !may_be_exempt ? Status::fail : Status::warn,
        {
            .code = admin_only,
            .observed = "RmProfilingAdminOnly: 1",
            .expected = "0, for ncu and for nsys's GPU metrics",
            .source = params_path,
            .remedies = {Who::admin,
                         "Open them to users, then rebuild the initial RAM disk and reboot.",
                         "echo 'options nvidia NVreg_RestrictProfilingToAdminUsers=0' | "
                         "sudo tee /etc/modprobe.d/nvidia-profiling.conf"},
            .action = Action::none,
        });
}

void judge_dcgm(const Node& node, Verdict& verdict) {
    const Json daemon = node.probe(dcgm_probe).require("the process table");
    if (daemon.is_null()) return;
    verdict.warn({
        .code = held_by_dcgm,
        .observed = daemon.text() + " is running",
        .expected = "no other reader of the counters during the run",
        .source = "/proc",
        .remedies = {Who::admin,
                     "If it gathers profiling metrics, pause that, and --resume it later.",
                     "dcgmi profile --pause"},
    });
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Job& job = context.job;
    const auto params = find_text(node, params_path);
    if (!params) {
        if (!for_nsight(job) || node.captured()) throw Skip{"no NVIDIA driver"};
        verdict.fact("counters.why", "no NVIDIA driver is loaded");
        return verdict.warn({
            .code = no_driver,
            .observed = fmt::format("no {}", params_path),
            .expected = "NVIDIA's driver, for nsight",
            .source = params_path,
            .remedies = {Who::user, "Run this on a node with a GPU, inside the job."},
        });
    }
    const auto setting = field(*params, "RmProfilingAdminOnly");
    if (!setting) throw Skip{"the NVIDIA driver does not say who may profile"};
    const auto reserved = to_unsigned(*setting);
    if (!reserved) throw malformed(params_path, *setting, "a number for RmProfilingAdminOnly");
    verdict.fact("admin_only", *reserved != 0);
    verdict.summary(*reserved != 0 ? "GPU counters for root only" : "GPU counters");

    if (*reserved != 0 && !holds(node, Capability::sys_admin)) {
        // Only recent drivers honour CAP_PERFMON.
        judge_reservation(job, holds(node, Capability::perfmon), verdict);
    } else {
        verdict.fact("counters", true);
    }
    if (job.profiling.gpu_counters || (for_nsight(job) && job.program.empty())) {
        judge_dcgm(node, verdict);
    }
}

constexpr Manual manual{
    .symptoms = R"(
ncu, or nsys with GPU metrics, stops with ERR_NVGPUCTRPERM, or says that a driver resource is
unavailable.)",
    .cause = R"(
NVIDIA's driver keeps the performance counters for administrators unless told otherwise, because
they can show what other users' kernels do. They also serve one reader at a time, and DCGM takes
them while it gathers profiling metrics.)",
    .reads = R"(
RmProfilingAdminOnly in /proc/driver/nvidia/params, and the process table for nv-hostengine and
dcgm-exporter. The reservation is a deliberate default, so it warns only with --profiler nsight, and
fails only for a command that needs counters. A running DCGM only warns: it may be gathering nothing
that conflicts. Nothing here drains a node.)",
    .cures = R"(
Put this in a file under /etc/modprobe.d, rebuild the initial RAM disk, and reboot:

    options nvidia NVreg_RestrictProfilingToAdminUsers=0

Run 'dcgmi profile --pause' before a profiled job and 'dcgmi profile --resume' after it.)",
};

}  // namespace

extern constexpr Check check{
    .id = "perf.gpu",
    .summary = "Profilers may read the GPUs' counters",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = for_nsight,
    .tolerances = tolerances,
};

}  // namespace cluster_check::perf_gpu
