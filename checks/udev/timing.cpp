#include "checks/udev/timing.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <thread>

#include "node/files.h"
#include "sys/child.h"
#include "sys/command.h"
#include "sys/library.h"

#if CLUSTER_CHECK_UDEV
#include <libudev.h>

#include "sys/system.h"
#endif

namespace cluster_check::udev_timing {
namespace {

/// Whether a thread waits for something other than a CPU. One that is ending does not.
bool sleeps(const Node& node, const std::string& task) {
    const auto stat = sys::parse_process_stat(node.read(task + "/stat").text);
    return stat && (stat->state == 'S' || stat->state == 'D');
}

/// Whether every thread of each of `pids`, and of all their descendants, sleeps.
bool all_sleep(const Node& node, std::string_view pids) {
    for (const auto pid : words(pids)) {
        const std::string tasks = fmt::format("/proc/{}/task/", pid);
        const Strings threads = node.list(tasks).names;
        if (threads.empty()) return false;
        for (const auto& thread : threads) {
            // Asked twice, because a child that ends in between wakes its parent.
            const std::string task = tasks + thread;
            if (!sleeps(node, task) || !all_sleep(node, node.read(task + "/children").text) ||
                !sleeps(node, task)) {
                return false;
            }
        }
    }
    return true;
}

/// Adds up the time for which a condition holds, by looking often. The kernel's own account of
/// time spent waiting for a CPU is lost with each child that ends, and compilers have many.
class Sampler {
public:
    template <class Condition>
    explicit Sampler(Condition holds)
        : thread_{[this, holds] {
              for (sys::Deadline last = sys::now(); !done_;) {
                  std::this_thread::sleep_for(3ms);
                  const sys::Deadline present = sys::now();
                  if (holds()) total_ += present - last;
                  last = present;
              }
          }} {}
    ~Sampler() { stop(); }

    Duration stop() {
        done_ = true;
        if (thread_.joinable()) thread_.join();
        return total_;
    }

private:
    std::atomic<bool> done_ = false;
    Duration total_{};
    std::thread thread_;
};

std::string own_task() { return fmt::format("/proc/self/task/{}", ::getpid()); }

Reply time_command(const ProbeCall& call) {
    const std::string children = own_task() + "/children";
    if (!exists(call.node, children)) {
        throw Unreadable{"this kernel does not list a process's children (CONFIG_PROC_CHILDREN)"};
    }
    Sampler sampler{[&] {
        const std::string pids = call.node.read(children).text;
        return !pids.empty() && all_sleep(call.node, pids);
    }};
    const sys::Finished finished = sys::run_command({{call.args.begin() + 1, call.args.end()}},
                                                    sys::well_before(call.deadline));
    return reply_of(Timing{
        .took = finished.took,
        .cpu = finished.cpu,
        .asleep = sampler.stop(),
        .trouble = finished.succeeded() ? "" : finished.complaint(),
    });
}

#if CLUSTER_CHECK_UDEV

/// Frees nothing: the probe's process ends with the scan.
std::uint64_t enumerate_devices(const sys::Library& library) {
    auto* const udev = LIBRARY_FUNCTION(library, udev_new)();
    auto* const scan = udev ? LIBRARY_FUNCTION(library, udev_enumerate_new)(udev) : nullptr;
    if (scan == nullptr) throw Unreadable{"libudev would not start a scan"};
    if (const int code = LIBRARY_FUNCTION(library, udev_enumerate_scan_devices)(scan); code < 0) {
        throw Unreadable{"libudev's scan failed: " + error_text(-code)};
    }
    auto* const next = LIBRARY_FUNCTION(library, udev_list_entry_get_next);
    std::uint64_t devices = 0;
    auto* entry = LIBRARY_FUNCTION(library, udev_enumerate_get_list_entry)(scan);
    for (; entry != nullptr; entry = next(entry)) ++devices;
    return devices;
}

Reply time_scan(const ProbeCall& call) {
    const sys::Library library{"libudev.so.1", "libudev.so.0"};
    if (library.absent()) return {"libudev is not installed", ENOPKG};
    if (library.find<void>("udev_new") == nullptr) {
        throw Unreadable{
            fmt::format("{}; see udev.shadow",
                        library ? "the libudev on this path is empty" : library.error())};
    }
    Sampler sampler{[&, task = own_task()] { return sleeps(call.node, task); }};
    const sys::Deadline started = sys::now();
    const Duration cpu_before = sys::thread_cpu_time();
    const std::uint64_t devices = enumerate_devices(library);
    return reply_of(
        Timing{sys::now() - started, sys::thread_cpu_time() - cpu_before, sampler.stop(), devices});
}

#else

Reply time_scan(const ProbeCall&) { return {"built without libudev", ENOPKG}; }

#endif

Reply time_copy(const ProbeCall& call) {
    return call.args.size() > 1 ? time_command(call) : time_scan(call);
}

constexpr Probe timing_probe{probe_name, Probe::Runs::together, time_copy};

}  // namespace

Reply reply_of(const Timing& timing) {
    return {Json::object({{"took_us", timing.took.count()},
                          {"cpu_us", timing.cpu.count()},
                          {"asleep_us", timing.asleep.count()},
                          {"devices", timing.devices},
                          {"trouble", timing.trouble}})};
}

std::vector<Timing> time_copies(const Node& node, const Strings& argv, std::uint64_t copies) {
    std::vector<Strings> calls(copies, argv);
    for (std::uint64_t i = 0; i < copies; ++i) {
        calls[i].insert(calls[i].begin(), fmt::format("{}/{}", i + 1, copies));
    }
    std::vector<Timing> timings;
    for (const Reply& reply : node.probe_each(timing_probe, calls, {})) {
        if (reply.error == ENOPKG) throw Skip{reply.why()};
        const Json& json = reply.require(argv.empty() ? "scanning devices" : "timing " + argv[0]);
        timings.push_back({Duration{json["took_us"].integer()}, Duration{json["cpu_us"].integer()},
                           Duration{json["asleep_us"].integer()}, json["devices"].count(),
                           json["trouble"].text()});
    }
    return timings;
}

}  // namespace cluster_check::udev_timing
