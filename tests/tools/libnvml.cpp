// Stands in for libnvidia-ml.so.1, with four healthy GPUs at 0000:10:00.0, 0000:11:00.0 and so on.
//
// $FAKE_NVML changes them, with words of the form KEY=NUMBER, or INDEX.KEY=NUMBER for one GPU. A
// function's name as a key makes it return that code. `hang` names a file that nvmlInit opens.
#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "checks/gpu/nvml_abi.h"

namespace nvml = cluster_check::nvml;
using nvml::Device, nvml::Enum, nvml::Return, nvml::FabricInfo, nvml::FieldValue, nvml::PciInfo,
    nvml::ProcessInfo, nvml::Utilization;

struct nvml::OpaqueDevice {
    unsigned index;
};

namespace {

nvml::OpaqueDevice devices[16];
bool initialised = false;

std::string text_of(const std::string& key) {
    const char* const given = std::getenv("FAKE_NVML");
    const std::string all = " " + std::string{given == nullptr ? "" : given} + " ";
    const auto at = all.find(" " + key + "=");
    if (at == std::string::npos) return "";
    const auto start = at + key.size() + 2;
    return all.substr(start, all.find(' ', start) - start);
}

unsigned setting(Device device, const std::string& key, unsigned usual = 0) {
    std::string text = device == nullptr ? "" : text_of(std::to_string(device->index) + "." + key);
    if (text.empty()) text = text_of(key);
    return text.empty() ? usual : static_cast<unsigned>(std::stoul(text, nullptr, 0));
}

/// Gives the answer, unless the function is set to fail.
template <class Value>
Return answer(const char* function, Device device, Value* place, Value value) {
    constexpr Return uninitialised = 1;
    if (!initialised) return uninitialised;
    if (const Return code = setting(device, function)) return code;
    *place = value;
    return nvml::success;
}

Return answer_text(const char* function, Device device, char* place, unsigned size,
                   const char* text) {
    if (std::snprintf(place, size, "%s", text) >= static_cast<int>(size)) {
        return nvml::insufficient_size;
    }
    return answer(function, device, place, text[0]);
}

}  // namespace

extern "C" {

// A definition that differs from the declared type does not compile.
#define DECLARE(name, ...) nvml::name name;
NVML_FUNCTIONS(DECLARE)

Return nvmlInit_v2() {
    if (const std::string path = text_of("hang"); !path.empty()) ::open(path.c_str(), O_RDONLY);
    if (setting(nullptr, "crash") != 0) std::abort();
    initialised = setting(nullptr, __func__) == nvml::success;
    return setting(nullptr, __func__);
}

const char* nvmlErrorString(Return code) { return code == nvml::gpu_is_lost ? "lost" : "refused"; }

Return nvmlSystemGetDriverVersion(char* text, unsigned size) {
    return answer_text(__func__, nullptr, text, size, "580.65.06");
}

Return nvmlDeviceGetCount_v2(unsigned* count) {
    return answer(__func__, nullptr, count, setting(nullptr, "count", 4));
}

Return nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
    if (index >= setting(nullptr, "count", 4)) return nvml::invalid_argument;
    devices[index].index = index;
    *device = &devices[index];
    return setting(*device, __func__);
}

Return nvmlDeviceGetName(Device device, char* text, unsigned size) {
    return answer_text(__func__, device, text, size, "Test GPU");
}

Return nvmlDeviceGetVbiosVersion(Device device, char* text, unsigned size) {
    return answer_text(__func__, device, text, size, "96.00.01");
}

Return nvmlDeviceGetPciInfo_v3(Device device, PciInfo* pci) {
    return answer(__func__, device, pci, {.bus = 0x10 + device->index});
}

Return nvmlDeviceGetUtilizationRates(Device device, Utilization* use) {
    return answer(__func__, device, use, {setting(device, "busy"), 0});
}

Return nvmlDeviceGetTemperature(Device device, Enum, unsigned* celsius) {
    return answer(__func__, device, celsius, setting(device, "temperature", 35));
}

Return nvmlDeviceGetEccMode(Device device, Enum* now, Enum* pending) {
    *pending = nvml::enabled;
    return answer(__func__, device, now, setting(device, "ecc", nvml::enabled));
}

Return nvmlDeviceGetMigMode(Device device, unsigned* now, unsigned* pending) {
    *pending = 0;
    return answer(__func__, device, now, setting(device, "mig"));
}

Return nvmlDeviceGetTotalEccErrors(Device device, Enum kind, Enum span, unsigned long long* count) {
    const unsigned lifetime = span == nvml::since_driver_load ? 0 : 7;
    return answer(
        __func__, device, count,
        0ULL + lifetime + setting(device, kind == nvml::uncorrected ? "uncorrected" : "corrected"));
}

Return nvmlDeviceGetRemappedRows(Device device, unsigned* corrected, unsigned* uncorrected,
                                 unsigned* pending, unsigned* failed) {
    if (const Return code = answer(__func__, device, corrected, 3U)) return code;
    *uncorrected = 2;
    *pending = setting(device, "remap_pending");
    *failed = setting(device, "remap_failed");
    return nvml::success;
}

Return nvmlDeviceGetRetiredPagesPendingStatus(Device device, Enum* pending) {
    return answer(__func__, device, pending, setting(device, "retire_pending"));
}

Return nvmlDeviceGetCurrentClocksEventReasons(Device device, unsigned long long* reasons) {
    return answer(__func__, device, reasons, 0ULL + setting(device, "slowdown"));
}

Return nvmlDeviceGetCurrentClocksThrottleReasons(Device device, unsigned long long* reasons) {
    return answer(__func__, device, reasons, 0ULL + setting(device, "slowdown"));
}

Return nvmlDeviceGetCurrPcieLinkGeneration(Device device, unsigned* generation) {
    return answer(__func__, device, generation, setting(device, "generation", 5));
}

Return nvmlDeviceGetMaxPcieLinkGeneration(Device device, unsigned* generation) {
    return answer(__func__, device, generation, 5U);
}

Return nvmlDeviceGetCurrPcieLinkWidth(Device device, unsigned* width) {
    return answer(__func__, device, width, setting(device, "width", 16));
}

Return nvmlDeviceGetMaxPcieLinkWidth(Device device, unsigned* width) {
    return answer(__func__, device, width, 16U);
}

Return nvmlDeviceGetFieldValues(Device device, int count, FieldValue* value) {
    if (count != 1 || value->field != nvml::recovery_field) return nvml::invalid_argument;
    value->type = nvml::unsigned_value;
    value->status = setting(device, "field_status");
    value->value.wide = ~0ULL;
    return answer(__func__, device, &value->value.narrow, setting(device, "recovery"));
}

Return nvmlDeviceGetNvLinkState(Device device, unsigned link, Enum* state) {
    if (link >= 12) return nvml::invalid_argument;
    return answer(__func__, device, state,
                  link < setting(device, "nvlinks", 12) ? nvml::enabled : 0);
}

Return nvmlDeviceGetGpuFabricInfo(Device device, FabricInfo* fabric) {
    return answer(__func__, device, fabric,
                  {.status = setting(device, "fabric_status"),
                   .state = static_cast<unsigned char>(setting(device, "fabric"))});
}

Return nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count, ProcessInfo* list) {
    const unsigned pid = setting(device, "pid");
    if (pid != 0 && *count == 0) return nvml::insufficient_size;
    if (pid != 0) list[0] = {pid, 1 << 30};
    return answer(__func__, device, count, pid == 0 ? 0U : 1U);
}

}  // extern "C"
