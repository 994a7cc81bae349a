#include "node/users.h"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>

#include "node/files.h"

namespace cluster_check {
namespace {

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

/// Some name services set errno merely to say that there is no such name.
Reply no_entry() { return {.error = errno == ENOENT || errno == ESRCH ? 0 : errno}; }

Reply look_up_user(const ProbeCall& call) {
    errno = 0;
    if (const passwd* entry = ::getpwnam(call.args[0].c_str())) return {entry->pw_uid};
    return no_entry();
}

Reply look_up_group(const ProbeCall& call) {
    errno = 0;
    if (const group* entry = ::getgrnam(call.args[0].c_str())) return {entry->gr_gid};
    return no_entry();
}

constexpr Probe passwd_probe{"passwd", Probe::Runs::here, search_passwd, true};
constexpr Probe user_probe{"user", Probe::Runs::isolated, look_up_user};
constexpr Probe group_probe{"group", Probe::Runs::isolated, look_up_group};

}  // namespace

std::optional<std::uint64_t> find_uid(const Node& node, const std::string& user) {
    if (const auto uid = to_unsigned(user)) return uid;
    if (user == "root") return 0;
    const Json local = node.probe(passwd_probe, {"name", user}).require("/etc/passwd");
    if (local.is_text()) return to_unsigned(local.text());
    const Json remote = node.probe(user_probe, {user}).require("looking up the user " + user);
    if (remote.is_null()) return std::nullopt;
    return remote.count();
}

std::optional<std::uint64_t> find_gid(const Node& node, const std::string& group) {
    if (const auto gid = to_unsigned(group)) return gid;
    if (group == "root") return 0;
    const Json gid = node.probe(group_probe, {group}).require("looking up the group " + group);
    return gid.is_null() ? std::nullopt : std::optional{gid.count()};
}

std::string user_label(const Node& node, std::uint64_t uid) {
    const Reply name = node.probe(passwd_probe, {"uid", std::to_string(uid)});
    return name.error == 0 && name.value.is_text() ? name.value.text() : fmt::format("uid {}", uid);
}

}  // namespace cluster_check
