#include "hooks/memory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>

#include "core/input.h"
#include "sys/child.h"

namespace cluster_check::hooks {
namespace {

Json time_to_json(sys::Deadline time) { return time.time_since_epoch().count(); }
sys::Deadline time_from_json(const Json& json) { return sys::Deadline{Duration{json.integer()}}; }

Json key_to_json(const CheckKey& key) {
    return Json::object({{"check", key.first}, {"name", key.second}});
}
CheckKey key_from_json(const Json& json) { return {json["check"].text(), json["name"].text()}; }

}  // namespace

Json memory_to_json(const Memory& memory) {
    Json failing = Json::array();
    for (const auto& [key, streak] : memory.failing) {
        Json one = key_to_json(key);
        one.add("runs", streak.runs);
        if (streak.silent_since) one.add("silent_since_us", time_to_json(*streak.silent_since));
        failing.push(one);
    }
    Json owed = Json::array();
    for (const CheckKey& key : memory.owed) owed.push(key_to_json(key));
    Json drains = Json::array();
    for (const auto time : memory.drains) drains.push(time_to_json(time));
    return Json::object({{"format", Memory::format_version},
                         {"failing", failing},
                         {"owed", owed},
                         {"clean_runs", memory.clean_runs},
                         {"last_fault_us", time_to_json(memory.last_fault)},
                         {"drains_us", drains}});
}

Memory memory_from_json(const Json& json) {
    if (json["format"] != Memory::format_version) {
        throw BadInput{fmt::format("it is of format {}, not {}", json["format"].dump(),
                                   Memory::format_version)};
    }
    Memory memory{.clean_runs = json["clean_runs"].count(),
                  .last_fault = time_from_json(json["last_fault_us"])};
    for (const Json& one : json["failing"].items()) {
        Memory::Streak& streak = memory.failing[key_from_json(one)];
        streak.runs = one["runs"].count();
        if (const Json& since = one["silent_since_us"]; !since.is_null())
            streak.silent_since = time_from_json(since);
    }
    for (const Json& one : json["owed"].items()) memory.owed.insert(key_from_json(one));
    for (const Json& time : json["drains_us"].items())
        memory.drains.push_back(time_from_json(time));
    return memory;
}

Memory MemoryFile::read(std::string& trouble) const {
    try {
        Json json;
        const int error = folder_.read(name_, json);
        if (error == 0) return memory_from_json(json);
        if (error != ENOENT) trouble = error == EBADMSG ? "it is damaged" : error_text(error);
    } catch (const BadInput& error) {
        trouble = error.what();
    }
    return {};
}

int MemoryFile::lock(sys::Deadline deadline) {
    if (::mkdir(folder_.path().c_str(), 0700) != 0 && errno != EEXIST) return errno;
    // Reading refuses a folder that is not ours alone.
    Json unused;
    if (folder_.read(name_, unused) == EPERM) return EPERM;
    const std::string path = fmt::format("{}/{}.lock", folder_.path(), name_);
    const int fd = ::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0) return errno;
    lock_ = sys::Fd{fd};
    // Unlike flock, this kind is not inherited by a child that may get stuck.
    struct flock whole {};
    whole.l_type = F_WRLCK;
    for (sys::Backoff backoff; ::fcntl(fd, F_SETLK, &whole) != 0;) {
        if (errno != EAGAIN && errno != EACCES) return errno;
        if (!backoff.sleep(deadline)) return ETIMEDOUT;
    }
    return 0;
}

int MemoryFile::write(const Memory& memory) const {
    return folder_.write(name_, memory_to_json(memory));
}

}  // namespace cluster_check::hooks
