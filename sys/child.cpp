#include "sys/child.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <tuple>

#include "sys/fd.h"
#include "sys/files.h"

namespace cluster_check::sys {

pid_t fork_child() {
    const pid_t parent = ::getpid();
    const pid_t pid = ::fork();
    if (pid != 0) return pid;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(1);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE})
        std::signal(signal, SIG_DFL);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    return 0;
}

bool await_end(pid_t pid, Deadline deadline) {
    const auto ended = [&] {
        siginfo_t info{};
        return ::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
               info.si_pid != 0;
    };
    if (ended()) return true;
    if (now() >= deadline) return false;
    // Since Linux 5.3, a descriptor can announce it. The number is the same on every architecture.
    constexpr long pidfd_open = 434;
    if (const Fd process{static_cast<int>(::syscall(pidfd_open, pid, 0))}; process) {
        pollfd end{process.get(), POLLIN, 0};
        wait_for({&end, 1}, deadline);
    }
    for (Backoff backoff; !ended();) {
        if (!backoff.sleep(deadline)) return false;
    }
    return true;
}

std::optional<int> reap(pid_t pid, Deadline deadline) {
    if (!await_end(pid, deadline)) return std::nullopt;
    int status = 0;
    ::waitpid(pid, &status, WNOHANG);
    return status;
}

bool Backoff::sleep(Deadline deadline) {
    if (now() >= deadline) return false;
    wait_for({}, std::min(deadline, now() + pause_));
    pause_ = std::min<Duration>(pause_ * 3 / 2, 5ms);
    return true;
}

std::optional<ProcessStat> parse_process_stat(std::string_view text) {
    // The name is in brackets and may itself hold brackets, blanks and newlines.
    const auto open = text.find('(');
    const auto close = text.rfind(')');
    if (close == std::string_view::npos || open > close) return std::nullopt;
    std::string_view fields[22];
    std::string_view rest = trim(text.substr(close + 1));
    for (auto& field : fields) std::tie(field, rest) = cut(rest, ' ');
    const auto pid = to_unsigned(trim(text.substr(0, open)));
    if (!pid || fields[0].empty() || fields[21].empty()) return std::nullopt;
    // Numbered as in proc(5).
    const auto field = [&](std::size_t number) {
        return to_unsigned(fields[number - 3]).value_or(0);
    };
    constexpr std::uint64_t pf_kthread = 0x00200000;
    return ProcessStat{
        .pid = static_cast<pid_t>(*pid),
        .name = std::string{text.substr(open + 1, close - open - 1)},
        .state = fields[0][0],
        .parent = static_cast<pid_t>(field(4)),
        .session = static_cast<pid_t>(field(6)),
        .kernel_thread = (field(9) & pf_kthread) != 0,
        .cpu_ticks = field(14) + field(15),
        .threads = field(20),
        .start_ticks = field(22),
        .virtual_bytes = field(23),
        .resident_pages = field(24),
    };
}

std::optional<ProcessStat> process_stat(pid_t pid) {
    std::string text;
    read_file(fmt::format("/proc/{}/stat", pid), text, 4 * KiB);
    return parse_process_stat(text);
}

std::vector<ProcessStat> all_process_stats() {
    Strings names;
    list_folder("/proc", names);
    std::vector<ProcessStat> all;
    for (const auto& name : names) {
        const auto pid = to_unsigned(name);
        if (!pid) continue;
        if (auto stat = process_stat(static_cast<pid_t>(*pid))) all.push_back(std::move(*stat));
    }
    return all;
}

std::string describe_signal(int signal) {
    return fmt::format("signal {} ({})", signal, ::strsignal(signal));
}

}  // namespace cluster_check::sys
