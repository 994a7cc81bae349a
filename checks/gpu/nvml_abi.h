// The part of NVML's binary interface that we use, so that building needs nothing from NVIDIA.
// tests/system/nvml_abi.cpp compares all of it with their header.
#pragma once

namespace cluster_check::nvml {

using Return = unsigned;
using Enum = unsigned;
using Device = struct OpaqueDevice*;

inline constexpr Return success = 0;
inline constexpr Return invalid_argument = 2;
inline constexpr Return not_supported = 3;
inline constexpr Return no_permission = 4;
inline constexpr Return insufficient_size = 7;
inline constexpr Return driver_not_loaded = 9;
inline constexpr Return function_not_found = 13;
inline constexpr Return gpu_is_lost = 15;
inline constexpr Return reset_required = 16;
inline constexpr Return operating_system = 17;
inline constexpr Return version_mismatch = 18;
inline constexpr Return deprecated = 26;
inline constexpr Return unknown_error = 999;

inline constexpr Enum corrected = 0;
inline constexpr Enum uncorrected = 1;
inline constexpr Enum since_driver_load = 0;
inline constexpr Enum enabled = 1;
inline constexpr Enum core_sensor = 0;
inline constexpr Enum unsigned_value = 1;

// Why the clocks are low.
inline constexpr unsigned long long idle = 0x1;
inline constexpr unsigned long long hardware_slowdown = 0x8;
inline constexpr unsigned long long software_thermal = 0x20;
inline constexpr unsigned long long hardware_thermal = 0x40;
inline constexpr unsigned long long power_brake = 0x80;

inline constexpr unsigned recovery_field = 230;
inline constexpr unsigned recover_by_reset = 1;
inline constexpr unsigned recover_by_reboot = 2;
inline constexpr unsigned recover_by_draining_peers = 3;
inline constexpr unsigned recover_by_drain_and_reset = 4;

inline constexpr unsigned fabric_not_started = 1;
inline constexpr unsigned fabric_in_progress = 2;
inline constexpr unsigned fabric_completed = 3;

inline constexpr unsigned most_links = 18;
inline constexpr unsigned longest_text = 96;

struct PciInfo {
    char short_id[16];
    unsigned domain;
    unsigned bus;
    unsigned device;
    unsigned product;
    unsigned subsystem;
    char id[32];
};

struct Utilization {
    unsigned gpu;
    unsigned memory;
};

struct FieldValue {
    unsigned field;
    unsigned scope;
    long long time;
    long long latency;
    Enum type;
    Return status;
    union {
        unsigned narrow;
        unsigned long long wide;
    } value;
};

struct FabricInfo {
    unsigned char cluster[16];
    Return status;
    unsigned clique;
    unsigned char state;
};

struct ProcessInfo {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance;
    unsigned compute_instance;
};

/// Calls `EACH(name, result, parameters...)` for each function.
#define NVML_FUNCTIONS(EACH)                                                                    \
    EACH(nvmlInit_v2, Return, void)                                                             \
    EACH(nvmlErrorString, const char*, Return)                                                  \
    EACH(nvmlSystemGetDriverVersion, Return, char*, unsigned)                                   \
    EACH(nvmlDeviceGetCount_v2, Return, unsigned*)                                              \
    EACH(nvmlDeviceGetHandleByIndex_v2, Return, unsigned, Device*)                              \
    EACH(nvmlDeviceGetName, Return, Device, char*, unsigned)                                    \
    EACH(nvmlDeviceGetVbiosVersion, Return, Device, char*, unsigned)                            \
    EACH(nvmlDeviceGetPciInfo_v3, Return, Device, PciInfo*)                                     \
    EACH(nvmlDeviceGetUtilizationRates, Return, Device, Utilization*)                           \
    EACH(nvmlDeviceGetTemperature, Return, Device, Enum, unsigned*)                             \
    EACH(nvmlDeviceGetEccMode, Return, Device, Enum*, Enum*)                                    \
    EACH(nvmlDeviceGetMigMode, Return, Device, unsigned*, unsigned*)                            \
    EACH(nvmlDeviceGetTotalEccErrors, Return, Device, Enum, Enum, unsigned long long*)          \
    EACH(nvmlDeviceGetRemappedRows, Return, Device, unsigned*, unsigned*, unsigned*, unsigned*) \
    EACH(nvmlDeviceGetRetiredPagesPendingStatus, Return, Device, Enum*)                         \
    EACH(nvmlDeviceGetCurrentClocksEventReasons, Return, Device, unsigned long long*)           \
    EACH(nvmlDeviceGetCurrentClocksThrottleReasons, Return, Device, unsigned long long*)        \
    EACH(nvmlDeviceGetCurrPcieLinkGeneration, Return, Device, unsigned*)                        \
    EACH(nvmlDeviceGetMaxPcieLinkGeneration, Return, Device, unsigned*)                         \
    EACH(nvmlDeviceGetCurrPcieLinkWidth, Return, Device, unsigned*)                             \
    EACH(nvmlDeviceGetMaxPcieLinkWidth, Return, Device, unsigned*)                              \
    EACH(nvmlDeviceGetFieldValues, Return, Device, int, FieldValue*)                            \
    EACH(nvmlDeviceGetNvLinkState, Return, Device, unsigned, Enum*)                             \
    EACH(nvmlDeviceGetGpuFabricInfo, Return, Device, FabricInfo*)                               \
    EACH(nvmlDeviceGetComputeRunningProcesses_v3, Return, Device, unsigned*, ProcessInfo*)

// Each function's name is here the name of its type.
#define NVML_TYPE(name, result, ...) using name = result(__VA_ARGS__);
NVML_FUNCTIONS(NVML_TYPE)
#undef NVML_TYPE

}  // namespace cluster_check::nvml
