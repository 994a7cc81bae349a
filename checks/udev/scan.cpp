#include "checks/check.h"
#include "checks/udev/timing.h"
#include "checks/udev/wrapper.h"
#include "node/machine.h"

namespace cluster_check::udev_scan {
namespace {

using udev_timing::time_copies;
using udev_timing::Timing;

constexpr Param<Argv> command{"argv", "", "Time this command, such as 'icpc -V', not a scan.",
                              ParamInfo::target};
constexpr Param<Count> parallel{"parallel", "8", "How many to start at once, from 2 to 256."};
constexpr Param<Time> slowest{"max_time", "1s",
                              "One alone that takes longer warns; if this is set, it fails."};
constexpr ParamInfo params[] = {command, parallel, slowest};

constexpr Code slow{"slow", "a device scan or licensed program is slow to start"};
constexpr Code serialised{"serialised", "copies that start together wait for one another"};
constexpr Code codes[] = {slow, serialised};

constexpr Tolerance tolerances[] = {{"serialised", Compare::never},
                                    {"scan_ms", Compare::high, 2, 500}};

/// A smaller delay is within the noise of sampling, and would not slow a build.
constexpr Duration noticeable = 100ms;

/// The better of two runs, because the first may have found the caches cold.
Timing time_alone(const Node& node, const Strings& argv) {
    const auto once = [&] {
        Timing timing = time_copies(node, argv, 1).front();
        if (timing.trouble.empty()) return timing;
        throw Unreadable{fmt::format("{} {}", shell_join(argv), timing.trouble)};
    };
    const Timing first = once();
    if (first.took > 5s) return first;
    const Timing second = once();
    return second.unhindered() < first.unhindered() ? second : first;
}

/// The mean of the copies. It has the trouble of any that had some.
Timing time_together(const Node& node, const Strings& argv, std::uint64_t copies) {
    Timing mean;
    const auto count = static_cast<std::int64_t>(copies);
    for (const Timing& timing : time_copies(node, argv, copies)) {
        mean.took += timing.took / count;
        mean.cpu += timing.cpu / count;
        mean.asleep += timing.asleep / count;
        if (!timing.trouble.empty()) mean.trouble = timing.trouble;
    }
    return mean;
}

/// What the other copies cost each one, beyond a share of the CPUs: sleep behind a lock, or CPU
/// time burnt on one. Sharing a core or a cache may double the CPU time with no lock at all.
Duration contention(const Timing& alone, const Timing& together) {
    return std::max<Duration>(together.asleep - alone.asleep, 0s) +
           std::max<Duration>(together.cpu - 2 * alone.cpu, 0s);
}

/// In a strict queue the average copy waits for half of the others. Half of that counts.
bool serialises(const Timing& alone, const Timing& together, std::uint64_t copies) {
    const Duration half_a_queue = alone.unhindered() * static_cast<std::int64_t>(copies - 1) / 4;
    return contention(alone, together) >= std::max(half_a_queue, noticeable);
}

Remedies cures(const Strings& argv) {
    if (argv.empty()) {
        return {Remedy{Who::user,
                       "Time the licensed program that suffers, such as this one, to get a wrapper "
                       "that spares it the scan.",
                       "cluster-check udev.scan --set 'udev.scan.argv=icpc -V'"},
                Remedy{Who::admin, "Remove unused devices from the subsystem that holds most.",
                       "cluster-check udev.devices"}};
    }
    return {
        Remedy{Who::user,
               "See whether it scans devices: it then names thousands of files in /sys. If "
               "not, suspect its licence server (license.servers).",
               fmt::format("strace -f -e trace=file {} 2>&1 | grep -c /sys/", shell_join(argv))},
        udev_wrapper::wrap(argv[0])};
}

/// Why copies that do not serialise were slower all the same.
void explain_waiting(const Node& node, const Timing& alone, const Timing& together,
                     std::uint64_t copies, Verdict& verdict) {
    if (together.took < alone.unhindered() * 3 / 2 + 10ms) return;
    const std::size_t cpus = usable_cpus(node).size();
    if (together.took < together.unhindered() * 5 / 4) return;
    verdict.note(cpus < copies
                     ? fmt::format("{} at once are slower only because they share {}", copies,
                                   plural(cpus, "CPU"))
                     : fmt::format("{} at once are slower only because other work or a quota "
                                   "keeps them from the CPUs",
                                   copies));
}

void run(const Context& context, Verdict& verdict) {
    const Strings argv = context.settings.all(command);
    const std::uint64_t copies = context.settings[parallel];
    const std::string what = argv.empty() ? "a scan" : shortened(shell_join(argv), 60);
    const std::string source = argv.empty() ? "udev_enumerate_scan_devices" : shell_join(argv);

    const Timing alone = time_alone(context.node, argv);
    if (argv.empty()) verdict.metric("devices", alone.devices);
    verdict.metric("scan_ms", to_milliseconds(alone.took));
    if (alone.unhindered() > context.settings[slowest]) {
        verdict.report(
            context.settings.given(slowest) ? Status::fail : Status::warn,
            {
                .code = slow,
                .observed = fmt::format("{} takes {}", what, format_duration(alone.unhindered())),
                .expected = "at most " + format_duration(context.settings[slowest]) +
                            context.settings.cite(slowest),
                .source = source,
                .remedies = cures(argv),
            });
    }

    const Timing together = time_together(context.node, argv, copies);
    const bool queued = serialises(alone, together, copies);
    if (!queued && !together.trouble.empty()) {
        throw Unreadable{fmt::format("{} works alone, but one of {} at once {}", what, copies,
                                     together.trouble)};
    }
    const std::string times =
        fmt::format("{} takes {} alone, {} with {} at once", what, format_duration(alone.took),
                    format_duration(together.took), copies);
    verdict.metric("together_ms", to_milliseconds(together.took));
    verdict.metric("contention_ms", to_milliseconds(contention(alone, together)));
    verdict.fact("serialised", queued);
    verdict.summary(times + (queued ? ", serialised" : ", not serialised"));
    if (!queued) return explain_waiting(context.node, alone, together, copies, verdict);
    verdict.warn({
        .code = serialised,
        .observed = fmt::format("{}; each loses {} to the others, and not for want of CPUs", times,
                                format_duration(contention(alone, together))),
        .expected = "copies that run side by side",
        .source = source,
        .remedies = cures(argv),
    });
}

void validate(const Settings& settings) {
    if (settings[parallel] < 2 || settings[parallel] > 256) {
        throw BadInput{"parallel must be from 2 to 256"};
    }
}

constexpr Manual manual{
    .symptoms = R"(
A licensed compiler needs a second to print its version, and 16 seconds when make starts 16 of
them. The CPUs are idle, or busy in the kernel.)",
    .cause = R"(
FlexLM-licensed programs enumerate every device through libudev each time they start. On some
kernels those scans take turns at a lock, so a parallel build gains nothing.)",
    .reads = R"(
It times a full scan through the node's own libudev (metrics 'devices' and 'scan_ms'), or the
command 'argv': twice alone, then 'parallel' copies at once ('together_ms').

Time is split three ways: on a CPU, waiting for one, and asleep. Waiting for a CPU comes from too
few cores or a busy node, and never counts. Copies serialise when their extra sleep, and CPU time
beyond double, ('contention_ms') reach half of what a strict queue would cost, and 100 ms.)",
    .cures = R"(
Give the one program an empty libudev through a wrapper script; the finding has the command. Check
that it still gets its licence. Never put an empty libudev on the LD_LIBRARY_PATH of a shell or a
module: every program that calls it, mpirun among them, then exits with status 127.)",
};

}  // namespace

extern constexpr Check check{
    .id = "udev.scan",
    .summary = "Device scans are quick, also several at once",
    .scope = Scope::node,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .timeout = 2min,
    .tolerances = tolerances,
};

}  // namespace cluster_check::udev_scan
