#include "sys/memory_file.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>

namespace cluster_check::sys {

MemoryFile::MemoryFile(std::string_view text) : fd_{::memfd_create("cluster-check", MFD_CLOEXEC)} {
    if (const int error = fd_ ? write_all(fd_.get(), text) : errno) {
        throw std::runtime_error{"cannot make a file in memory: " + error_text(error)};
    }
}

std::string MemoryFile::path() const {
    return fmt::format("/proc/{}/fd/{}", ::getpid(), fd_.get());
}

}  // namespace cluster_check::sys
