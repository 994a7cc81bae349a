#include "checks/check.h"
#include "checks/kernel/history.h"
#include "checks/kernel/records.h"
#include "checks/kernel/xids.h"
#include "checks/probe_settings.h"
#include "core/lists.h"

namespace cluster_check::kernel_log {
namespace {

constexpr Param<Time> window{"window", "24h", "For how long an event is reported."};
constexpr Param<Many<Match>> fail_on{"fail_on", "", "Further messages that fail the node."};
constexpr Param<Many<Match>> warn_on{"warn_on", "", "Further messages to warn of."};
constexpr Param<Many<Match>> ignore{"ignore", "", "Messages that do not count."};
constexpr Param<Commas<Count>> fatal_xids{"fatal_xids", "", "Further Xids that fail the node."};
constexpr Param<Commas<Count>> ignore_xids{"ignore_xids", "", "Xids that do not count."};
constexpr Param<Count> max_oom_kills{"max_oom_kills", "",
                                     "Fail above this many, with no quiet window between."};
constexpr Param<Flag> acknowledge{"acknowledge", "false",
                                  "Forget all events so far. For --set, after a repair."};
constexpr Param<Path> file{"file", "", "A file in kmsg or dmesg format, instead of /dev/kmsg."};
constexpr ParamInfo params[] = {window,      fail_on,       warn_on,     ignore, fatal_xids,
                                ignore_xids, max_oom_kills, acknowledge, file};

constexpr Code xid_fatal{"xid-fatal", "the GPU driver reported a fatal error"};
constexpr Code xid_other{"xid", "the GPU driver reported an error"};
constexpr Code mce_fatal{"machine-check", "the hardware reported an uncorrected error"};
constexpr Code mce_other{"machine-check-corrected", "the hardware reported an error"};
constexpr Code oom_kill{"oom-kill", "the node ran out of memory"};
constexpr Code disk_error{"io-error", "a disk reported errors"};
constexpr Code damaged_fs{"fs-error", "a file system reported errors"};
constexpr Code hung_task{"hung-task", "a task hung in the kernel"};
constexpr Code cpu_lockup{"lockup", "a CPU locked up"};
constexpr Code oops{"oops", "the kernel hit a bug"};
constexpr Code site_pattern{"pattern", "the log holds a message that the config names"};
constexpr Code overwritten{"overwritten", "messages were overwritten before they were read"};
constexpr Code codes[] = {xid_fatal,  xid_other, mce_fatal,  mce_other, oom_kill,     disk_error,
                          damaged_fs, hung_task, cpu_lockup, oops,      site_pattern, overwritten};

struct Ruling {
    Status status = Status::pass;
    Code code{};
    Remedy remedy{Who::admin, ""};
    const ParamInfo* cited = &window;
    Action action = Action::hold;  ///< A reboot empties the log, and cures few of these.
};

Remedy read_log(std::string advice, std::string_view words) {
    return {Who::admin, std::move(advice), "sudo dmesg -T | grep -iE " + shell_quote(words)};
}

Ruling rule_on_xid(const Message& message, const Settings& settings) {
    const auto listed = [&](const auto& param) {
        const auto xids = settings.all(param);
        return is_among(message.xid, xids);
    };
    if (listed(ignore_xids)) return {};
    const Status usual = message.kind == Kind::xid ? gravity_of_xid(message.xid) : Status::pass;
    if (!listed(fatal_xids) && usual != Status::fail && !message.severe) {
        return {usual,
                xid_other,
                {Who::admin, "Look at the GPU's state, and see whether this recurs.",
                 "cluster-check gpu.health"}};
    }
    Remedy remedy{Who::admin,
                  "Save a bug report, then reboot. If it recurs, reseat or replace the board.",
                  "sudo nvidia-bug-report.sh"};
    if (message.kind == Kind::xid && message.xid != 79) {
        remedy = {Who::admin, "Reset the GPU once it is idle, or reboot. If it recurs, replace it.",
                  "sudo nvidia-smi --gpu-reset -i " + shell_quote(message.subject)};
    }
    return {Status::fail, xid_fatal, remedy,
            listed(fatal_xids) ? &fatal_xids : static_cast<const ParamInfo*>(&window)};
}

/// Whether the node can do without the disk: it can be pulled out, or is one path of several.
bool is_dispensable(const Node& node, const std::string& disk) {
    const std::string folder = "/sys/block/" + disk;
    if (peek_count(node, folder + "/removable") == 1U ||
        peek_count(node, folder + "/hidden") == 1U) {
        return true;
    }
    const Strings holders = node.list(folder + "/holders").names;
    return std::any_of(holders.begin(), holders.end(), [&](const std::string& holder) {
        return peek_text(node, "/sys/block/" + holder + "/dm/uuid")
            .value_or("")
            .starts_with("mpath-");
    });
}

Ruling rule_on(const Event& event, const Context& context) {
    const Settings& settings = context.settings;
    const Message& message = event.message;
    const auto fail_if = [](bool grave) { return grave ? Status::fail : Status::warn; };
    switch (message.kind) {
        case Kind::xid:
        case Kind::switch_xid: return rule_on_xid(message, settings);
        case Kind::machine_check:
            return {fail_if(message.severe), message.severe ? mce_fatal : mce_other,
                    read_log("Find the DIMM or CPU. Replace it if errors are grave or frequent.",
                             "hardware error|mce:|edac|memory failure")};
        case Kind::job_out_of_memory: return {};
        case Kind::out_of_memory:
            if (event.count <= settings.find(max_oom_kills).value_or(0)) return {};
            return {fail_if(settings.given(max_oom_kills)), oom_kill,
                    read_log("See that no daemon was killed, and limit each job's memory.",
                             "out of memory"),
                    &max_oom_kills, Action::drain};
        case Kind::io_error:
            return {fail_if(message.severe && !is_dispensable(context.node, message.subject)),
                    disk_error,
                    {Who::admin,
                     "Look at the disk's health and its cable; replace it if it is failing.",
                     "sudo smartctl -a " + shell_quote("/dev/" + message.subject)}};
        case Kind::fs_error:
            return {Status::fail, damaged_fs,
                    read_log("Unmount and repair the file system, and test the disk under it.",
                             "ext4-fs|xfs|btrfs")};
        case Kind::hung_task:
            return {Status::warn,
                    hung_task,
                    {Who::admin, "See whether it still waits, and for which mount or device.",
                     "cluster-check process.stuck fs.mounts --set process.stuck.watch=1s"}};
        case Kind::lockup:
            return {Status::warn, cpu_lockup,
                    read_log("Find the driver in the stack trace. In a VM, suspect the host.",
                             "lockup|stall")};
        case Kind::kernel_bug:
            return {Status::warn,
                    oops,
                    {Who::admin, "Save the stack trace, and reboot when the node is free.",
                     "sudo dmesg -T --level=emerg,alert,crit,err,warn"}};
        case Kind::site_pattern: {
            const Strings fatal = written(settings, fail_on);
            const bool grave = is_among(message.subject, fatal);
            return {fail_if(grave),
                    site_pattern,
                    {Who::admin, "Read what surrounds it in the log.", "sudo dmesg -T"},
                    grave ? &fail_on : &warn_on,
                    Action::drain};
        }
        case Kind::overwritten: break;
    }
    return {
        Status::warn,
        overwritten,
        {Who::admin, "Read them in the journal. Silence the flood, or boot with log_buf_len=16M.",
         "sudo journalctl -k"}};
}

std::string describe(const Event& event, Duration now) {
    const Message& message = event.message;
    if (message.kind == Kind::overwritten) {
        return plural(event.count, "message") + " lost between two runs";
    }
    std::string text = message.detail;
    if (message.kind == Kind::xid && !meaning_of_xid(message.xid).empty()) {
        text += fmt::format(": {}", meaning_of_xid(message.xid));
    }
    const std::string when =
        now - event.happened < 1s ? "just now" : format_duration(now - event.happened) + " ago";
    return event.count == 1 ? fmt::format("{} ({})", text, when)
                            : fmt::format("{} ({} messages, the last {})", text, event.count, when);
}

/// Throws Skip or Unreadable.
void explain_trouble(const Context& context, const std::string& path, const Reply& trouble) {
    const bool barred = trouble.error == EPERM || trouble.error == EACCES;
    const bool absent = is_absent(trouble.error) || trouble.error == ENXIO;
    if (absent && context.node.captured()) throw Skip{path + " is not in this tree"};
    if (!context.settings.configured()) {
        if (absent) throw Skip{"there is no /dev/kmsg here"};
        if (barred && peek_count(context.node, "/proc/sys/kernel/dmesg_restrict") == 1U) {
            throw Skip{"kernel.dmesg_restrict keeps the log from this user"};
        }
        if (barred) throw Skip{"this user or container may not read /dev/kmsg"};
    }
    std::ignore = trouble.require(path);
}

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    Search search{settings.find(file).value_or(ring_path), written(settings, fail_on),
                  written(settings, ignore), settings[window], settings[acknowledge]};
    for (auto& pattern : written(settings, warn_on)) search.patterns.push_back(std::move(pattern));
    const History history = update_history(context.node, search);
    if (history.trouble.error != 0) explain_trouble(context, search.path, history.trouble);

    const auto labelled = [&](const Event& event) {
        const std::string& subject = event.message.subject;
        return (subject.empty() ? "" : subject + ": ") + describe(event, history.now);
    };
    const std::string span = format_duration(search.window);
    for (const auto& note : history.notes) verdict.note(note);
    for (const Event& event : history.old) verdict.note("too old to count: " + labelled(event));
    std::uint64_t faults = 0;
    for (const Event& event : history.recent) {
        const Ruling ruling = rule_on(event, context);
        if (ruling.status == Status::pass) {
            const bool own = event.message.kind == Kind::job_out_of_memory;
            verdict.note((own ? "at a job's own memory limit, " : "not counted: ") +
                         labelled(event));
            continue;
        }
        ++faults;
        Remedies remedies{ruling.remedy};
        if (ruling.status == Status::fail) {
            remedies.list.emplace_back(
                Who::admin, "After a cure without a reboot, clear this report.",
                "sudo cluster-check kernel.log --set kernel.log.acknowledge=true");
        }
        const auto allowed = event.message.kind == Kind::out_of_memory
                                 ? settings.find(max_oom_kills).value_or(0)
                                 : 0;
        verdict.report(
            ruling.status,
            {
                .code = ruling.code,
                .subject = event.message.subject,
                .observed = describe(event, history.now),
                .expected = fmt::format("{} in {}{}",
                                        allowed == 0 ? "none" : fmt::format("at most {}", allowed),
                                        span, settings.cite(*ruling.cited)),
                .source = search.path,
                .remedies = std::move(remedies),
                .action = ruling.action,
            });
    }
    verdict.metric("events", faults);
    verdict.summary(fmt::format("{} logged in {}",
                                faults == 0 ? "no fault" : plural(faults, "fault"),
                                format_duration(history.span)));
}

void validate(const Settings& settings) {
    if (settings[window] == Duration{}) throw BadInput{"'window' must be longer than 0"};
    if (settings[acknowledge] && !settings.lookup(acknowledge.name)->origin.starts_with("--set")) {
        throw BadInput{"'acknowledge' would hide every event for ever; give it once, with --set"};
    }
    for (const auto& param : {fail_on, warn_on}) {
        for (const Pattern& pattern : settings.all(param)) {
            if (!pattern.negated()) continue;
            throw BadInput{fmt::format("'{}' lists unwanted messages, so write '{}' without its !",
                                       param.name, pattern.text())};
        }
    }
}

constexpr Manual manual{
    .symptoms = R"(
Jobs on this node die with CUDA errors, SIGBUS, 'Input/output error' or a bare 'Killed', or hang,
and the same jobs run well elsewhere.)",
    .cause = R"(
A GPU, DIMM or disk is failing, or the node ran out of memory. Only the kernel's log says so.)",
    .reads = R"(
/dev/kmsg, which most systems keep from ordinary users; they get a skip, unless the config has an
entry for this check.

These fail and hold the node: Xids that call for a reset or reboot (46, 48, 62, 64, 74, 79, 95, 109,
110, 119, 120, 136, 140, 143, 151, 155, 156, 158, and NVLink and NVSwitch errors marked fatal); a GPU
off the bus, with or without an Xid; uncorrected machine checks; errors of a disk or file system.

These warn: Xids 63, 92 and 94 and unknown ones; other machine checks; errors on a removable disk or
on one path of several; the whole node running out of memory; hung tasks, lockups and oopses. An
application's Xids, such as 13, 31, 43 and 45, and a job killed at its own memory limit are notes.

Each run keeps its place in the log, and what it found, in the state folder. A new event is reported
for 'window' from the run that first sees it, even when the log has since been overwritten; messages
overwritten between two runs draw a warning. The first run after a boot or a change of patterns, and
any run without a state folder, counts the events of the last 'window'.

A pattern is a glob over a whole message, or a /regex/ found anywhere in one. Only a message that
matches 'fail_on' or 'warn_on' is quoted in reports and snapshots.)",
    .cures = R"(
Repair what the finding names. A reboot clears the report; so does, after a GPU reset or a new disk:

    sudo cluster-check kernel.log --set kernel.log.acknowledge=true)",
};

}  // namespace

extern constexpr Check check{
    .id = "kernel.log",
    .summary = "The kernel has logged no recent fault",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
};

}  // namespace cluster_check::kernel_log
