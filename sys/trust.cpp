#include "sys/trust.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>

#include "sys/files.h"

namespace cluster_check::sys {
namespace {

/// Whether others than its owner may write to it. Software is often installed writable by the group
/// root, but with an access list, the group's bits stand for whoever the list names.
bool is_open(const std::string& path, const struct stat& info, Owners owners) {
    if (S_ISLNK(info.st_mode) || (info.st_mode & (S_IWGRP | S_IWOTH)) == 0) return false;
    return (info.st_mode & S_IWOTH) != 0 || owners == Owners::root || info.st_gid != 0 ||
           ::getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
}

}  // namespace

std::string why_untrusted(const std::string& path, Owners owners) {
    if (::geteuid() != 0) return "";
    const uid_t first_untrusted = owners == Owners::root ? 1 : 1000;
    std::string why;
    std::string sticky;  // The latest step, if anyone may add to it.
    const auto inspect = [&](const std::string& step, std::string& target) {
        struct stat info {};
        if (::lstat(step.c_str(), &info) != 0) return errno;
        const bool open = is_open(step, info, owners);
        // In a sticky folder such as /tmp, nobody can replace what another owns.
        const bool guarded = S_ISDIR(info.st_mode) && (info.st_mode & S_ISVTX) != 0;
        if (info.st_uid >= first_untrusted) {
            why = fmt::format("{} belongs to user {}", step, info.st_uid);
        } else if (open && !guarded) {
            why = fmt::format("{} is writable by {}", step,
                              (info.st_mode & S_IWOTH) != 0 ? "everyone" : "its group");
        }
        sticky = open ? step : "";
        if (!why.empty()) return EPERM;
        return S_ISLNK(info.st_mode) ? read_link(step, target) : EINVAL;
    };
    std::string resolved;
    const int error = resolve_path(absolute_path(path), inspect, resolved);
    if (why.empty() && error != 0) return fmt::format("{}: {}", path, error_text(error));
    if (why.empty() && !sticky.empty()) return fmt::format("others may add files to {}", sticky);
    return why;
}

std::string search_folders(const std::string& name, std::string_view folders, int access_mode) {
    if (contains(name, "/")) return ::access(name.c_str(), F_OK) == 0 ? name : "";
    for (const auto folder : split(folders, ':')) {
        std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
        struct stat info {};
        if (::stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) &&
            ::access(path.c_str(), access_mode) == 0) {
            return path;
        }
    }
    return "";
}

}  // namespace cluster_check::sys
