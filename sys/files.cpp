#include "sys/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "sys/fd.h"

namespace cluster_check::sys {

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

int resolve_path(std::string_view path, const LinkReader& reader, std::string& resolved) {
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

}  // namespace cluster_check::sys
