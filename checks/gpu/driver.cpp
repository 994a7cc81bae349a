// Judging what comes before any one GPU: their number, the driver and its libraries.
#include "checks/gpu/nvml_abi.h"
#include "checks/gpu/rules.h"

namespace cluster_check::gpu_health {
namespace {

/// A display card that is left unused is no fault, unless the config counts on it.
Status gravity(std::span<const Card> cards, const Settings& settings) {
    const bool compute =
        std::any_of(cards.begin(), cards.end(), [](auto& card) { return card.compute_only; });
    return compute || expects_gpus(settings) ? Status::fail : Status::warn;
}

}  // namespace

bool expects_gpus(const Settings& settings) {
    if (const auto wanted = settings.find(count)) return *wanted != 0;
    return settings.given(model) || settings.given(driver) || settings.given(nvlinks) ||
           settings.given(ecc);
}

void judge_count(std::uint64_t found, const Settings& settings, Verdict& verdict) {
    verdict.fact("count", found);
    const auto wanted = settings.find(count);
    if (wanted ? found == *wanted : found != 0 || !expects_gpus(settings)) return;
    verdict.fail({
        .code = wrong_count,
        .observed = plural(found, "NVIDIA GPU"),
        .expected = wanted ? fmt::format("{}{}", *wanted, settings.cite(count))
                           : "at least one, since the config describes them",
        .source = "/sys/bus/pci/devices",
        .remedies =
            {Who::admin,
             "See which are on the bus. For one that is not, cut the node's power, then reseat it.",
             "lspci -d 10de:"},
    });
}

void judge_driverless(const Hardware& hardware, const Settings& settings, Verdict& verdict) {
    for (const Card& card : hardware.driverless) {
        verdict.report(
            gravity({&card, 1}, settings),
            {
                .code = no_driver,
                .subject = card.address,
                .observed = hardware.driver_loaded
                                ? "NVIDIA's driver is loaded, and has not taken this GPU"
                                : "NVIDIA's driver is not loaded",
                .expected = "the driver nvidia",
                .source = "/sys/bus/pci/devices/" + card.address,
                .remedies = hardware.driver_loaded
                                ? Remedy{Who::admin, "See why the driver refused it.",
                                         "sudo dmesg | grep -E 'NVRM|nouveau'"}
                                : Remedy{Who::admin,
                                         "Load it. After a kernel update, it must be built again.",
                                         "sudo modprobe nvidia"},
            });
    }
}

void judge_start(const Json& found, const Hardware& hardware, const Context& context,
                 Verdict& verdict) {
    const Settings& settings = context.settings;
    const Json& error = found["error"];
    const std::string why = found["why"].text_or(found["unloadable"].text_or(""));
    if (error == nvml::version_mismatch) {
        return verdict.fail({
            .code = mismatch,
            .observed = why,
            .expected = "libraries of the loaded driver's version",
            .source = "nvmlInit",
            .remedies = {Who::admin, "Reboot, to load the updated driver. The one that runs now:",
                         "cat /proc/driver/nvidia/version"},
        });
    }
    if (error == nvml::gpu_is_lost) return verdict.fail(lost_gpu("", why));
    const bool barred = error == nvml::no_permission || error == nvml::operating_system;
    const bool nothing = found["absent"] == true || error == nvml::driver_not_loaded;
    const bool expected = expects_gpus(settings) || settings.given(library);
    const bool contained = in_container(context.node);
    if (!expected && barred) throw Skip{"this user or job may not use the GPUs"};
    if (!expected && nothing && contained) throw Skip{"this container was given no GPU"};
    if (!expected && nothing && hardware.driven.empty()) throw Skip{"no NVIDIA GPU is in use here"};
    if (error.is_null() && !contained && !settings.given(library)) {
        return verdict.report(
            gravity(hardware.driven, settings),
            {
                .code = no_library,
                .observed = why,
                .expected = "the libraries that come with NVIDIA's driver",
                .source = "dlopen",
                .remedies = {Who::admin,
                             "Install those of the driver's version, and refresh the cache.",
                             "sudo ldconfig"},
            });
    }
    const bool stub = error == nvml::driver_not_loaded && hardware.driver_loaded;
    throw Unreadable{
        "NVML: " + why +
        (stub ? "; the driver is loaded, so look for CUDA's stubs folder in LD_LIBRARY_PATH" : "")};
}

}  // namespace cluster_check::gpu_health
