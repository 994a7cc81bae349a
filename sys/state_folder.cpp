#include "sys/state_folder.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/input.h"
#include "core/quantity.h"
#include "sys/files.h"

namespace cluster_check::sys {
namespace {

constexpr std::string_view record_suffix = ".json";

const std::string& boot_id() {
    static const std::string id = [] {
        std::string text;
        read_file("/proc/sys/kernel/random/boot_id", text, KiB);
        return std::string{trim(text)};
    }();
    return id;
}

}  // namespace

std::string StateFolder::default_path() {
    // Not $XDG_RUNTIME_DIR: it ends with the login, and batch jobs inherit one that is not there.
    return ::geteuid() == 0 ? "/run/cluster-check"
                            : fmt::format("/tmp/cluster-check-{}", ::geteuid());
}

int StateFolder::check_private() const {
    if (path_.empty()) return ENOTDIR;
    struct stat info {};
    if (::lstat(path_.c_str(), &info) != 0) return errno;
    if (info.st_uid != ::geteuid() && info.st_uid != 0) return EPERM;
    if (S_ISLNK(info.st_mode) && ::stat(path_.c_str(), &info) != 0) return errno;
    if (!S_ISDIR(info.st_mode)) return ENOTDIR;
    // Many users have a group of their own, and a umask that lets it write.
    const mode_t others = ::geteuid() == 0 ? S_IWGRP | S_IWOTH : S_IWOTH;
    return info.st_uid == ::geteuid() && (info.st_mode & others) == 0 ? 0 : EPERM;
}

std::string StateFolder::file(std::string_view name) const {
    return fmt::format("{}/{}{}", path_, name, record_suffix);
}

int StateFolder::read(std::string_view name, Json& value) const {
    if (const int error = check_private()) return error;
    std::string text;
    if (const int error = read_file(file(name), text, 16 * MiB)) {
        return error == EFBIG ? EBADMSG : error;
    }
    try {
        const Json record = Json::parse(text);
        if (record["version"] != format_version) return EBADMSG;
        if (record["boot"].text() != boot_id()) return ENOENT;
        value = record["value"];
        return 0;
    } catch (const BadInput&) {
        return EBADMSG;
    }
}

int StateFolder::write(std::string_view name, Json value) const {
    if (!path_.empty() && ::mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) return errno;
    if (const int error = check_private()) return error;
    Json record = Json::object({{"version", format_version}, {"boot", boot_id()}});
    record.add("value", std::move(value));
    return write_whole(file(name), record.dump() + "\n", 0600);
}

void StateFolder::remove(std::string_view name) const {
    if (check_private() == 0) ::unlink(file(name).c_str());
}

Strings StateFolder::names() const {
    Strings names;
    if (check_private() == 0) list_folder(path_, names);
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(record_suffix); });
    for (auto& name : names) name.resize(name.size() - record_suffix.size());
    return names;
}

std::string record_name(std::string_view prefix, std::string_view key) {
    // FNV-1a, because the name must not change with the standard library.
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char c : key) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return fmt::format("{}-{:016x}", prefix, hash);
}

}  // namespace cluster_check::sys
