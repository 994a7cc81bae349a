#include "sys/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "sys/fd.h"

namespace cluster_check::sys {
namespace {

int write_in_place(const std::string& path, std::string_view text) {
    Fd file{::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC)};
    if (!file) return errno;
    const int error = write_all(file.get(), text);
    return error != 0 ? error : file.close();
}

}  // namespace

int read_file(const std::string& path, std::string& text, std::uint64_t most) {
    const Fd file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    return file ? read_all(file.get(), text, most) : errno;
}

int list_folder(const std::string& path, Strings& names) {
    DIR* const folder = ::opendir(path.c_str());
    if (folder == nullptr) return errno;
    for (errno = 0; const dirent* entry = ::readdir(folder); errno = 0) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    const int error = errno;
    ::closedir(folder);
    return error;
}

int read_link(const std::string& path, std::string& target) {
    char buffer[PATH_MAX];
    const long length = ::readlink(path.c_str(), buffer, sizeof buffer);
    if (length < 0) return errno;
    target.assign(buffer, static_cast<std::size_t>(length));
    return 0;
}

int write_whole(const std::string& path, std::string_view text, mode_t mode) {
    std::string target = path;
    struct stat old {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (exists) {
        if (!S_ISREG(old.st_mode)) return write_in_place(path, text);
        if (::access(path.c_str(), W_OK) != 0) return errno;
        if (const int error = resolve_path(absolute_path(path), read_link, target)) return error;
    }
    const std::string draft = fmt::format("{}/.cluster-check.{}.{}", dir_name(target), ::getpid(),
                                          now().time_since_epoch().count());
    Fd file{::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
    if (!file) return errno;
    if (exists) {
        // Only root can hand a file back to another owner; for anyone else this changes nothing.
        std::ignore = ::fchown(file.get(), old.st_uid, old.st_gid);
        ::fchmod(file.get(), old.st_mode & 0777);
    }
    // A file-size limit must be an error to clean up after, not a signal.
    const auto previous = std::signal(SIGXFSZ, SIG_IGN);
    int error = write_all(file.get(), text);
    std::signal(SIGXFSZ, previous);
    if (error == 0) error = file.close();
    if (error == 0 && ::rename(draft.c_str(), target.c_str()) != 0) error = errno;
    if (error != 0) ::unlink(draft.c_str());
    return error;
}

int resolve_path(std::string_view path, const LinkReader& reader, std::string& resolved) {
    constexpr int most_links = 40;  // As in the kernel.
    std::string rest{path};
    std::string done;
    for (int links = 0; !rest.empty();) {
        const std::string name{cut(rest, '/').first};
        rest.erase(0, name.size() + 1);
        if (name == "..") done.erase(std::min(done.rfind('/'), done.size()));
        if (name.empty() || name == "." || name == "..") continue;
        const std::string step = fmt::format("{}/{}", done, name);
        std::string target;
        const int error = reader(step, target);
        if (error == EINVAL) {
            done = step;
            continue;
        }
        if (error != 0) return error;
        if (++links > most_links) return ELOOP;
        if (target.starts_with('/')) done.clear();
        rest.insert(0, target + "/");
    }
    resolved = done.empty() ? "/" : done;
    return 0;
}

std::string absolute_path(const std::string& path) {
    char folder[PATH_MAX];
    if (path.starts_with('/') || ::getcwd(folder, sizeof folder) == nullptr) return path;
    return fmt::format("{}/{}", folder, path);
}

std::string why_not_only_roots(const std::string& path) {
    const std::string whole = absolute_path(path);
    std::string why;
    std::string sticky;  // The latest step, if anyone may add to it.
    const auto inspect = [&](const std::string& step, std::string& target) {
        struct stat info {};
        if (::lstat(step.c_str(), &info) != 0) return errno;
        const bool open = !S_ISLNK(info.st_mode) && (info.st_mode & (S_IWGRP | S_IWOTH)) != 0;
        // In a sticky folder such as /tmp, nobody can replace what root owns.
        const bool guarded = S_ISDIR(info.st_mode) && (info.st_mode & S_ISVTX) != 0;
        if (info.st_uid != 0) {
            why = fmt::format("{} belongs to user {}", step, info.st_uid);
        } else if (open && !guarded) {
            why = fmt::format("{} is writable by {}", step,
                              (info.st_mode & S_IWOTH) != 0 ? "everyone" : "its group");
        }
        sticky = open ? step : "";
        return why.empty() ? read_link(step, target) : EPERM;
    };
    std::string resolved;
    const int error = resolve_path(whole, inspect, resolved);
    if (why.empty() && error != 0) return fmt::format("{}: {}", path, error_text(error));
    if (why.empty() && !sticky.empty()) return fmt::format("others may add files to {}", sticky);
    return why;
}

}  // namespace cluster_check::sys
