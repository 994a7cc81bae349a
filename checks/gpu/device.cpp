// Judging one GPU by itself.
#include "checks/gpu/nvml_abi.h"
#include "checks/gpu/rules.h"

namespace cluster_check::gpu_health {
namespace {

/// " -i ADDRESS" for nvidia-smi.
std::string selector(const Gpu& gpu) {
    return " -i " +
           shell_quote(gpu.subject.starts_with("GPU ") ? gpu.subject.substr(4) : gpu.subject);
}

std::uint64_t number(const Gpu& gpu, std::string_view key) {
    return gpu.about[key].is_null() ? 0 : gpu.about[key].count();
}

/// Whether the config gives `param`, and the GPU says enough to judge it.
bool can_judge(const Gpu& gpu, std::string_view key, const ParamInfo& param,
               const Settings& settings, Verdict& verdict) {
    if (!settings.given(param)) return false;
    if (gpu.about[key].is_null()) {
        verdict.unknown(gpu.subject, fmt::format("NVML says nothing to judge '{}' by", param.name));
    }
    return !gpu.about[key].is_null();
}

void judge_identity(const Gpu& gpu, const Settings& settings, Verdict& verdict) {
    if (can_judge(gpu, "model", model, settings, verdict) &&
        !settings[model].matches(gpu.about["model"].text())) {
        verdict.fail({
            .code = unexpected,
            .subject = gpu.subject,
            .observed = gpu.about["model"].text(),
            .expected = settings[model].text() + settings.cite(model),
            .source = "nvmlDeviceGetName",
            .remedies = {Who::admin, "Fit the right GPU, or correct the config.", "nvidia-smi -L"},
        });
    }
    if (can_judge(gpu, "ecc", ecc, settings, verdict) && gpu.about["ecc"].flag() != settings[ecc]) {
        verdict.fail({
            .code = unexpected,
            .subject = gpu.subject,
            .observed = settings[ecc] ? "ECC off" : "ECC on",
            .expected = (settings[ecc] ? "ECC on" : "ECC off") + settings.cite(ecc),
            .source = "nvmlDeviceGetEccMode",
            .remedies = {Who::admin, "Switch it, then reboot.",
                         fmt::format("sudo nvidia-smi -e {:d}{}", settings[ecc], selector(gpu))},
        });
    }
}

void judge_memory(const Gpu& gpu, const Settings& settings, Verdict& verdict) {
    const auto allowed = settings[max_uncorrected];
    if (const auto errors = number(gpu, "uncorrected"); errors > allowed) {
        verdict.fail({
            .code = ecc_errors,
            .subject = gpu.subject,
            .observed = plural(errors, "uncorrected error") + " since its last reset",
            .expected = (allowed == 0 ? "none" : fmt::format("at most {}", allowed)) +
                        settings.cite(max_uncorrected),
            .source = "nvmlDeviceGetTotalEccErrors",
            .remedies = reset_gpu(gpu, "Reset it once it is idle. If errors recur, replace it."),
            .action = Action::hold,
        });
    }
    if (gpu.about["repair_failed"] == true) {
        verdict.fail({
            .code = remap_failed,
            .subject = gpu.subject,
            .observed = "a row remapping has failed",
            .expected = "spare rows for all bad memory",
            .source = "nvmlDeviceGetRemappedRows",
            .remedies = {Who::admin, "Have the GPU replaced. The vendor will want this:",
                         "nvidia-smi -q -d ECC,ROW_REMAPPER" + selector(gpu)},
            .action = Action::hold,
        });
    } else if (gpu.about["repair_pending"] == true) {
        verdict.warn({
            .code = remap_pending,
            .subject = gpu.subject,
            .observed = "rows or pages await replacement",
            .expected = "none pending",
            .source = "nvmlDeviceGetRemappedRows",
            .remedies = reset_gpu(gpu, "Reset it once it is idle."),
        });
    }
}

void judge_recovery(const Gpu& gpu, Verdict& verdict) {
    const auto action = gpu.about["error"] == nvml::reset_required ? nvml::recover_by_reset
                                                                   : number(gpu, "recovery");
    if (action == 0) return;
    const bool reboot = action == nvml::recover_by_reboot;
    const bool known = action <= nvml::recover_by_drain_and_reset;
    verdict.report(
        known ? Status::fail : Status::warn,
        {
            .code = needs_reset,
            .subject = gpu.subject,
            .observed = reboot  ? "the node must be rebooted"
                        : known ? "the GPU must be drained and reset"
                                : fmt::format("recovery action {}", action),
            .expected = "no recovery action",
            .source = "NVML",
            .remedies =
                reboot ? Remedy{Who::admin, "Save a bug report, then reboot.",
                                "sudo nvidia-bug-report.sh"}
                       : reset_gpu(gpu, "Reset it once it is idle. kernel.log may show the cause."),
        });
}

void judge_speed(const Gpu& gpu, const Settings& settings, Verdict& verdict) {
    const auto reasons = number(gpu, "slowdown");
    const bool busy = number(gpu, "busy") >= 80 && (reasons & nvml::idle) == 0;
    Strings causes;
    if ((reasons & nvml::power_brake) != 0) causes.emplace_back("the power supply's brake");
    if ((reasons & nvml::hardware_thermal) != 0 ||
        (busy && (reasons & nvml::software_thermal) != 0)) {
        causes.emplace_back("heat");
    }
    // By itself this one also shows for a moment whenever the clocks change.
    if (causes.empty() && busy && (reasons & nvml::hardware_slowdown) != 0) {
        causes.emplace_back("its hardware's protection");
    }
    const Remedy cool{Who::admin,
                      "Check the fans, the heat sink, the power cables and the power supplies.",
                      "nvidia-smi -q -d PERFORMANCE,TEMPERATURE,POWER" + selector(gpu)};
    if (!causes.empty()) {
        verdict.report(
            settings[fail_slowdown] ? Status::fail : Status::warn,
            {
                .code = slowed,
                .subject = gpu.subject,
                .observed = "clocks cut by " + join(causes, " and "),
                .expected = "no slowdown but for the power cap" + settings.cite(fail_slowdown),
                .source = "nvmlDeviceGetCurrentClocksEventReasons",
                .remedies = cool,
                .action = Action::hold,
            });
    }
    if (can_judge(gpu, "temperature", max_temperature, settings, verdict) &&
        number(gpu, "temperature") > settings[max_temperature]) {
        verdict.fail({
            .code = too_hot,
            .subject = gpu.subject,
            .observed = fmt::format("{} C", number(gpu, "temperature")),
            .expected = fmt::format("at most {} C{}", settings[max_temperature],
                                    settings.cite(max_temperature)),
            .source = "nvmlDeviceGetTemperature",
            .remedies = cool,
            .action = Action::hold,
        });
    }
    // An idle GPU slows its link to save power.
    const auto below = [&](std::string_view now, std::string_view most) {
        return number(gpu, now) != 0 && number(gpu, now) < number(gpu, most);
    };
    if (!busy || !(below("generation", "max_generation") || below("width", "max_width"))) return;
    verdict.warn({
        .code = slow_link,
        .subject = gpu.subject,
        .observed = fmt::format("Gen{} x{} while {}% busy", number(gpu, "generation"),
                                number(gpu, "width"), number(gpu, "busy")),
        .expected =
            fmt::format("Gen{} x{}", number(gpu, "max_generation"), number(gpu, "max_width")),
        .source = "nvmlDeviceGetCurrPcieLinkGeneration",
        .remedies = {Who::admin,
                     "Look for a setting that pins the link's speed, or else reseat the GPU.",
                     "nvidia-smi -q" + selector(gpu)},
    });
}

}  // namespace

Remedy reset_gpu(const Gpu& gpu, std::string advice) {
    return {Who::admin, std::move(advice), "sudo nvidia-smi --gpu-reset" + selector(gpu)};
}

Problem lost_gpu(const std::string& subject, std::string observed) {
    return {
        .code = lost,
        .subject = subject,
        .observed = std::move(observed),
        .expected = "a GPU that answers",
        .source = "NVML",
        .remedies = {Who::admin,
                     "Save a bug report and power-cycle. If it recurs, reseat or replace the GPU.",
                     "sudo nvidia-bug-report.sh"},
        .action = Action::hold,
    };
}

void judge_gpu(const Gpu& gpu, const Settings& settings, Verdict& verdict) {
    judge_recovery(gpu, verdict);
    judge_memory(gpu, settings, verdict);
    if (!gpu.about["error"].is_null()) return;
    judge_identity(gpu, settings, verdict);
    judge_speed(gpu, settings, verdict);
    if (gpu.about["trouble"].is_text()) verdict.unknown(gpu.subject, gpu.about["trouble"].text());
}

}  // namespace cluster_check::gpu_health
