// The parameters and findings of gpu.health, and the parts that judge by them.
#pragma once

#include "checks/check.h"
#include "checks/gpu/hardware.h"

namespace cluster_check::gpu_health {

inline constexpr Param<Count> count{"count", "", "How many NVIDIA GPUs the node has."};
inline constexpr Param<Match> model{"model", "", "The name of each, such as *H100*."};
inline constexpr Param<Match> driver{"driver", "", "The driver's version."};
inline constexpr Param<Flag> ecc{"ecc", "", "Whether ECC is switched on."};
inline constexpr Param<Count> nvlinks{"nvlinks", "", "NVLinks that must be active on each."};
inline constexpr Param<Count> max_uncorrected{"max_uncorrected", "0",
                                              "ECC errors of each since its last reset."};
inline constexpr Param<Count> max_temperature{"max_temperature", "", "In degrees Celsius."};
inline constexpr Param<Flag> fail_slowdown{"fail_slowdown", "false",
                                           "Fail, and not only warn, when one is slowed."};
inline constexpr Param<Count> max_processes{
    "max_processes", "", "Processes that may compute on each; 0 in an epilogue."};
inline constexpr Param<Path> library{"library", "",
                                     "The library to load, if not libnvidia-ml.so.1."};

inline constexpr Code wrong_count{"count", "the number of GPUs is not the expected one"};
inline constexpr Code lost{"gpu-lost", "the GPU is out of reach"};
inline constexpr Code no_driver{"no-driver", "the GPU has no working driver"};
inline constexpr Code no_library{"no-library", "NVIDIA's libraries are missing or broken"};
inline constexpr Code mismatch{"driver-mismatch", "the driver and its libraries differ in version"};
inline constexpr Code wedged{"wedged", "the GPU driver has stopped answering"};
inline constexpr Code unexpected{"unexpected", "it is not as the config expects"};
inline constexpr Code ecc_errors{"ecc-uncorrected", "the GPU's memory has uncorrected errors"};
inline constexpr Code remap_failed{"remap-failed", "the GPU could not replace bad memory"};
inline constexpr Code remap_pending{"remap-pending",
                                    "the GPU will replace bad memory at its next reset"};
inline constexpr Code needs_reset{"needs-reset", "the driver asks for a reset"};
inline constexpr Code slowed{"slowdown", "heat or power is slowing the GPU down"};
inline constexpr Code too_hot{"too-hot", "the GPU is too hot"};
inline constexpr Code slow_link{"slow-link", "a busy GPU has a slow PCIe link"};
inline constexpr Code nvlink_down{"nvlink-down", "NVLinks are down"};
inline constexpr Code no_fabric{"fabric-manager", "the NVLink fabric is not ready"};
inline constexpr Code leftovers{"leftover", "processes are left on the GPU"};

/// One GPU as NVML describes it; see checks/gpu/nvml.h for what it may lack.
struct Gpu {
    std::string subject;  ///< Its PCI address, or "GPU 3" if that is not known.
    Json about;
};

/// Whether the config counts on there being some.
bool expects_gpus(const Settings& settings);

void judge_count(std::uint64_t found, const Settings& settings, Verdict& verdict);
void judge_driverless(const Hardware& hardware, const Settings& settings, Verdict& verdict);
/// For an NVML that could not be loaded, or would not start. May throw Skip or Unreadable.
void judge_start(const Json& found, const Hardware& hardware, const Context& context,
                 Verdict& verdict);

/// One GPU by itself.
void judge_gpu(const Gpu& gpu, const Settings& settings, Verdict& verdict);

// These take the GPUs that answer.
void judge_fabric(std::span<const Gpu> gpus, const Hardware& hardware, const Context& context,
                  Verdict& verdict);
void judge_processes(std::span<const Gpu> gpus, const Context& context, Verdict& verdict);

Problem lost_gpu(const std::string& subject, std::string observed);
Remedy reset_gpu(const Gpu& gpu, std::string advice);

}  // namespace cluster_check::gpu_health
