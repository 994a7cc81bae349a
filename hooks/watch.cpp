#include "hooks/watch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "sys/child.h"
#include "sys/fd.h"

namespace cluster_check::hooks {
namespace {

/// The last message is null, or the text of what was thrown.
[[noreturn]] void work_and_end(const std::function<void(const Line&)>& work, int fd) noexcept {
    const Line line{sys::keep_only(fd)};
    Json last;
    try {
        work(line);
    } catch (const std::exception& error) {
        last = error.what();
    }
    line.send(last);
    ::_exit(0);
}

std::string how_it_died(pid_t pid) {
    const auto status = sys::reap(pid, sys::now() + 200ms);
    if (!status || !WIFSIGNALED(*status)) return "the checker ended without an answer";
    return "the checker crashed with " + sys::describe_signal(WTERMSIG(*status));
}

}  // namespace

void Line::send(const Json& message) const { sys::write_all(fd_, message.dump() + "\n"); }

void Line::allow_until(sys::Deadline deadline) const { send(deadline.time_since_epoch().count()); }

std::string watch(const std::function<void(const Line&)>& work,
                  const std::function<void(const Json&)>& receive, sys::Deadline deadline) {
    const sys::Deadline started = sys::now();
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) != 0) return std::string{never_started} + error_text(errno);
    const sys::Fd from{ends[0]};
    sys::Fd to{ends[1]};
    const pid_t pid = sys::fork_child();
    if (pid < 0) return std::string{never_started} + error_text(errno);
    if (pid == 0) work_and_end(work, to.get());
    to.close();

    for (std::string text;;) {
        for (auto end = text.find('\n'); end != std::string::npos; end = text.find('\n')) {
            const Json message = Json::parse(std::string_view{text}.substr(0, end));
            text.erase(0, end + 1);
            if (message.is_null() || message.is_text()) {
                sys::reap(pid, sys::now() + 50ms);
                return message.text_or("");
            }
            if (message.is_number()) {
                deadline = sys::Deadline{Duration{message.integer()}};
            } else {
                receive(message);
            }
        }
        pollfd readable{from.get(), POLLIN, 0};
        const int ready = sys::wait_for({&readable, 1}, deadline);
        if (ready == 0) break;
        if (ready > 0 && sys::read_some(from.get(), text) <= 0) return how_it_died(pid);
    }
    ::kill(pid, SIGKILL);
    sys::reap(pid, sys::now() + 50ms);
    return "the checker gave no answer in " + format_duration(sys::now() - started);
}

}  // namespace cluster_check::hooks
