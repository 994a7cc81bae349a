#include "checks/bench/race.h"

#include <fmt/core.h>
#include <pthread.h>

#include <ctime>
#include <mutex>

#include "sys/system.h"

namespace cluster_check::bench {
namespace {

/// Shorter than a time slice, so that some windows are undisturbed even on a busy CPU.
constexpr std::int64_t window_ns = 1'000'000;
constexpr std::int64_t window_count = 700;
/// Before the first window, for clocks to settle.
constexpr std::int64_t warm_up_ns = 100 * window_ns;

std::int64_t nanoseconds(clockid_t clock) { return sys::read_clock(clock).count(); }

struct Start {
    std::mutex gate;  ///< Held until all threads are pinned, or one could not be.
    bool called_off = false;
    pthread_barrier_t barrier{};
    std::int64_t first_window = 0;
};

struct Runner {
    const Lane& lane;
    Start& start;
    pthread_t thread{};
};

void record_windows(const Lane& lane, std::int64_t first_window) {
    std::int64_t now = nanoseconds(CLOCK_MONOTONIC);
    while (now < first_window) {
        lane.load.step(0);
        now = nanoseconds(CLOCK_MONOTONIC);
    }
    std::int64_t cpu_time = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (std::int64_t index = (now - first_window) / window_ns; index < window_count;) {
        const std::int64_t began = now;
        const std::int64_t cpu_before = cpu_time;
        double work = 0;
        while (now < first_window + (index + 1) * window_ns) {
            work += lane.load.step(static_cast<double>(index) / window_count);
            now = nanoseconds(CLOCK_MONOTONIC);
        }
        cpu_time = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        const auto took = static_cast<double>(now - began);
        const Window window{static_cast<float>(work / took),
                            static_cast<float>(static_cast<double>(cpu_time - cpu_before) / took)};
        // A thread that was kept waiting has passed through several.
        for (; index < std::min((now - first_window) / window_ns, window_count); ++index) {
            lane.cpu.windows[index] = window;
        }
    }
}

void* run_lane(void* argument) {
    const auto& [lane, start, thread] = *static_cast<Runner*>(argument);
    if (const std::lock_guard pass{start.gate}; start.called_off) return nullptr;
    lane.load.prepare();
    if (::pthread_barrier_wait(&start.barrier) != 0) {  // For one of the threads.
        start.first_window = nanoseconds(CLOCK_MONOTONIC) + warm_up_ns;
    }
    ::pthread_barrier_wait(&start.barrier);
    record_windows(lane, start.first_window);
    lane.cpu.wrong = !lane.load.verify();
    return nullptr;
}

/// Returns an errno. The usual stacks, of 8 MiB each, would eat a limit on address space.
int start_thread(Runner& runner) {
    pthread_attr_t attributes;
    ::pthread_attr_init(&attributes);
    ::pthread_attr_setstacksize(&attributes, 256 * KiB);
    const int error = ::pthread_create(&runner.thread, &attributes, run_lane, &runner);
    ::pthread_attr_destroy(&attributes);
    return error;
}

}  // namespace

void race(const HwlocMachine& machine, std::span<const Lane> lanes) {
    const auto pin = LIBRARY_FUNCTION(machine.library, hwloc_set_thread_cpubind);
    const auto choose = LIBRARY_FUNCTION(machine.library, hwloc_bitmap_only);
    const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> place{
        LIBRARY_FUNCTION(machine.library, hwloc_bitmap_alloc)(),
        LIBRARY_FUNCTION(machine.library, hwloc_bitmap_free)};
    for (const Lane& lane : lanes) lane.cpu.windows.assign(window_count, {});

    Start start;
    ::pthread_barrier_init(&start.barrier, nullptr, static_cast<unsigned>(lanes.size()));
    std::vector<Runner> runners;
    runners.reserve(lanes.size());
    std::string trouble;
    start.gate.lock();
    for (const Lane& lane : lanes) {
        runners.push_back({lane, start});
        choose(place.get(), static_cast<unsigned>(lane.cpu.number));
        int error = start_thread(runners.back());
        if (error != 0) {
            runners.pop_back();
        } else if (pin(machine.topology, runners.back().thread, place.get(), 0) != 0) {
            error = errno;
        }
        if (error == 0) continue;
        trouble =
            fmt::format("cannot run a thread on CPU {}: {}", lane.cpu.number, error_text(error));
        start.called_off = true;
        break;
    }
    start.gate.unlock();
    for (const Runner& runner : runners) ::pthread_join(runner.thread, nullptr);
    ::pthread_barrier_destroy(&start.barrier);
    if (start.called_off) throw Unreadable{trouble};
}

}  // namespace cluster_check::bench
