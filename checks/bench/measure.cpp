#include "checks/bench/measure.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <deque>
#include <map>

#include "checks/bench/race.h"
#include "node/files.h"
#include "sys/fd.h"

namespace cluster_check::bench {
namespace {

struct Ticks {
    std::uint64_t all = 0;
    std::uint64_t idle = 0;
    std::uint64_t stolen = 0;
};

std::map<std::uint64_t, Ticks> read_ticks(const Node& node) {
    std::map<std::uint64_t, Ticks> cpus;
    const std::string stat = read_text(node, "/proc/stat");
    for (const auto line : lines(stat)) {
        // cpuN user nice system idle iowait irq softirq steal
        auto columns = words(line);
        const auto cpu = line.starts_with("cpu") ? to_unsigned(columns[0].substr(3)) : std::nullopt;
        if (!cpu) continue;
        columns.resize(9);
        const auto column = [&](std::size_t i) { return to_unsigned(columns[i]).value_or(0); };
        cpus[*cpu] = {.idle = column(4) + column(5), .stolen = column(8)};
        for (std::size_t i = 1; i < columns.size(); ++i) cpus[*cpu].all += column(i);
    }
    return cpus;
}

bool is_virtual(const Node& node) {
#if defined(__x86_64__)
    unsigned unused = 0;
    unsigned features = 0;
    if (__get_cpuid(1, &unused, &unused, &features, &unused) != 0 && features >> 31 != 0)
        return true;
#endif
    const auto cpus = read_ticks(node);
    return std::any_of(cpus.begin(), cpus.end(),
                       [](const auto& cpu) { return cpu.second.stolen > 0; });
}

/// What both tests work with.
struct Track {
    const Node& node;
    const HwlocMachine& machine;
    Kernels kernels;
    std::vector<Cpu> cpus;

    /// Runs the lanes, and notes how busy each CPU was meanwhile.
    void run(std::span<const Lane> lanes) {
        auto before = read_ticks(node);
        race(machine, lanes);
        auto after = read_ticks(node);
        for (Cpu& cpu : cpus) {
            const std::uint64_t all = left_of(after[cpu.number].all, before[cpu.number].all);
            const std::uint64_t idle = left_of(after[cpu.number].idle, before[cpu.number].idle);
            if (all > idle) cpu.busy = static_cast<double>(all - idle) / static_cast<double>(all);
        }
    }
};

std::vector<Unit> test_flops(Track& track) {
    std::deque<FlopsLoad> loads;
    std::vector<Lane> lanes;
    for (Cpu& cpu : track.cpus) {
        if (cpu.ours) lanes.push_back({cpu, loads.emplace_back(track.kernels)});
    }
    track.run(lanes);
    return survey_cores(track.cpus);
}

/// First touch puts a page elsewhere if the node is full, or the caller's policy says so.
bool is_remote(const HwlocMachine& machine, std::span<const char> memory, std::uint64_t numa_node) {
    constexpr std::size_t samples = 64;
    hwloc_bitmap_t nodes = LIBRARY_FUNCTION(machine.library, hwloc_bitmap_alloc)();
    std::size_t local = 0;
    for (std::size_t i = 0; i < samples; ++i) {
        const int failed =
            ASK_HWLOC(machine, hwloc_get_area_memlocation, &memory[memory.size() / samples * i], 1,
                      nodes, HWLOC_MEMBIND_BYNODESET);
        const int found = LIBRARY_FUNCTION(machine.library, hwloc_bitmap_first)(nodes);
        if (failed == 0 && std::cmp_equal(found, numa_node)) ++local;
    }
    LIBRARY_FUNCTION(machine.library, hwloc_bitmap_free)(nodes);
    return local < samples * 95 / 100;
}

std::vector<Unit> test_memory(Track& track) {
    // Each of the three arrays should be four times the cache, which is STREAM's rule. Where that
    // is too much to fill in a moment or to ask for, all three together must be.
    const auto least = [](const Cpu& cpu) { return std::max(4 * cpu.cache_bytes, 8 * MiB); };
    std::uint64_t needed = 0;
    for (const Cpu& cpu : track.cpus) needed += cpu.ours ? least(cpu) : 0;
    const std::uint64_t room = memory_room(track.node);
    if (room / 2 < needed) {
        throw Skip{
            fmt::format("needs {} to get past the caches, and takes at most half of the {} "
                        "that are free to this process",
                        format_bytes(needed), format_bytes(room))};
    }
    const std::uint64_t times = std::min<std::uint64_t>(room / 2 / needed, 3);
    // Should memory run out after all, this process is the one to lose.
    if (const sys::Fd score{::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)}; score) {
        sys::write_all(score.get(), "1000");
    }

    std::deque<TriadLoad> loads;
    std::vector<Lane> lanes;
    for (Cpu& cpu : track.cpus) {
        if (!cpu.ours) continue;
        const std::uint64_t bytes = std::max(least(cpu), std::min(times * least(cpu), 384 * MiB));
        lanes.push_back({cpu, loads.emplace_back(track.kernels, bytes)});
    }
    track.run(lanes);
    if (ASK_HWLOC(track.machine, hwloc_get_nbobjs_by_depth, HWLOC_TYPE_DEPTH_NUMANODE) > 1) {
        for (std::size_t i = 0; i < lanes.size(); ++i) {
            Cpu& cpu = lanes[i].cpu;
            cpu.remote = is_remote(track.machine, loads[i].memory(), cpu.numa_node);
        }
    }
    return survey_numa_nodes(track.cpus);
}

template <std::vector<Unit> (*test)(Track&)>
Reply measure(const ProbeCall& call) try {
    const HwlocMachine machine{"", HwlocMachine::Detail::caches};
    if (machine.library.absent() && !machine.library) throw Skip{"needs hwloc 2 (libhwloc.so.15)"};
    if (machine.failure.error != 0)
        return {"hwloc: " + machine.failure.why(), machine.failure.error};
    const Numbers ours = parse_number_list(call.args[0]).value_or(Numbers{});
    Track track{call.node, machine, usable_kernels().front(), locate_cpus(machine, ours)};
    const auto found = std::count_if(track.cpus.begin(), track.cpus.end(),
                                     [](const Cpu& cpu) { return cpu.ours; });
    if (found == 0 || std::cmp_not_equal(found, ours.size())) {
        return {"hwloc does not find all of the CPUs " + call.args[0], ENODEV};
    }
    Json units;
    for (const Unit& unit : test(track)) units.push(to_json(unit));
    return {Json::object(
        {{"kernel", track.kernels.name}, {"virtual", is_virtual(call.node)}, {"units", units}})};
} catch (const Skip& skip) {
    return {Json::object({{"declined", skip.what()}})};
}

}  // namespace

constexpr Probe flops_probe{"bench.flops", Probe::Runs::together, measure<test_flops>};
constexpr Probe memory_probe{"bench.memory", Probe::Runs::together, measure<test_memory>};

std::vector<Cpu> locate_cpus(const HwlocMachine& machine, const Numbers& ours) {
    const auto first_of = LIBRARY_FUNCTION(machine.library, hwloc_bitmap_first);
    const auto holds = LIBRARY_FUNCTION(machine.library, hwloc_bitmap_isset);
    // Since hwloc 2.4.
    const auto kind_of =
        machine.library.find<int(hwloc_topology_t, hwloc_const_bitmap_t, unsigned long)>(
            "hwloc_cpukinds_get_by_cpuset");

    std::vector<Cpu> cpus;
    const int depth = ASK_HWLOC(machine, hwloc_get_type_depth, HWLOC_OBJ_PU);
    for (hwloc_obj_t thread = ASK_HWLOC(machine, hwloc_get_obj_by_depth, depth, 0);
         thread != nullptr; thread = thread->next_cousin) {
        Cpu cpu{.number = thread->os_index,
                .core = thread->os_index,
                .numa_node = static_cast<std::uint64_t>(std::max(first_of(thread->nodeset), 0)),
                .kind = std::to_string(kind_of ? kind_of(machine.topology, thread->cpuset, 0) : -1),
                .ours = std::binary_search(ours.begin(), ours.end(), thread->os_index)};
        for (hwloc_obj_t above = thread->parent; above != nullptr; above = above->parent) {
            if (above->type == HWLOC_OBJ_CORE) cpu.core = first_of(above->cpuset);
            if (above->type == HWLOC_OBJ_PACKAGE) cpu.package = above->logical_index;
            if (above->type < HWLOC_OBJ_L2CACHE || above->type > HWLOC_OBJ_L4CACHE) continue;
            const std::uint64_t bytes = above->attr->cache.size;
            // This tells large cores from small ones where hwloc finds no kinds.
            if (above->type == HWLOC_OBJ_L2CACHE) cpu.kind += fmt::format("/{}", bytes / KiB);
            if (!cpu.ours) continue;
            cpu.cache_bytes += bytes / std::count_if(ours.begin(), ours.end(), [&](auto number) {
                                   return holds(above->cpuset, static_cast<unsigned>(number)) != 0;
                               });
        }
        // Some firmware describes no caches.
        if (cpu.ours && cpu.cache_bytes == 0) cpu.cache_bytes = 64 * MiB / ours.size();
        cpus.push_back(std::move(cpu));
    }
    return cpus;
}

}  // namespace cluster_check::bench
