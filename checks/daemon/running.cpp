#include "checks/check.h"
#include "node/processes.h"

namespace cluster_check::daemon_running {
namespace {

constexpr Param<Match> process{"process", "", "The program's name, such as slurmd.",
                               ParamInfo::target};
constexpr Param<Text> user{"user", "", "The name or number of the user that it runs as."};
constexpr Param<Match> arguments{"args", "", "A pattern for its whole command line."};
constexpr Param<Flag> wanted{"running", "true", "False if it must not run."};
constexpr ParamInfo params[] = {process, user, arguments, wanted};

constexpr Code not_running{"not-running", "the daemon is not running"};
constexpr Code wrong_user{"wrong-user", "the daemon runs as another user"};
constexpr Code stopped{"stopped", "the daemon has been stopped by a signal"};
constexpr Code forbidden{"forbidden", "a program that must not run is running"};
constexpr Code codes[] = {not_running, wrong_user, stopped, forbidden};

/// What a process goes by, beside the kernel's name for it, which is cut at 15 bytes.
Strings names_in(const Strings& argv) {
    if (argv.empty()) return {};
    // A daemon that retitles itself leaves one text, such as "sshd: /usr/sbin/sshd -D".
    const auto title = words(argv[0]);
    if (title.empty()) return {};
    Strings paths{argv[0], std::string{cut(title[0], ':').first}};
    if (title.size() > 1 && title[0].ends_with(':') && title[1].starts_with('/'))
        paths.emplace_back(title[1]);
    static const Pattern interpreter{"/^(python|perl|ruby|bash|sh)[0-9.]*$/"};
    if (interpreter.matches(base_name(argv[0]))) {
        const auto script = std::find_if(argv.begin() + 1, argv.end(),
                                         [](auto& word) { return !word.starts_with('-'); });
        if (script != argv.end() && *(script - 1) != "-c") paths.push_back(*script);
    }
    Strings names = paths;
    for (const auto& path : paths) names.emplace_back(base_name(path));
    return names;
}

/// Logins that outlive the listening sshd bear its name, but cannot stand in for it.
bool is_ssh_session(std::string_view line) {
    return line.starts_with("sshd: ") && !contains(line, "[listener]");
}

/// Arguments: the two patterns, and whether to read every command line rather than trust the
/// kernel's names. Replies with [pid, state, uid] of each match.
Reply find_processes(const ProbeCall& call) {
    const Pattern name{call.args[0]};
    const Pattern whole{call.args[1]};
    const bool thorough = call.args[2] == "thorough";
    // Our own command line may well hold the pattern.
    const std::string own = call.node.captured() ? "" : call.node.read("/proc/self/cmdline").text;
    Json found = Json::array();
    for (const auto& each : read_processes(call.node)) {
        bool named = name.finds(each.name);
        if (!each.alive() || (!named && (!thorough || each.kernel_thread))) continue;
        if (thorough || whole.text() != "*" || each.name == "sshd") {
            const Strings argv = command_line_of(call.node, each.pid);
            for (const auto& other : named ? Strings{} : names_in(argv))
                named = named || name.finds(other);
            const std::string line = join(argv, " ");
            if (!named || !whole.matches(line) || is_ssh_session(line) ||
                (!argv.empty() && join(argv, {"\0", 1}) == trim(own)))
                continue;
        }
        if (const auto uid = real_uid_of(call.node, each.pid)) {
            found.push(Json::array({each.pid, std::string{each.state}, *uid}));
        }
    }
    return {found};
}

constexpr Probe by_name{"processes.find", Probe::Runs::here, find_processes, true};
constexpr Probe by_command_line{"processes.search", Probe::Runs::isolated, find_processes, true};

struct Matches {
    Strings running;  ///< Their pids.
    Strings stopped;
    Strings other_users;
};

Matches search(const Context& context, std::optional<std::uint64_t> uid, bool thorough) {
    const Settings& settings = context.settings;
    const Strings args{settings[process].text(),
                       settings.given(arguments) ? settings[arguments].text() : "*",
                       thorough ? "thorough" : "quick"};
    const Reply reply = context.node.probe(thorough ? by_command_line : by_name, args);
    Matches matches;
    for (const Json& match : reply.require("the process table").items()) {
        const auto& parts = match.items();
        if (uid && parts[2] != *uid) {
            const std::string label = user_label(context.node, parts[2].count());
            if (std::count(matches.other_users.begin(), matches.other_users.end(), label) == 0) {
                matches.other_users.push_back(label);
            }
        } else {
            (parts[1] == "T" ? matches.stopped : matches.running).push_back(parts[0].to_string());
        }
    }
    return matches;
}

Remedy restart(const std::string& name, std::string text) {
    std::string unit{base_name(name)};
    if (unit == "munged") unit = "munge";
    if (shell_quote(unit) != unit || name.ends_with('/'))
        return {Who::admin, std::move(text), "systemctl --failed"};
    return {Who::admin, std::move(text), "sudo systemctl restart " + unit};
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Settings& settings = context.settings;
    if (!settings.given(process)) throw Skip{"no process is configured"};
    const std::string name = settings[process].text();
    const auto owner = settings.find(user);
    const auto uid = owner ? find_uid(node, *owner) : std::nullopt;
    if (owner && !uid)
        throw Unreadable{fmt::format("there is no user '{}'{}", *owner, settings.cite(user))};

    Matches matches = search(context, uid, false);
    if (matches.running.empty()) matches = search(context, uid, true);
    Strings all = matches.running;
    all.insert(all.end(), matches.stopped.begin(), matches.stopped.end());
    if (all.empty() && others_are_hidden(node)) {
        throw Unreadable{"/proc hides other users' processes (hidepid): " + error_text(EACCES)};
    }
    verdict.fact("running", !matches.running.empty());
    verdict.metric("processes", all.size());
    verdict.summary(name + (matches.running.empty() ? " is not running" : " is running"));

    const auto fail = [&](const Code& code, std::string observed, Remedy remedy) {
        verdict.fail({
            .code = code,
            .subject = name,
            .observed = std::move(observed),
            .expected = fmt::format("{} {}{}{}", name, settings[wanted] ? "running" : "not running",
                                    owner ? " as " + *owner : "", settings.cite(process)),
            .source = "/proc",
            .remedies = std::move(remedy),
        });
    };
    if (!settings[wanted]) {
        if (all.empty()) return;
        fail(forbidden, "process " + join_some(all, 8),
             {Who::admin, "Find out who started it, and end it.", "ps -f -p " + join(all, ",")});
    } else if (!matches.running.empty()) {
        return;
    } else if (!matches.stopped.empty()) {
        fail(stopped, fmt::format("process {} is in state T", join_some(all, 8)),
             {Who::admin, "Let it go on.", "sudo kill -CONT " + join(all, " ")});
    } else if (!matches.other_users.empty()) {
        fail(wrong_user, "it runs only as " + join_some(matches.other_users, 4),
             restart(name, "Check the user in its unit, and start it again."));
    } else {
        fail(not_running, "no such process",
             restart(name, "Start it, and read its log for why it ended."));
    }
}

void validate(const Settings& settings) {
    settings.require_for({user, arguments, wanted}, process);
    if (settings.given(process) && settings[process].negated()) {
        throw BadInput{"for a process that must not run, set running = false instead of using !"};
    }
}

constexpr Manual manual{
    .symptoms = R"(
Jobs fail on one node only: users are unknown, credentials are refused, logins time out, or a
monitor has gone quiet.)",
    .cause = R"(
A daemon crashed, was killed for lack of memory, never started after a reboot, or was started by
hand as the wrong user.)",
    .reads = R"(
The name in /proc/PID/stat of each process. If none matches, the command lines too, which find
names longer than 15 bytes, full paths, scripts, and daemons that retitle themselves as in 'sshd:'.
Zombies do not count, nor do the login sessions that an sshd has left behind. A daemon can run and
still not answer; daemon.reachable shows that.)",
    .cures = R"(
Start it, and read its log:

    sudo systemctl restart NAME; journalctl -u NAME -n 50)",
};

}  // namespace

extern constexpr Check check{
    .id = "daemon.running",
    .summary = "A process runs, or does not",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
};

}  // namespace cluster_check::daemon_running
