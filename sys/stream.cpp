#include "sys/stream.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "sys/child.h"
#include "sys/custody.h"
#include "sys/trust.h"

namespace cluster_check::sys {

Stream::Stream(const Command& command, const std::string& input, Reader out, Reader err)
    : readers_{std::move(out), std::move(err)} {
    const Fd source{::open(input.c_str(), O_RDONLY | O_CLOEXEC)};
    Fd sinks[2];
    for (int i = 0, ends[2]; i < 2 && source && ::pipe2(ends, O_CLOEXEC) == 0; ++i) {
        pipes_[i] = Fd{ends[0]};
        sinks[i] = Fd{ends[1]};
    }
    pid_ = sinks[1] ? fork_child() : -1;
    if (pid_ == 0) {
        ::setsid();
        ::dup2(source.get(), 0);
        ::dup2(sinks[0].get(), 1);
        ::dup2(sinks[1].get(), 2);
        change_environment(command.environment);
        const std::string why = why_untrusted(command.argv.at(0), Owners::system);
        write_all(
            2, (why.empty() ? error_text(execute(command.argv)) : "root does not run it: " + why) +
                   "\n");
        ::_exit(127);
    }
    running_ = pid_ > 0;
    finished_ = {.end = running_ ? Finished::End::timed_out : Finished::End::not_started,
                 .code = running_ ? 0 : errno};
}

Stream::~Stream() {
    if (pid_ <= 0) return;
    ::kill(-pid_, SIGKILL);
    ::kill(pid_, SIGKILL);
    reap(pid_, now() + 50ms);
}

bool Stream::read(Deadline deadline) {
    pollfd fds[] = {{pipes_[0].get(), POLLIN, 0}, {pipes_[1].get(), POLLIN, 0}};
    // A signal is let in only by a wait that finds nothing ready, which a flood never allows.
    wait_for({}, Deadline{}, Custody::waiting_mask());
    if (wait_for(fds, deadline, Custody::waiting_mask()) <= 0) return false;
    for (int i = 0; i < 2; ++i) {
        if (fds[i].revents == 0) continue;
        std::string text;
        if (read_some(fds[i].fd, text) <= 0) pipes_[i].close();
        readers_[i](text);
    }
    return true;
}

bool Stream::pump(Deadline deadline) {
    if (!running_) return false;
    read(std::min(deadline, now() + (pipes_[0] || pipes_[1] ? 50ms : 1ms)));
    // The zombie stays, so that its process group can still be signalled safely.
    siginfo_t info{};
    ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0) return true;
    finished_.end = info.si_code == CLD_EXITED ? Finished::End::exited : Finished::End::signalled;
    finished_.code = info.si_status;
    // A child that it left may keep the pipes open, and write on. A pipe holds at most 1 MiB.
    for (int reads = 0; reads < 128 && read(Deadline{}); ++reads) {
    }
    return running_ = false;
}

void Stream::stop(int signal, Deadline deadline) {
    if (running_) ::kill(-pid_, signal);
    while (now() < deadline && pump(deadline)) {
    }
}

}  // namespace cluster_check::sys
