#include "sys/fd.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "sys/files.h"

namespace cluster_check::sys {
namespace {

/// Never counts up to the open-file limit, which can be a billion.
void close_from(int first) {
    constexpr long close_range =
        436;  // On every architecture; old C libraries have no name for it.
    if (::syscall(close_range, first, ~0U, 0) == 0) return;
    ::close(first);  // Leaves room to list the others.
    Strings open;
    if (list_folder("/proc/self/fd", open) != 0) {
        for (int fd = first; fd < 1024; ++fd) ::close(fd);
    }
    for (const auto& name : open) {
        if (const auto fd = to_signed(name); fd && *fd > first) ::close(static_cast<int>(*fd));
    }
}

}  // namespace

int Fd::close() { return fd_ >= 0 && ::close(std::exchange(fd_, -1)) != 0 ? errno : 0; }

long read_some(int fd, std::string& text) {
    char buffer[16 * KiB];
    const long count = TEMP_FAILURE_RETRY(::read(fd, buffer, sizeof buffer));
    if (count > 0) text.append(buffer, static_cast<std::size_t>(count));
    return count;
}

int read_all(int fd, std::string& text, std::uint64_t most, Deadline deadline) {
    for (;;) {
        pollfd readable{fd, POLLIN, 0};
        if (deadline != never && wait_for({&readable, 1}, deadline) == 0) return ETIMEDOUT;
        const long count = read_some(fd, text);
        if (count <= 0) return count == 0 ? 0 : errno;
        if (text.size() > most) return EFBIG;
    }
}

int write_all(int fd, std::string_view text) {
    while (!text.empty()) {
        const long count = TEMP_FAILURE_RETRY(::write(fd, text.data(), text.size()));
        if (count >= 0) {
            text.remove_prefix(static_cast<std::size_t>(count));
        } else if (pollfd writable{fd, POLLOUT, 0}; errno == EAGAIN) {
            wait_for({&writable, 1}, never);
        } else {
            return errno;
        }
    }
    return 0;
}

int wait_for(std::span<pollfd> fds, Deadline deadline, const sigset_t* mask) {
    const auto left = time_left(deadline).count();
    const timespec timeout{left / 1'000'000, left % 1'000'000 * 1000};
    return ::ppoll(fds.data(), fds.size(), deadline == never ? nullptr : &timeout, mask);
}

int keep_only(int keep) {
    constexpr int kept = 3;
    if (keep != kept) ::dup3(keep, kept, O_CLOEXEC);
    close_from(kept + 1);
    ::close(0);
    // Without /dev/null, a harmless descriptor must still hold these numbers.
    if (::open("/dev/null", O_RDWR) != 0) ::open("/", O_PATH);
    ::dup2(0, 1);
    ::dup2(0, 2);
    return kept;
}

std::optional<int> descriptor_named(std::string_view path) {
    if (path == "/dev/stdin") return 0;
    if (path == "/dev/stdout") return 1;
    if (path == "/dev/stderr") return 2;
    if (dir_name(path) != "/dev/fd" && dir_name(path) != "/proc/self/fd") return std::nullopt;
    const auto number = to_unsigned(base_name(path));
    if (!number || *number > INT_MAX) return std::nullopt;
    return static_cast<int>(*number);
}

}  // namespace cluster_check::sys
