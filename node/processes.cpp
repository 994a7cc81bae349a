#include "node/processes.h"

#include <fmt/core.h>
#include <pwd.h>

#include <algorithm>

#include "node/caller.h"
#include "node/files.h"
#include "node/mounts.h"

namespace cluster_check {
namespace {

std::vector<sys::ProcessStat> gather_processes(const Node& node) {
    std::vector<sys::ProcessStat> processes;
    for (const auto pid : find_numbered(node, "/proc", "")) {
        const std::string path = fmt::format("/proc/{}/stat", pid);
        const Answer stat = node.read(path);
        // A table with holes would make a running daemon look dead.
        if (stat.error == EMFILE || stat.error == ENFILE || stat.error == ENOMEM) {
            throw Unreadable{fmt::format("cannot read {}: {}", path, error_text(stat.error))};
        }
        if (auto process = sys::parse_process_stat(stat.text))
            processes.push_back(std::move(*process));
    }
    if (processes.empty() && node.captured()) throw Skip{"no processes are in this tree"};
    if (processes.empty()) throw Unreadable{"/proc lists no processes"};
    return processes;
}

/// Answers "name NAME" with a uid and "uid UID" with a name, or null.
Reply search_passwd(const ProbeCall& call) {
    const bool by_name = call.args[0] == "name";
    const std::string passwd = peek_text(call.node, "/etc/passwd").value_or("");
    for (const auto line : lines(passwd)) {
        const auto fields = split(line, ':');
        if (fields.size() > 2 && fields[by_name ? 0 : 2] == call.args[1]) {
            return {fields[by_name ? 2 : 0]};
        }
    }
    return {};
}

Reply ask_name_service(const ProbeCall& call) {
    errno = 0;
    if (const passwd* entry = ::getpwnam(call.args[0].c_str())) return {entry->pw_uid};
    return {.error = errno == ENOENT || errno == ESRCH ? 0 : errno};
}

constexpr Probe passwd_probe{"passwd", Probe::Runs::here, search_passwd, true};
constexpr Probe user_probe{"user", Probe::Runs::isolated, ask_name_service};

}  // namespace

const std::vector<sys::ProcessStat>& read_processes(const Node& node) {
    return node.once(gather_processes);
}

std::optional<std::uint64_t> real_uid_of(const Node& node, pid_t pid) {
    const std::string status = node.read(fmt::format("/proc/{}/status", pid)).text;
    const auto uids = words(field(status, "Uid").value_or(""));
    return uids.empty() ? std::nullopt : to_unsigned(uids[0]);
}

Strings command_line_of(const Node& node, pid_t pid) {
    const std::string text = node.read(fmt::format("/proc/{}/cmdline", pid)).text;
    if (trim(text).empty()) return {};
    const auto arguments = split(trim(text), '\0');
    return {arguments.begin(), arguments.end()};
}

bool others_are_hidden(const Node& node) {
    if (node.captured()) return false;
    const Mount* const proc = read_mounts(node).at("/proc");
    if (proc == nullptr) return false;
    const Caller& caller = read_caller(node);
    bool hides = false;
    for (const auto& option : proc->options) {
        const auto [name, value] = cut(option, '=');
        if (name == "hidepid") hides = value != "0" && value != "off";
        if (name == "gid" &&
            std::count(caller.groups.begin(), caller.groups.end(), to_unsigned(value))) {
            return false;
        }
    }
    return hides && !caller.has(Capability::sys_ptrace);
}

std::optional<std::uint64_t> find_uid(const Node& node, const std::string& user) {
    if (const auto uid = to_unsigned(user)) return uid;
    if (user == "root") return 0;
    const Json local = node.probe(passwd_probe, {"name", user}).require("/etc/passwd");
    if (local.is_text()) return to_unsigned(local.text());
    const Json remote = node.probe(user_probe, {user}).require("looking up the user " + user);
    if (remote.is_null()) return std::nullopt;
    return remote.count();
}

std::string user_label(const Node& node, std::uint64_t uid) {
    const Reply name = node.probe(passwd_probe, {"uid", std::to_string(uid)});
    return name.error == 0 && name.value.is_text() ? name.value.text() : fmt::format("uid {}", uid);
}

}  // namespace cluster_check
