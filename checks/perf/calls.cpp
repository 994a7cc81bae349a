#include "checks/perf/calls.h"

#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "checks/perf/open_event.h"
#include "core/lists.h"
#include "node/caller.h"
#include "sys/child.h"

namespace cluster_check::perf {
namespace {

/// While it lives, this thread has no effective capability. Capabilities are all that perf asks
/// of root, so this shows an ordinary user's lot without the cost of a process.
class WithoutCapabilities {
public:
    WithoutCapabilities() {
        const bool known = ::syscall(SYS_capget, &header_, held_.data()) == 0;
        auto none = held_;
        for (auto& word : none) word.effective = 0;
        if (!known || ::syscall(SYS_capset, &header_, none.data()) != 0) {
            throw Unreadable{"cannot set capabilities aside: " + error_text(errno)};
        }
    }
    WithoutCapabilities(const WithoutCapabilities&) = delete;
    WithoutCapabilities& operator=(const WithoutCapabilities&) = delete;
    ~WithoutCapabilities() { ::syscall(SYS_capset, &header_, held_.data()); }

private:
    __user_cap_header_struct header_{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> held_{};
};

int error_of(const sys::Fd& event) { return event ? 0 : errno; }

/// The first event on a process makes an idle kernel patch its scheduler and wait for every CPU,
/// which takes 20 to 40 ms. So ask for a software event that does not exist: the kernel checks
/// permissions first, and "no such event" then means "allowed".
int rehearse(bool kernel_mode) {
    perf_event_attr event = idle_event(PERF_TYPE_SOFTWARE, 0xffff);
    event.exclude_kernel = !kernel_mode;
    const int error = error_of(open_event(event));
    return error == ENOENT ? 0 : error;
}

Reply make_calls(const ProbeCall& call) {
    const auto given = [&](std::string_view word) { return is_among(word, call.args); };
    std::optional<WithoutCapabilities> ordinary;
    if (given("ordinary")) ordinary.emplace();

    const perf_event_attr clock = idle_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    const perf_event_attr cycles = idle_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    const int bad_flags = error_of(open_event(clock, 0, -1, ~0UL));
    const int user = rehearse(false);
    return {Json::object({
        {"reach", bad_flags == EINVAL ? 0 : bad_flags},
        {"user", user},
        {"kernel", rehearse(true)},
        // An event on a CPU is cheap, and on our own it interrupts no job.
        {"system_wide", error_of(open_event(clock, -1, std::max(::sched_getcpu(), 0)))},
        {"hardware", given("counter") ? error_of(open_event(cycles)) : user},
    })};
}

Reply make_calls_under_filter(const ProbeCall& call) {
    ::prctl(PR_SET_DUMPABLE, 0);  // To be killed is an answer, and not worth a core file.
    return make_calls(call);
}

Reply attach_to(const ProbeCall& call) {
    const auto pid = to_unsigned(call.args[0]).value_or(0);
    if (pid == 0 || pid > INT32_MAX) return {ESRCH};
    const perf_event_attr clock = idle_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    return {error_of(open_event(clock, static_cast<pid_t>(pid)))};
}

constexpr Probe calls_probe{"perf.open", Probe::Runs::here, make_calls};
constexpr Probe filtered_calls_probe{"perf.open", Probe::Runs::isolated, make_calls_under_filter};
// It waits for a process that is stuck in exec.
constexpr Probe attach_probe{"perf.attach", Probe::Runs::isolated, attach_to};

}  // namespace

Calls try_calls(const Node& node, bool open_counter, bool as_ordinary) {
    Strings args;
    if (open_counter) args.emplace_back("counter");
    if (as_ordinary) args.emplace_back("ordinary");
    const Reply reply =
        node.probe(read_caller(node).seccomp ? filtered_calls_probe : calls_probe, args);
    if (reply.error != 0 && contains(reply.why(), sys::describe_signal(SIGSYS))) {
        return {.reach = killed_by_filter};
    }
    const Json& answers = reply.require("perf_event_open");
    const auto error = [&](std::string_view name) {
        return static_cast<int>(answers[name].integer());
    };
    return {error("reach"), error("user"), error("kernel"), error("system_wide"),
            error("hardware")};
}

int try_attaching(const Node& node, std::uint64_t pid) {
    return static_cast<int>(
        node.probe(attach_probe, {std::to_string(pid)}).require("perf_event_open").integer());
}

}  // namespace cluster_check::perf
