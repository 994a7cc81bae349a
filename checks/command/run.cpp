#include <fcntl.h>
#include <sys/file.h>

#include "checks/check.h"
#include "checks/line_search.h"
#include "checks/probe_settings.h"
#include "sys/command.h"
#include "sys/fd.h"
#include "sys/state_folder.h"

namespace cluster_check::command_run {
namespace {

struct ExitStatus {
    static constexpr std::string_view name = "exit status";
    static std::string parse(std::string_view text) {
        if (lowercase(text) == "any") return "any";
        const auto status = to_unsigned(text);
        if (status && *status <= 255) return std::to_string(*status);
        throw BadInput{fmt::format("'{}' is not an exit status from 0 to 255, or 'any'", text)};
    }
};

struct Stream {
    static constexpr std::string_view name = "stdout, stderr or both";
    static std::string_view parse(std::string_view text) {
        static constexpr std::string_view streams[] = {"stdout", "stderr", "both"};
        return streams[choose("stream", text, streams)];
    }
};

constexpr Param<Argv> argv{"argv", "", "The program and its arguments. No shell reads them.",
                           ParamInfo::target};
constexpr Param<Commas<ExitStatus>> statuses{"exit", "0", "The exit statuses that pass, or 'any'."};
constexpr Param<Many<Match>> output{"output", "",
                                    "Each must match a line; with a leading !, none."};
constexpr Param<Stream> stream{"stream", "stdout", "Where 'output' is looked for."};
constexpr Param<Text> remedy{"remedy", "", "What the report should tell an administrator to do."};
constexpr Param<Many<Text>> environment{"environment", "",
                                        "NAME=VALUE to set for it, or a bare NAME to remove."};
constexpr Param<Text> queue{"queue", "", "Commands that name the same queue run one at a time."};
constexpr ParamInfo params[] = {argv, statuses, output, stream, remedy, environment, queue};

constexpr Code wrong_exit{"wrong-exit", "the command failed"};
constexpr Code output_missing{"output-missing", "the command did not print what it should"};
constexpr Code output_forbidden{"output-forbidden", "the command printed what it should not"};
constexpr Code stuck{"stuck", "the command is stuck and cannot be killed"};
constexpr Code codes[] = {wrong_exit, output_missing, output_forbidden, stuck};

constexpr Duration stuck_after = 3min;
constexpr std::size_t longest_quote = 200;

/// The turn lasts while the file is open. Without a usable state folder there is no queue.
sys::Fd await_turn(const sys::StateFolder& state, std::string_view name, sys::Deadline deadline) {
    const std::string record = sys::record_name("queue", name);
    if (state.write(record, name) != 0) return sys::Fd{};
    const std::string path = fmt::format("{}/{}.lock", state.path(), record);
    sys::Fd lock{::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)};
    while (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (sys::time_left(deadline) < 10ms) {
            throw Unreadable{fmt::format("its turn in the queue '{}' did not come in time", name)};
        }
        sys::wait_for({}, sys::now() + 5ms);
    }
    return lock;
}

/// Takes one JSON object. Of the output, only a line that a finding will show leaves it.
Reply run_and_search(const ProbeCall& call) {
    using End = sys::Finished::End;
    const Json task = Json::parse(call.args[0]);
    const Duration margin = std::min<Duration>(sys::time_left(call.deadline) / 16, 50ms);
    const sys::Deadline end = call.deadline - margin;
    const sys::Fd turn =
        task["queue"].is_null() ? sys::Fd{} : await_turn(call.state, task["queue"].text(), end);
    const sys::Finished finished =
        sys::run_command({task["argv"].texts(), task["environment"].texts()}, end);
    if (finished.end == End::timed_out) return Reply::expiry(finished.took);
    if (finished.end == End::not_started || finished.end == End::flooded) {
        throw Unreadable{"it " + finished.how_it_ended()};
    }
    const Strings good = task["exit"].texts();
    const bool accepted = std::any_of(good.begin(), good.end(), [&](const std::string& status) {
        return finished.end == End::exited &&
               (status == "any" || status == std::to_string(finished.code));
    });
    Json reply = Json::object({{"took_us", finished.took.count()}, {"accepted", accepted}});
    reply.add("end", accepted ? finished.how_it_ended() : finished.complaint());
    if (!accepted) return {std::move(reply)};

    std::string text = task["stream"] == "stderr" ? "" : finished.out;
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    if (task["stream"] != "stdout") text += finished.err;
    const auto printed = lines(trim(text));
    Json mismatches = Json::array();
    for (const auto& [pattern, number, line] : search_lines(text, task["output"].texts(), true)) {
        std::string observed = "no output";
        if (number != 0) {
            observed = fmt::format("line {}: {}", number, shortened(line, longest_quote));
        } else if (printed.size() == 1) {
            observed = fmt::format("'{}'", shortened(printed[0], longest_quote));
        } else if (!printed.empty()) {
            observed = fmt::format("no match in {} lines", printed.size());
        }
        mismatches.push(Json::object(
            {{"pattern", pattern}, {"forbidden", number != 0}, {"observed", observed}}));
    }
    reply.add("mismatches", std::move(mismatches));
    return {std::move(reply)};
}

constexpr Probe run_probe{"command.run", Probe::Runs::watching, run_and_search};

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    if (!settings.given(argv)) throw Skip{"no command is configured"};
    const Strings words = settings[argv];
    const std::string line = shell_join(words);
    Json task = Json::object({{"argv", words},
                              {"exit", settings[statuses]},
                              {"output", written(settings, output)},
                              {"stream", settings[stream]}});
    if (settings.given(environment)) task.add("environment", settings[environment]);
    if (settings.given(queue)) task.add("queue", settings[queue]);
    const Reply reply = context.node.probe(run_probe, {task.dump()});
    if (reply.waited() >= stuck_after && reply.value["stuck_pid"] != 0) {
        return verdict.fail({
            .code = stuck,
            .observed = reply.why(),
            .expected = "an end to " + line,
            .remedies = {Who::admin, "Revive the mount or device that it waits for, or reboot.",
                         "ps -eo state,pid,wchan:30,args | grep ^D"},
        });
    }
    const Json& found = reply.require(line);
    verdict.metric("run_ms", to_milliseconds(Duration{found["took_us"].integer()}));
    const Remedy advice{Who::admin,
                        settings.find(remedy).value_or("Run it by hand to see all that it says."),
                        line};
    if (!found["accepted"].flag()) {
        verdict.fail({
            .code = wrong_exit,
            .observed = found["end"].text(),
            .expected = fmt::format(
                "exit status {}{}", join(settings[statuses], " or "),
                settings.given(statuses) ? settings.cite(statuses) : settings.cite(argv)),
            .source = line,
            .remedies = advice,
        });
    }
    for (const Json& mismatch : found["mismatches"].items()) {
        const bool forbidden = mismatch["forbidden"].flag();
        verdict.fail({
            .code = forbidden ? output_forbidden : output_missing,
            .observed = mismatch["observed"].text(),
            .expected = fmt::format("{} line that matches '{}'{}", forbidden ? "no" : "a",
                                    mismatch["pattern"].text(), settings.cite(output)),
            .source = line,
            .remedies = advice,
        });
    }
    if (verdict.result().findings.empty()) {
        verdict.summary(fmt::format("{} as expected", base_name(words[0])));
    }
}

void validate(const Settings& settings) {
    settings.require_for({statuses, output, remedy, environment, queue}, argv);
    settings.require_for({stream}, output);
    if (settings[statuses].empty()) throw BadInput{"'exit' lists no status"};
}

constexpr Manual manual{
    .symptoms = R"(
Whatever the site's command guards against: a vendor's diagnostic fails, a user cannot be looked up,
a tool reports the wrong version.)",
    .cause = R"(
That depends on the command. Say it in 'remedy', for whoever reads the report.)",
    .reads = R"(
The exit status and output of 'argv', run as the caller with no input. A pattern is a glob over a
whole line, with or without its outer blanks, or a /regex/ found anywhere in one. Output is
judged only after an accepted exit status.

    [[check]]
    id = "command.run"
    argv = ["id", "alice"]
    output = "uid=1234(*"
    timeout = "3s"

For a pipe or a variable, name the shell: ["sh", "-c", "..."]. Commands run side by side, unless
they share a 'queue'; the wait for a turn counts towards 'timeout'.

A wrong status, death by a signal or wrong output fails. A command that cannot be started, overruns
'timeout' or prints more than 1 MiB is an error, so a typing mistake drains no node. One that
outlives SIGKILL is not started again, and fails after 3 minutes. Of the output, reports and
snapshots hold at most one line for each finding.)",
    .cures = R"(
Run the command by hand, as the user that runs the check. A scheduler's hooks have few variables,
and only the system's folders on their PATH.)",
};

}  // namespace

extern constexpr Check check{
    .id = "command.run",
    .summary = "A command succeeds and prints what it should",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .waits = true,
};

}  // namespace cluster_check::command_run
