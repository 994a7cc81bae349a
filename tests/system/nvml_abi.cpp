// Compiles only if our declarations of NVML agree with NVIDIA's own header. See gpu.sh.
#include "checks/gpu/nvml_abi.h"

#include <nvml.h>

#include <cstddef>
#include <type_traits>

namespace cluster_check::nvml {

/// Our type for one of theirs.
template <class T>
struct Ours : std::conditional<std::is_enum_v<T> && sizeof(T) == sizeof(Enum), Enum, T> {};
template <class T>
struct Ours<T*> : std::add_pointer<typename Ours<T>::type> {};
template <class Result, class... Parameters>
struct Ours<Result(Parameters...)> {
    using type = typename Ours<Result>::type(typename Ours<Parameters>::type...);
};
template <>
struct Ours<nvmlDevice_t> : std::type_identity<Device> {};

#define SAME_STRUCT(ours, theirs)                      \
    template <>                                        \
    struct Ours<theirs> : std::type_identity<ours> {}; \
    static_assert(sizeof(ours) == sizeof(theirs) && alignof(ours) == alignof(theirs))

#define SAME_MEMBER(ours, our_member, theirs, their_member)             \
    static_assert(                                                      \
        offsetof(ours, our_member) == offsetof(theirs, their_member) && \
        std::is_same_v<decltype(ours{}.our_member), Ours<decltype(theirs{}.their_member)>::type>)

SAME_STRUCT(PciInfo, nvmlPciInfo_t);
SAME_MEMBER(PciInfo, domain, nvmlPciInfo_t, domain);
SAME_MEMBER(PciInfo, bus, nvmlPciInfo_t, bus);
SAME_MEMBER(PciInfo, device, nvmlPciInfo_t, device);
SAME_STRUCT(Utilization, nvmlUtilization_t);
SAME_MEMBER(Utilization, gpu, nvmlUtilization_t, gpu);
SAME_STRUCT(FieldValue, nvmlFieldValue_t);
SAME_MEMBER(FieldValue, field, nvmlFieldValue_t, fieldId);
SAME_MEMBER(FieldValue, scope, nvmlFieldValue_t, scopeId);
SAME_MEMBER(FieldValue, type, nvmlFieldValue_t, valueType);
SAME_MEMBER(FieldValue, status, nvmlFieldValue_t, nvmlReturn);
SAME_MEMBER(FieldValue, value.narrow, nvmlFieldValue_t, value.uiVal);
SAME_MEMBER(FieldValue, value.wide, nvmlFieldValue_t, value.ullVal);
SAME_STRUCT(FabricInfo, nvmlGpuFabricInfo_t);
SAME_MEMBER(FabricInfo, status, nvmlGpuFabricInfo_t, status);
SAME_MEMBER(FabricInfo, state, nvmlGpuFabricInfo_t, state);
SAME_STRUCT(ProcessInfo, nvmlProcessInfo_t);
SAME_MEMBER(ProcessInfo, pid, nvmlProcessInfo_t, pid);

#define SAME_FUNCTION(name, ...) static_assert(std::is_same_v<name, Ours<decltype(::name)>::type>);
NVML_FUNCTIONS(SAME_FUNCTION)

static_assert(success == NVML_SUCCESS);
static_assert(invalid_argument == NVML_ERROR_INVALID_ARGUMENT);
static_assert(not_supported == NVML_ERROR_NOT_SUPPORTED);
static_assert(no_permission == NVML_ERROR_NO_PERMISSION);
static_assert(insufficient_size == NVML_ERROR_INSUFFICIENT_SIZE);
static_assert(driver_not_loaded == NVML_ERROR_DRIVER_NOT_LOADED);
static_assert(function_not_found == NVML_ERROR_FUNCTION_NOT_FOUND);
static_assert(gpu_is_lost == NVML_ERROR_GPU_IS_LOST);
static_assert(reset_required == NVML_ERROR_RESET_REQUIRED);
static_assert(operating_system == NVML_ERROR_OPERATING_SYSTEM);
static_assert(version_mismatch == NVML_ERROR_LIB_RM_VERSION_MISMATCH);
static_assert(deprecated == NVML_ERROR_DEPRECATED);
static_assert(unknown_error == NVML_ERROR_UNKNOWN);

static_assert(corrected == NVML_MEMORY_ERROR_TYPE_CORRECTED);
static_assert(uncorrected == NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
static_assert(since_driver_load == NVML_VOLATILE_ECC);
static_assert(enabled == NVML_FEATURE_ENABLED && enabled == NVML_DEVICE_MIG_ENABLE);
static_assert(core_sensor == NVML_TEMPERATURE_GPU);
static_assert(unsigned_value == NVML_VALUE_TYPE_UNSIGNED_INT);

static_assert(idle == nvmlClocksEventReasonGpuIdle);
static_assert(hardware_slowdown == nvmlClocksThrottleReasonHwSlowdown);
static_assert(software_thermal == nvmlClocksEventReasonSwThermalSlowdown);
static_assert(hardware_thermal == nvmlClocksThrottleReasonHwThermalSlowdown);
static_assert(power_brake == nvmlClocksThrottleReasonHwPowerBrakeSlowdown);

static_assert(recovery_field == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
static_assert(recover_by_reset == NVML_GPU_RECOVERY_ACTION_GPU_RESET);
static_assert(recover_by_reboot == NVML_GPU_RECOVERY_ACTION_NODE_REBOOT);
static_assert(recover_by_draining_peers == NVML_GPU_RECOVERY_ACTION_DRAIN_P2P);
static_assert(recover_by_drain_and_reset == NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET);

static_assert(fabric_not_started == NVML_GPU_FABRIC_STATE_NOT_STARTED);
static_assert(fabric_in_progress == NVML_GPU_FABRIC_STATE_IN_PROGRESS);
static_assert(fabric_completed == NVML_GPU_FABRIC_STATE_COMPLETED);

static_assert(most_links <= NVML_NVLINK_MAX_LINKS);
static_assert(longest_text >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(longest_text >= NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE);
static_assert(longest_text >= NVML_DEVICE_VBIOS_VERSION_BUFFER_SIZE);

}  // namespace cluster_check::nvml
