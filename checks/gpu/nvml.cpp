#include "checks/gpu/nvml.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "checks/gpu/hardware.h"
#include "checks/gpu/nvml_abi.h"
#include "node/files.h"
#include "sys/library.h"

namespace cluster_check::gpu_health {
namespace {

/// A function that an older library may lack.
template <class Type>
struct Function {
    const char* name;
    Type* address;

    nvml::Return operator()(auto... arguments) const {
        return address == nullptr ? nvml::function_not_found : address(arguments...);
    }
};

struct Nvml {
    const sys::Library& library;
#define NVML_MEMBER(name, ...) Function<nvml::name> name{#name, library.find<nvml::name>(#name)};
    NVML_FUNCTIONS(NVML_MEMBER)
#undef NVML_MEMBER

    [[nodiscard]] std::string words_for(nvml::Return code) const {
        const char* const text =
            nvmlErrorString.address == nullptr ? nullptr : nvmlErrorString.address(code);
        // The stub that CUDA ships for linking answers with a banner of many lines.
        if (text != nullptr && contains(text, "stub library")) {
            return "it is only CUDA's stub library";
        }
        return fmt::format("{} (NVML error {})", text == nullptr ? "failed" : trim(text), code);
    }

    [[nodiscard]] Json failure(nvml::Return code) const {
        return Json::object({{"error", code}, {"why", words_for(code)}});
    }
};

/// All the questions to one GPU.
class Interview {
public:
    Interview(const Nvml& api, nvml::Device device) : api_{api}, device_{device} {}

    Json answers() && {
        identity();
        memory_health();
        speed();
        links();
        processes();
        return std::move(gpu_);
    }

private:
    /// Whether there is an answer. A lost GPU is asked nothing more: each call may take seconds.
    bool ask(const auto& function, auto... arguments) {
        if (gpu_["error"] == nvml::gpu_is_lost) return false;
        last_ = function(device_, arguments...);
        switch (last_) {
            case nvml::success: return true;
            case nvml::not_supported:
            case nvml::invalid_argument:
            case nvml::no_permission:
            case nvml::insufficient_size:
            case nvml::function_not_found:
            case nvml::deprecated: break;
            case nvml::gpu_is_lost:
            case nvml::reset_required:
                gpu_.set("error", last_);
                gpu_.set("why", api_.words_for(last_));
                break;
            default:
                gpu_.set("trouble", fmt::format("{}: {}", function.name, api_.words_for(last_)));
        }
        return false;
    }

    /// For a function whose last parameter takes the answer.
    template <class Value = unsigned>
    bool number(const char* key, const auto& function, auto... arguments) {
        Value value{};
        if (!ask(function, arguments..., &value)) return false;
        gpu_.add(key, value);
        return true;
    }

    void text(const char* key, const auto& function) {
        char buffer[nvml::longest_text + 1]{};
        if (ask(function, +buffer, nvml::longest_text)) gpu_.add(key, +buffer);
    }

    void identity() {
        if (nvml::PciInfo pci{}; ask(api_.nvmlDeviceGetPciInfo_v3, &pci)) {
            gpu_.add("address",
                     fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device));
        }
        text("model", api_.nvmlDeviceGetName);
        text("vbios", api_.nvmlDeviceGetVbiosVersion);
        unsigned now = 0;
        unsigned pending = 0;
        if (ask(api_.nvmlDeviceGetEccMode, &now, &pending)) gpu_.add("ecc", now == nvml::enabled);
        if (ask(api_.nvmlDeviceGetMigMode, &now, &pending)) gpu_.add("mig", now == nvml::enabled);
    }

    void memory_health() {
        using Wide = unsigned long long;
        number<Wide>("corrected", api_.nvmlDeviceGetTotalEccErrors, nvml::corrected,
                     nvml::since_driver_load);
        number<Wide>("uncorrected", api_.nvmlDeviceGetTotalEccErrors, nvml::uncorrected,
                     nvml::since_driver_load);
        unsigned rows[2]{};
        unsigned pending = 0;
        unsigned failed = 0;
        if (ask(api_.nvmlDeviceGetRemappedRows, &rows[0], &rows[1], &pending, &failed) ||
            ask(api_.nvmlDeviceGetRetiredPagesPendingStatus, &pending)) {
            gpu_.add("repair_pending", pending != 0);
            gpu_.add("repair_failed", failed != 0);
        }
        nvml::FieldValue advice{.field = nvml::recovery_field};
        if (ask(api_.nvmlDeviceGetFieldValues, 1, &advice) && advice.status == nvml::success) {
            gpu_.add("recovery", advice.type == nvml::unsigned_value
                                     ? advice.value.narrow
                                     : static_cast<unsigned>(advice.value.wide));
        }
    }

    void speed() {
        if (!number<unsigned long long>("slowdown", api_.nvmlDeviceGetCurrentClocksEventReasons)) {
            number<unsigned long long>("slowdown", api_.nvmlDeviceGetCurrentClocksThrottleReasons);
        }
        number("temperature", api_.nvmlDeviceGetTemperature, nvml::core_sensor);
        if (nvml::Utilization use{}; ask(api_.nvmlDeviceGetUtilizationRates, &use)) {
            gpu_.add("busy", use.gpu);
        }
        number("generation", api_.nvmlDeviceGetCurrPcieLinkGeneration);
        number("max_generation", api_.nvmlDeviceGetMaxPcieLinkGeneration);
        number("width", api_.nvmlDeviceGetCurrPcieLinkWidth);
        number("max_width", api_.nvmlDeviceGetMaxPcieLinkWidth);
    }

    void links() {
        unsigned active = 0;
        bool known = false;
        for (unsigned link = 0; link < nvml::most_links; ++link) {
            nvml::Enum state = 0;
            const bool answered = ask(api_.nvmlDeviceGetNvLinkState, link, &state);
            known = known || answered || last_ == nvml::not_supported;
            if (answered && state == nvml::enabled) ++active;
        }
        if (known) gpu_.add("nvlinks", active);
        if (nvml::FabricInfo fabric{}; ask(api_.nvmlDeviceGetGpuFabricInfo, &fabric)) {
            gpu_.add("fabric", fabric.state);
            // A GPU without a switch completes with "not supported".
            if (fabric.state == nvml::fabric_completed && fabric.status != nvml::success &&
                fabric.status != nvml::not_supported) {
                gpu_.add("fabric_error", api_.words_for(fabric.status));
            }
        }
    }

    void processes() {
        constexpr unsigned most = 4096;
        std::vector<nvml::ProcessInfo> list(most);
        unsigned count = most;
        if (!ask(api_.nvmlDeviceGetComputeRunningProcesses_v3, &count, list.data())) return;
        Json pids = Json::array();
        for (unsigned i = 0; i < std::min(count, most); ++i) pids.push(list[i].pid);
        gpu_.add("pids", std::move(pids));
    }

    const Nvml& api_;
    nvml::Device device_;
    nvml::Return last_ = nvml::success;
    Json gpu_ = Json::object();
};

/// NVML leaves out a GPU that has failed, but also one that a job's control group or a container
/// withholds. Only for the latter is the device out of reach.
Strings unlisted_gpus(const Node& node, const Json& gpus) {
    const std::string folder = "/proc/driver/nvidia/gpus/";
    Strings addresses = node.list(folder).names;
    std::erase_if(addresses, [&](const std::string& address) {
        const auto is_it = [&](const Json& gpu) {
            return gpu["address"] == address.substr(0, address.rfind('.')) + ".0";
        };
        if (std::any_of(gpus.items().begin(), gpus.items().end(), is_it)) return true;
        const std::string about = node.read(folder + address + "/information").text;
        const std::string device =
            fmt::format("/dev/nvidia{}", field(about, "Device Minor").value_or("?"));
        if (about.empty() || field(about, "GPU Excluded") == "Yes") return true;
        return ::access(device.c_str(), R_OK | W_OK) != 0 &&
               (errno != ENOENT || in_container(node));
    });
    return addresses;
}

// There is no nvmlShutdown: the process ends, and that call is one more that can hang.
Reply ask_nvml(const ProbeCall& call) {
    const sys::Library library{{call.args[0].c_str()}, RTLD_LAZY | RTLD_LOCAL};
    if (!library) {
        return {Json::object({{"unloadable", library.error()}, {"absent", library.absent()}})};
    }
    const Nvml api{library};
    if (const auto code = api.nvmlInit_v2()) return {api.failure(code)};
    unsigned count = 0;
    if (const auto code = api.nvmlDeviceGetCount_v2(&count)) return {api.failure(code)};
    char driver[nvml::longest_text + 1]{};
    api.nvmlSystemGetDriverVersion(+driver, nvml::longest_text);

    Json gpus = Json::array();
    for (unsigned index = 0; index < count; ++index) {
        nvml::Device device = nullptr;
        const auto code = api.nvmlDeviceGetHandleByIndex_v2(index, &device);
        gpus.push(code == nvml::success ? Interview{api, device}.answers() : api.failure(code));
    }
    return {Json::object(
        {{"driver", +driver}, {"gpus", gpus}, {"unlisted", unlisted_gpus(call.node, gpus)}})};
}

}  // namespace

constexpr Probe nvml_probe{"nvml", Probe::Runs::together, ask_nvml};

}  // namespace cluster_check::gpu_health
