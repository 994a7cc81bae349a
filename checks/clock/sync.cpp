#include <sys/timex.h>

#include "checks/check.h"

namespace cluster_check::clock_sync {
namespace {

constexpr Param<Flag> required{"required", "false",
                               "Fail, and not only warn, if it is not synchronised."};
constexpr Param<Time> max_error{"max_error", "", "Fail if the clock may be further off than this."};
constexpr ParamInfo params[] = {required, max_error};

constexpr Code unsynchronised{"unsynchronised", "nothing keeps the clock right"};
constexpr Code imprecise{"imprecise", "the clock may be too far off"};
constexpr Code codes[] = {unsynchronised, imprecise};

constexpr Tolerance tolerances[] = {{"synchronised", Compare::never},
                                    {"unix_time", Compare::clock, 0, 2}};

/// The kernel's bound on the error starts here, and returns here when no daemon lowers it.
constexpr Duration never_set = 16s;

Reply ask_kernel(const ProbeCall&) {
    timex state{};  // With no mode set, this changes nothing and needs no rights.
    if (::adjtimex(&state) < 0) return {.error = errno};
    const long per_microsecond = (state.status & STA_NANO) != 0 ? 1000 : 1;
    return {Json::object({
        {"max_error_us", state.maxerror},
        {"time_us",
         std::int64_t{state.time.tv_sec} * 1'000'000 + state.time.tv_usec / per_microsecond},
    })};
}

constexpr Probe clock_probe{"clock.sync", Probe::Runs::here, ask_kernel};

Remedies start_daemon() {
    return {Remedy{Who::admin, "See whether chrony is installed, runs, and reaches its servers.",
                   "chronyc -n sources"},
            Remedy{Who::admin, "Once it has a source, step the clock.", "sudo chronyc makestep"}};
}

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    const bool binding = settings[required] || settings.given(max_error);
    const Reply reply = context.node.probe(clock_probe);
    if (!binding && (reply.error == EPERM || reply.error == ENOSYS)) {
        throw Skip{"this sandbox hides the clock's state"};
    }
    const Json& state = reply.require("adjtimex");
    const Duration error{state["max_error_us"].integer()};
    // Not STA_UNSYNC: chrony leaves that set unless it is also told to keep the hardware clock.
    const bool synchronised = error < never_set;
    verdict.fact("synchronised", synchronised);
    verdict.metric("unix_time", to_seconds(Duration{state["time_us"].integer()}));
    if (!synchronised) {
        verdict.summary("not synchronised");
        return verdict.report(
            binding ? Status::fail : Status::warn,
            {
                .code = unsynchronised,
                .observed = "no time daemon has set the clock in the last 9 hours",
                .expected =
                    "a clock kept by NTP or PTP" +
                    (settings[required] ? settings.cite(required) : settings.cite(max_error)),
                .source = "adjtimex",
                .remedies = start_daemon(),
            });
    }
    verdict.metric("max_error_ms", to_milliseconds(error));
    verdict.summary("synchronised to within " + format_duration(error));
    if (error <= settings.find(max_error).value_or(never_set)) return;
    verdict.fail({
        .code = imprecise,
        .observed = "off by up to " + format_duration(error),
        .expected = fmt::format("at most {}{}", format_duration(settings[max_error]),
                                settings.cite(max_error)),
        .source = "adjtimex",
        .remedies = start_daemon(),
    });
}

constexpr Manual manual{
    .symptoms = R"(
Slurm marks the node down, and munge reports expired or rewound credentials. Kerberos refuses
tickets. make warns of files from the future. In a trace, messages arrive before they were sent.)",
    .cause = R"(
No time daemon is installed, it has stopped, or it cannot reach its servers. A free clock drifts by
seconds a week, and munge gives up at five minutes.)",
    .reads = R"(
The kernel's bound on the clock's error, through adjtimex, which chrony, ntpd, systemd-timesyncd and
phc2sys all keep up. Between their updates it grows by half a millisecond a second, so allow a
'max_error' of a second or so. At 16 s, after about 9 hours, the clock is not synchronised.

One node cannot see that its time server is wrong. The metric 'unix_time' is this node's clock in
seconds since 1970, so that skew shows when nodes are compared.)",
    .cures = R"(
Install chrony, give it a server that the node can reach, and step the clock:

    sudo chronyc makestep

A container has its host's clock. If a hypervisor sets the clock without telling the guest's
kernel, waive the warning.)",
};

}  // namespace

extern constexpr Check check{
    .id = "clock.sync",
    .summary = "The clock is synchronised",
    .scope = Scope::node,
    .cost = Cost::prolog,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .tolerances = tolerances,
};

}  // namespace cluster_check::clock_sync
