#include "checks/gpu/nvml.h"
#include "checks/gpu/nvml_abi.h"
#include "checks/gpu/rules.h"
#include "core/lists.h"

namespace cluster_check::gpu_health {
namespace {

constexpr ParamInfo params[] = {count,         model,           driver,          ecc,
                                nvlinks,       max_uncorrected, max_temperature, fail_slowdown,
                                max_processes, library};
constexpr Code codes[] = {wrong_count, lost,       no_driver,    no_library,    mismatch,    wedged,
                          unexpected,  ecc_errors, remap_failed, remap_pending, needs_reset, slowed,
                          too_hot,     slow_link,  nvlink_down,  no_fabric,     leftovers};

constexpr Tolerance tolerances[] = {{"count", Compare::capacity}, {"model", Compare::model}};

constexpr Duration wedged_after = 3min;

Reply ask(const Context& context) {
    return context.node.probe(nvml_probe,
                              {context.settings.find(library).value_or("libnvidia-ml.so.1")});
}

/// Fails the GPUs that are out of reach, and returns the others.
std::vector<Gpu> reachable_gpus(const Json& found, Verdict& verdict) {
    std::vector<Gpu> gpus;
    std::vector<Gpu> nameless;
    std::size_t index = 0;
    for (const Json& about : found["gpus"].items()) {
        const Json& error = about["error"];
        Gpu gpu{about["address"].text_or(fmt::format("GPU {}", index++)), about};
        if (error == nvml::no_permission || error == nvml::operating_system) continue;
        (about["address"].is_null() ? nameless : gpus).push_back(std::move(gpu));
    }
    // NVML gives no address for a lost GPU, but the kernel's driver still has it.
    const Strings unlisted = found["unlisted"].texts();
    for (std::size_t i = 0; i < nameless.size(); ++i) {
        if (unlisted.size() == nameless.size()) nameless[i].subject = unlisted[i];
        gpus.push_back(nameless[i]);
    }
    for (const auto& address : nameless.empty() ? unlisted : Strings{}) {
        verdict.fail(lost_gpu(address, "the driver has it, and NVML does not list it"));
    }
    std::erase_if(gpus, [&](const Gpu& gpu) {
        const bool gone =
            !gpu.about["error"].is_null() && gpu.about["error"] != nvml::reset_required;
        if (gone) verdict.fail(lost_gpu(gpu.subject, gpu.about["why"].text()));
        return gone;
    });
    return gpus;
}

/// The distinct values that the GPUs have for `key`.
Strings values_of(std::span<const Gpu> gpus, std::string_view key) {
    Strings values;
    for (const Gpu& gpu : gpus) {
        if (!gpu.about[key].is_null()) values.push_back(gpu.about[key].to_string());
    }
    sort_unique(values);
    return values;
}

void describe(std::span<const Gpu> gpus, const std::string& version, Verdict& verdict) {
    verdict.summary(fmt::format("{} x {}, driver {}", gpus.size(),
                                join(values_of(gpus, "model"), " or "), version));
    verdict.fact("driver", version);
    for (const char* key : {"model", "vbios", "ecc", "mig", "nvlinks"}) {
        const Strings values = values_of(gpus, key);
        if (values.size() == 1 && !gpus[0].about[key].is_null()) {
            verdict.fact(key, gpus[0].about[key]);
        } else if (!values.empty()) {
            verdict.fact(key, join(values, ", "));
        }
    }
    for (const Gpu& gpu : gpus) {
        for (const auto& [key, name] : {std::pair{"temperature", "celsius"},
                                        {"corrected", "corrected_errors"},
                                        {"busy", "busy_percent"}}) {
            if (!gpu.about[key].is_null()) verdict.metric(gpu.subject + "." + name, gpu.about[key]);
        }
    }
}

void judge_all(const Json& found, const Hardware& hardware, const Context& context,
               Verdict& verdict) {
    const Settings& settings = context.settings;
    // A job sees only its own GPUs through NVML, and all of them on the bus.
    const auto total = std::max(found["gpus"].items().size(), hardware.driven.size());
    judge_count(total + hardware.driverless.size(), settings, verdict);
    const std::string& version = found["driver"].text();
    if (settings.given(driver) && !settings[driver].matches(version)) {
        verdict.fail({
            .code = unexpected,
            .subject = "driver",
            .observed = "version " + version,
            .expected = settings[driver].text() + settings.cite(driver),
            .source = "nvmlSystemGetDriverVersion",
            .remedies = {Who::admin, "Install the site's version of the driver, and reboot."},
        });
    }
    std::vector<Gpu> gpus = reachable_gpus(found, verdict);
    const bool quiet = verdict.result().findings.empty();
    if (gpus.empty() && quiet && expects_gpus(settings)) {
        throw Unreadable{"the caller may use none of the GPUs: " + error_text(EACCES)};
    }
    if (gpus.empty() && quiet) {
        throw Skip{total == 0 ? "no NVIDIA GPU" : "this user or job may not use the GPUs"};
    }
    if (gpus.empty()) return;
    if (quiet && gpus.size() < total) {
        verdict.note(fmt::format("only {} of {} GPUs are open to this caller, and judged",
                                 gpus.size(), total));
    }
    describe(gpus, version, verdict);
    for (const Gpu& gpu : gpus) judge_gpu(gpu, settings, verdict);
    std::erase_if(gpus, [](const Gpu& gpu) { return !gpu.about["error"].is_null(); });
    verdict.about("NVLink", [&] { judge_fabric(gpus, hardware, context, verdict); });
    verdict.about("processes", [&] { judge_processes(gpus, context, verdict); });
}

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    const Hardware hardware = find_hardware(context.node);
    const std::string foreign =
        hardware.unsupported.empty() ? "" : "not supported: " + join(hardware.unsupported, ", ");
    const bool signs = !hardware.driven.empty() || hardware.driver_loaded || hardware.has_device;
    if (context.node.captured()) {
        if (settings.given(count) && hardware.bus_known) {
            judge_count(hardware.on_bus(), settings, verdict);
        }
        throw Skip{foreign.empty() ? "needs a live node" : foreign};
    }
    judge_driverless(hardware, settings, verdict);
    if (!signs && !settings.given(library)) {
        if (settings.given(count) || expects_gpus(settings) || !hardware.driverless.empty()) {
            judge_count(hardware.driverless.size(), settings, verdict);
        }
        if (verdict.result().findings.empty()) {
            throw Skip{foreign.empty() ? "no NVIDIA GPU" : foreign};
        }
        return;
    }
    if (!foreign.empty()) verdict.note(foreign);

    const Reply reply = ask(context);
    if (reply.waited() >= wedged_after) {
        return verdict.fail({
            .code = wedged,
            .observed = reply.why(),
            .expected = "an answer within seconds",
            .source = "NVML",
            .remedies = {Who::admin, "Look for Xids, then reboot. It may take a power cycle.",
                         "sudo cluster-check kernel.log"},
            .action = Action::hold,
        });
    }
    if (reply.error == 0 && !reply.value["gpus"].is_null()) {
        return judge_all(reply.value, hardware, context, verdict);
    }
    // The bus can be counted without NVML, unless a sandbox hides it.
    if (hardware.on_bus() != 0 || !hardware.has_device) {
        judge_count(hardware.on_bus(), settings, verdict);
    }
    judge_start(reply.require("NVML"), hardware, context, verdict);
}

std::vector<Pin> baseline(const Context& context) {
    const Hardware hardware = find_hardware(context.node);
    const Json found =
        hardware.driver_loaded || hardware.has_device || context.settings.given(library)
            ? ask(context).value
            : Json{};
    std::vector<Gpu> gpus;
    if (found.kind() == Json::Kind::object) {
        for (const Json& about : found["gpus"].items()) gpus.push_back({"", about});
    }
    const auto total = std::max(gpus.size(), hardware.driven.size());
    if (total == 0) return {};
    Json parameters = Json::object({{"count", total + hardware.driverless.size()}});
    const auto agree = [&](std::string_view key) {
        return gpus.size() == total && std::all_of(gpus.begin(), gpus.end(), [&](const Gpu& gpu) {
                   return !gpu.about[key].is_null() && gpu.about[key] == gpus[0].about[key];
               });
    };
    if (agree("model")) parameters.set(model.name, literal_pattern(gpus[0].about["model"].text()));
    if (agree("ecc")) parameters.set(ecc.name, gpus[0].about["ecc"]);
    if (agree("nvlinks") && gpus[0].about["nvlinks"] != 0) {
        parameters.set(nvlinks.name, gpus[0].about["nvlinks"]);
    }
    return {{plural(total, "NVIDIA GPU"), std::move(parameters)}};
}

constexpr Manual manual{
    .symptoms = R"(
CUDA finds fewer devices than the node has, or none, or reports 'system not yet initialized' or an
uncorrectable ECC error. nvidia-smi hangs. A job on many GPUs runs at the pace of one slow one.)",
    .cause = R"(
A GPU has fallen off the bus, has bad memory or is too hot; the driver was updated without a reboot,
or not rebuilt for a new kernel; Fabric Manager has stopped; or an old job's process still holds the
GPU's memory.)",
    .reads = R"(
The PCI bus, and then, only if there is a sign of an NVIDIA driver, libnvidia-ml.so.1 in a process of
its own. Other makers' GPUs are reported as not supported. GPUs reserved for virtual machines are
left out. Inside a job or container, all GPUs on the bus are counted, and those open to it are judged.

These fail: a compute GPU without driver or libraries; a version mismatch; a lost GPU; uncorrected
ECC errors since the last reset; a failed row remapping; a reset that the driver asks for; a fabric
that is not ready; and whatever the config expects in vain.

These warn: a pending remapping; clocks cut by heat or the power brake; a PCIe link below its best
while the GPU is at least 80% busy; fewer NVLinks than its siblings; a process on the GPU that
process.strays would report with its defaults. The power cap and an idle GPU's slow link are normal.

A call that hangs is an error. If it also outlives SIGKILL, later runs do not repeat it, and after
3 minutes they fail. Xids are for kernel.log.)",
    .cures = R"(
Most faults need a reset of the idle GPU, or a reboot; replace a GPU whose fault returns. If the
check takes seconds, keep the driver awake:

    sudo systemctl enable --now nvidia-persistenced

A GPU that is missing at boot leaves no trace, so set 'count', or use 'cluster-check baseline'.)",
};

}  // namespace

extern constexpr Check check{
    .id = "gpu.health",
    .summary = "NVIDIA GPUs are all there and sound",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .baseline = baseline,
    .timeout = 20s,  // Without persistence mode, each GPU takes a second or two to wake.
    .tolerances = tolerances,
};

}  // namespace cluster_check::gpu_health
