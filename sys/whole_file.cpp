// write_whole. Each step of the path is held open before the next is looked up, so a link that is
// planted meanwhile leads nowhere.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "sys/fd.h"
#include "sys/files.h"

namespace cluster_check::sys {
namespace {

/// A name that is no link, in a folder that is open.
struct Place {
    Fd folder;
    std::string name;
    std::optional<struct stat> file;
};

/// Root follows only its own links. Others refuse a stranger's in a folder such as /tmp.
bool may_follow(const struct stat& link, int folder) {
    if (link.st_uid == 0 || link.st_uid == ::geteuid()) return true;
    struct stat info {};
    return ::geteuid() != 0 && ::fstat(folder, &info) == 0 && (info.st_mode & S_IWOTH) == 0;
}

int find_place(std::string rest, Place& place) {
    constexpr int only_the_name = O_PATH | O_CLOEXEC;
    for (int links = 0;;) {
        if (rest.starts_with('/') || !place.folder) {
            place.folder = Fd{::open(rest.starts_with('/') ? "/" : ".", only_the_name)};
            if (!place.folder) return errno;
        }
        rest.erase(0, rest.find_first_not_of('/'));
        if (rest.empty()) return EISDIR;
        place.name = cut(rest, '/').first;
        rest.erase(0, place.name.size());

        // O_DIRECTORY wakes the automounter, but refuses a link.
        const auto open = [&](int flags) {
            return Fd{::openat(place.folder.get(), place.name.c_str(), O_NOFOLLOW | flags)};
        };
        Fd step = open(only_the_name | (rest.empty() ? 0 : O_DIRECTORY));
        if (!step && errno == ENOTDIR) step = open(only_the_name);
        struct stat info {};
        if (!step || ::fstat(step.get(), &info) != 0) {
            return errno == ENOENT && rest.empty() ? 0 : errno;
        }
        if (S_ISLNK(info.st_mode)) {
            if (!may_follow(info, place.folder.get())) return foreign_link;
            char target[PATH_MAX];
            const long length = ::readlinkat(step.get(), "", target, sizeof target);
            if (length < 0) return errno;
            if (++links > most_links) return ELOOP;
            rest.insert(0, target, static_cast<std::size_t>(length));
        } else if (rest.empty()) {
            place.file = info;
            return 0;
        } else {
            place.folder = std::move(step);
            rest.erase(0, rest.find_first_not_of('/'));
        }
    }
}

int write_and_close(Fd file, std::string_view text) {
    // A file-size limit must be an error to clean up after, not a signal.
    const auto previous = std::signal(SIGXFSZ, SIG_IGN);
    const int error = write_all(file.get(), text);
    std::signal(SIGXFSZ, previous);
    return error != 0 ? error : file.close();
}

}  // namespace

int write_whole(const std::string& path, std::string_view text, mode_t mode) {
    Place place;
    if (const int error = find_place(path, place)) return error;
    const int folder = place.folder.get();
    const char* const name = place.name.c_str();
    if (place.file && !S_ISREG(place.file->st_mode)) {
        Fd device{::openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC)};
        struct stat info {};
        if (!device || ::fstat(device.get(), &info) != 0) return errno;
        return S_ISREG(info.st_mode) ? EAGAIN : write_and_close(std::move(device), text);
    }
    if (place.file && ::faccessat(folder, name, W_OK, 0) != 0) return errno;

    const std::string draft =
        fmt::format(".cluster-check.{}.{}", ::getpid(), now().time_since_epoch().count());
    Fd file{::openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
    if (!file) return errno;
    if (place.file) {
        // Only root can hand a file back to another owner; for anyone else this changes nothing.
        std::ignore = ::fchown(file.get(), place.file->st_uid, place.file->st_gid);
        ::fchmod(file.get(), place.file->st_mode & 0777);
    }
    int error = write_and_close(std::move(file), text);
    if (error == 0 && ::renameat(folder, draft.c_str(), folder, name) != 0) error = errno;
    if (error != 0) ::unlinkat(folder, draft.c_str(), 0);
    return error;
}

}  // namespace cluster_check::sys
