#include "sys/custody.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "core/lists.h"
#include "sys/child.h"
#include "sys/files.h"

namespace cluster_check::sys {
namespace {

volatile std::sig_atomic_t held_signal = 0;
pid_t custodian = 0;  // A forked child inherits these, but has no Custody of its own.
const sigset_t* custodian_mask = nullptr;

void hold_signal(int signal) { held_signal = signal; }

std::vector<pid_t> own_children() {
    std::vector<pid_t> children;
    siginfo_t info{};
    if (::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return children;
    std::string text;
    if (read_file(fmt::format("/proc/self/task/{}/children", ::getpid()), text, MiB) == 0) {
        for (const auto word : words(text))
            children.push_back(static_cast<pid_t>(*to_signed(word)));
        return children;
    }
    // That file is an option of the kernel's.
    for (const ProcessStat& process : all_process_stats()) {
        if (process.parent == ::getpid()) children.push_back(process.pid);
    }
    return children;
}

}  // namespace

Custody::Custody() : inherited_{own_children()} {
    sigset_t held;
    ::sigemptyset(&held);
    const auto handle = [&](int signal, void (*handler)(int)) {
        struct sigaction action {};
        action.sa_handler = handler;
        ::sigaction(signal, &action, &old_actions_.emplace_back(signal, action).second);
    };
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        struct sigaction current {};
        ::sigaction(signal, nullptr, &current);
        if (current.sa_handler == SIG_IGN) continue;  // As under nohup.
        handle(signal, hold_signal);
        ::sigaddset(&held, signal);
    }
    handle(SIGCHLD, SIG_DFL);  // If it were ignored, exit statuses would be lost.
    ::sigprocmask(SIG_BLOCK, &held, &old_mask_);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    custodian = ::getpid();
    custodian_mask = &old_mask_;
}

Custody::~Custody() {
    kill_strays();
    custodian = 0;
    ::prctl(PR_SET_CHILD_SUBREAPER, 0);
    for (const auto& [signal, action] : old_actions_) ::sigaction(signal, &action, nullptr);
    ::sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
    if (const int signal = held_signal) {
        held_signal = 0;
        std::raise(signal);
    }
}

bool Custody::interrupted() { return held_signal != 0 && custodian == ::getpid(); }

const sigset_t* Custody::waiting_mask() {
    return custodian == ::getpid() ? custodian_mask : nullptr;
}

void Custody::kill_strays() const {
    // Each round's dead hand their children to us for the next. Only those that cannot be killed
    // make this wait to the end.
    const Deadline give_up = now() + 1s;
    Deadline deadline = now() + 50ms;
    Backoff backoff;
    for (bool any = true; any;) {
        any = false;
        for (const pid_t pid : own_children()) {
            // Every worker leaves our session, so what is still in it is not descended from one.
            const bool foreign = ::getsid(pid) == ::getsid(0) || is_among(pid, inherited_);
            if (foreign) continue;
            any = true;
            ::kill(pid, SIGKILL);
            if (::waitpid(pid, nullptr, WNOHANG) == pid) deadline = std::min(now() + 50ms, give_up);
        }
        if (any && !backoff.sleep(deadline)) return;
    }
}

}  // namespace cluster_check::sys
