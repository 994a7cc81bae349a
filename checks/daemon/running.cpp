#include "checks/check.h"
#include "checks/user_pattern.h"
#include "core/lists.h"
#include "node/processes.h"
#include "node/users.h"

namespace cluster_check::daemon_running {
namespace {

constexpr Param<Match> process{"process", "", "The program's name, such as slurmd.",
                               ParamInfo::target};
constexpr Param<Match> user{"user", "", "The user that it runs as: a name, number or pattern."};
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
    Strings paths{argv[0], std::string{title[0]}, std::string{cut(title[0], ':').first}};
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

/// Which processes an entry speaks of.
class Finder {
public:
    explicit Finder(const ProbeCall& call)
        : node_{call.node},
          name_{call.args[0]},
          whole_{call.args[1]},
          // Our own command line may well hold the pattern.
          own_{node_.captured() ? "" : trim(node_.read("/proc/self/cmdline").text)} {}

    /// The first by the kernel's names. Where any name will do, it tries those that `args`
    /// mentions.
    void quickly() {
        first_process(node_, [&](const sys::ProcessStat& each) {
            if (!(any_name() ? contains(whole_.text(), each.name) : name_.finds(each.name)))
                return false;
            const bool plain = whole_.text() == "*" && each.name != "sshd";
            if (plain || fits(each, command_line_of(node_, each.pid))) add(each);
            return !found.items().empty();
        });
    }

    void thoroughly() {
        if (any_name()) return by_arguments();
        for (const auto& each : read_processes(node_)) {
            if (!each.alive()) continue;
            if (each.kernel_thread ? fits(each, {}) : fits(each, command_line_of(node_, each.pid)))
                add(each);
        }
    }

    Json found = Json::array();

private:
    [[nodiscard]] bool any_name() const { return name_.text() == "*" && whole_.text() != "*"; }

    /// One file for each process, and a second only for those that may match.
    void by_arguments() {
        for (const pid_t pid : process_ids(node_)) {
            const Strings& argv = command_line_of(node_, pid);
            if (!argv.empty() && !whole_.matches(join(argv, " "))) continue;
            const auto each = stat_of(node_, pid);
            if (each && fits(*each, argv)) add(*each);
        }
    }

    [[nodiscard]] bool fits(const sys::ProcessStat& each, const Strings& argv) const {
        // A kernel thread has no arguments, and ps shows its name in brackets.
        const std::string line = argv.empty() ? "[" + each.name + "]" : join(argv, " ");
        if (!whole_.matches(line) || is_ssh_session(line)) return false;
        const auto is_wanted = [&](const std::string& name) { return name_.finds(name); };
        if (!is_wanted(each.name)) {
            const Strings names = argv.empty() ? Strings{line} : names_in(argv);
            if (std::none_of(names.begin(), names.end(), is_wanted)) return false;
        }
        return argv.empty() || join(argv, {"\0", 1}) != own_;
    }

    void add(const sys::ProcessStat& each) {
        const auto uid = each.alive() ? real_uid_of(node_, each.pid) : std::nullopt;
        if (uid) found.push(Json::array({each.pid, std::string{each.state}, *uid}));
    }

    const Node& node_;
    Pattern name_;
    Pattern whole_;
    std::string own_;
};

/// Arguments: the two patterns, and whether to read every command line rather than trust the
/// kernel's names. Replies with [pid, state, uid] of each match.
Reply find_processes(const ProbeCall& call) {
    Finder finder{call};
    if (call.args[2] == "thorough") {
        finder.thoroughly();
    } else {
        finder.quickly();
    }
    return {std::move(finder.found)};
}

constexpr Probe find_probe{"processes.find", Probe::Runs::here, find_processes, true};

struct Matches {
    Strings running;  ///< Their pids.
    Strings stopped;
    Strings other_users;
};

Matches search(const Context& context, const std::optional<UserPattern>& owner, bool thorough) {
    const Settings& settings = context.settings;
    const Strings args{settings[process].text(),
                       settings.given(arguments) ? settings[arguments].text() : "*",
                       thorough ? "thorough" : "quick"};
    const Reply reply = context.node.probe(find_probe, args);
    Matches matches;
    for (const Json& match : reply.require("the process table").items()) {
        const auto& parts = match.items();
        if (owner && !owner->matches(parts[2].count())) {
            const std::string label = user_label(context.node, parts[2].count());
            add_once(matches.other_users, label);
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

/// What to call it: "sshd" for *sshd, and what `args` looks for where any name will do.
std::string label_of(const Settings& settings) {
    const bool by_arguments = settings[process].text() == "*" && settings.given(arguments);
    const std::string text = settings[by_arguments ? arguments : process].text();
    const auto first = text.find_first_not_of('*');
    if (first == std::string::npos) return text;
    return text.substr(first, (first > 0 ? text.find_last_not_of('*') + 1 : text.size()) - first);
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const Settings& settings = context.settings;
    if (!settings.given(process)) throw Skip{"no process is configured"};
    const std::string name = label_of(settings);
    std::optional<UserPattern> owner;
    if (settings.given(user)) owner.emplace(node, settings[user], settings.cite(user));

    // Only the thorough search can show that something is absent.
    Matches matches = settings[wanted] ? search(context, owner, false) : Matches{};
    if (matches.running.empty()) matches = search(context, owner, true);
    Strings all = matches.running;
    all.insert(all.end(), matches.stopped.begin(), matches.stopped.end());
    if (all.empty() && others_are_hidden(node)) {
        throw Unreadable{"/proc hides other users' processes (hidepid): " + error_text(EACCES)};
    }
    verdict.fact("running", !matches.running.empty());
    verdict.summary(name + (matches.running.empty() ? " is not running" : " is running"));

    const auto fail = [&](const Code& code, std::string observed, Remedy remedy) {
        verdict.fail({
            .code = code,
            .subject = name,
            .observed = std::move(observed),
            .expected =
                fmt::format("{} {}{}{}", name, settings[wanted] ? "running" : "not running",
                            owner ? " as " + settings[user].text() : "", settings.cite(process)),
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
