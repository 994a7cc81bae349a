// File descriptors. Failures are returned as an errno, with 0 for success.
#pragma once

#include <poll.h>

#include <csignal>

#include "core/text.h"
#include "sys/deadline.h"

namespace cluster_check::sys {

class Fd {
public:
    explicit Fd(int fd = -1) : fd_{fd} {}
    Fd(Fd&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
    Fd& operator=(Fd&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Fd() { close(); }

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    int close();

private:
    int fd_;
};

/// Appends what one read gives. Returns the count: 0 at the end, -1 with errno set.
long read_some(int fd, std::string& text);

/// Reads to the end. EFBIG past `most` bytes; ETIMEDOUT if a pipe stays open past `deadline`.
int read_all(int fd, std::string& text, std::uint64_t most, Deadline deadline = never);

int write_all(int fd, std::string_view text);

/// ppoll until `deadline`. Returns how many are ready, or -1 if a signal came.
int wait_for(std::span<pollfd> fds, Deadline deadline, const sigset_t* mask = nullptr);

/// For a forked child: points 0 to 2 at /dev/null and closes all else but `keep`, so that it
/// holds nobody's pipe open if it gets stuck. Returns the number that `keep` now has.
int keep_only(int keep);

/// The descriptor that a path such as /dev/stdout or /dev/fd/63 stands for.
std::optional<int> descriptor_named(std::string_view path);

}  // namespace cluster_check::sys
