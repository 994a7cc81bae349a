#include "checks/perf/sampler.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <ctime>

#include "checks/perf/open_event.h"
#include "sys/system.h"

// The linker names the bounds of a section, so the workload's addresses need no symbol table.
extern "C" const char __start_sampled_workload[];
extern "C" const char __stop_sampled_workload[];

namespace cluster_check::perf {
namespace {

/// About a millisecond of arithmetic that calls nothing.
[[gnu::noinline, gnu::section("sampled_workload")]] void workload() {
    volatile std::uint64_t state = 1;
    for (int step = 0; step < 400'000; ++step) state = state * 6364136223846793005 + 1;
}

/// Nothing is ever consumed, so a full ring stops instead of wrapping round.
Json count_samples(const char* ring, std::uint64_t size) {
    const auto start = reinterpret_cast<std::uintptr_t>(__start_sampled_workload);
    const auto stop = reinterpret_cast<std::uintptr_t>(__stop_sampled_workload);
    struct {
        perf_event_header header;
        std::uint64_t address;
    } record{};
    std::uint64_t samples = 0;
    std::uint64_t inside = 0;
    for (std::uint64_t at = 0; at + sizeof record <= size; at += record.header.size) {
        std::memcpy(&record, ring + at, sizeof record);
        if (record.header.size == 0) break;
        if (record.header.type != PERF_RECORD_SAMPLE) continue;
        ++samples;
        if (record.address >= start && record.address < stop) ++inside;
    }
    return Json::object({{"samples", samples}, {"inside", inside}});
}

Reply take_samples(const ProbeCall& call) {
    const bool cycles = call.args[0] == "cycles";
    perf_event_attr kind = cycles ? idle_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)
                                  : idle_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    kind.sample_type = PERF_SAMPLE_IP;
    kind.sample_period = cycles ? 2'000'000 : 1'000'000;
    const sys::Fd event = open_event(kind);
    if (!event) return {Json::object({{"open_error", errno}})};

    // A header page, and room for 256 samples or more.
    const auto page = sys::page_size();
    void* const map = ::mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (map == MAP_FAILED) return {Json::object({{"map_error", errno}})};

    const Duration end = sys::thread_cpu_time() + parse_duration(call.args[1]);
    ::ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
    while (sys::thread_cpu_time() < end) workload();
    ::ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);

    const std::uint64_t written =
        __atomic_load_n(&static_cast<perf_event_mmap_page*>(map)->data_head, __ATOMIC_ACQUIRE);
    Json counts = count_samples(static_cast<const char*>(map) + page, std::min(written, page));
    ::munmap(map, 2 * page);
    return {std::move(counts)};
}

constexpr Probe sample_probe{"perf.sample", Probe::Runs::isolated, take_samples};

}  // namespace

Sampled sample_workload(const Node& node, const std::string& event, Duration cpu_time) {
    const Json reply = node.probe(sample_probe, {event, std::to_string(cpu_time / 1ms) + "ms"})
                           .require("sampling");
    const auto number = [&](std::string_view name) {
        return reply[name].is_null() ? 0 : reply[name].count();
    };
    return {static_cast<int>(number("open_error")), static_cast<int>(number("map_error")),
            number("samples"), number("inside")};
}

}  // namespace cluster_check::perf
