#include "checks/file/attributes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <ctime>

namespace cluster_check::file_test {
namespace {

constexpr std::string_view kind_names[] = {"file",      "directory", "link",  "block",
                                           "character", "pipe",      "socket"};
constexpr std::uint64_t kind_bits[] = {S_IFREG, S_IFDIR, S_IFLNK, S_IFBLK,
                                       S_IFCHR, S_IFIFO, S_IFSOCK};

Reply read_attributes(const ProbeCall& call) {
    const char* const path = call.args[0].c_str();
    struct stat info {};
    if (::fstatat(AT_FDCWD, path, &info, call.args[1] == "follow" ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
        return {.error = errno};
    }
    const auto may = [&](int what) { return ::faccessat(AT_FDCWD, path, what, AT_EACCESS) == 0; };
    const std::int64_t now = std::time(nullptr);
    return {Json::object({
        {"mode", info.st_mode},
        {"uid", info.st_uid},
        {"gid", info.st_gid},
        {"size", info.st_size},
        {"major", major(info.st_rdev)},
        {"minor", minor(info.st_rdev)},
        {"on_device", info.st_dev},
        {"modified", now - info.st_mtime},
        {"changed", now - info.st_ctime},
        {"readable", may(R_OK)},
        {"writable", may(W_OK)},
        {"executable", may(X_OK)},
    })};
}

}  // namespace

constexpr Probe attributes_probe{"file.test", Probe::Runs::isolated, read_attributes};

std::uint64_t FileKind::parse(std::string_view text) {
    return lowercase(text) == "folder" ? S_IFDIR : kind_bits[choose("kind", text, kind_names)];
}

std::string_view FileKind::of(std::uint64_t mode) {
    for (std::size_t i = 0; i < std::size(kind_bits); ++i) {
        if (kind_bits[i] == (mode & S_IFMT)) return kind_names[i];
    }
    return "unknown";
}

std::uint64_t Mode::parse(std::string_view text) {
    const auto mode = to_unsigned(trim(text), 8);
    if (mode && *mode <= 07777) return *mode;
    throw BadInput{fmt::format("'{}' is not an octal mode, such as \"0644\"", text)};
}

}  // namespace cluster_check::file_test
