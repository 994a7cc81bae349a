#include "sys/command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/escape.h"
#include "sys/child.h"
#include "sys/fd.h"
#include "sys/trust.h"

namespace cluster_check::sys {
namespace {

struct Pipe {
    Fd from;
    Fd to;
    std::string text;

    bool open() {
        int ends[2];
        if (::pipe2(ends, O_CLOEXEC) != 0) return false;
        from = Fd{ends[0]};
        to = Fd{ends[1]};
        return true;
    }
};

/// The child's stdout and stderr, and the errno of an exec that failed.
struct Pipes {
    Pipe out;
    Pipe err;
    Pipe failure;

    [[nodiscard]] bool flooded() const { return out.text.size() + err.text.size() > most_output; }
    [[nodiscard]] bool closed() const { return !out.from && !err.from && !failure.from; }

    /// Whether anything happened before `deadline`.
    bool read(Deadline deadline) {
        Pipe* const all[] = {&out, &err, &failure};
        pollfd fds[] = {{out.from.get(), POLLIN, 0},
                        {err.from.get(), POLLIN, 0},
                        {failure.from.get(), POLLIN, 0}};
        if (wait_for(fds, deadline) <= 0) return false;
        for (std::size_t i = 0; i < std::size(all); ++i) {
            if (fds[i].revents != 0 && read_some(fds[i].fd, all[i]->text) <= 0)
                all[i]->from.close();
        }
        return true;
    }
};

/// Becomes the program, unless root must not run it. Otherwise tells `channel` "ERRNO REASON".
[[noreturn]] void execute_if_trusted(const Strings& argv, int channel) {
    ::setenv("PATH", default_path, 0);
    std::string file = argv.empty() ? "" : argv[0];
    if (::geteuid() == 0) file = search_folders(file, std::getenv("PATH"), X_OK);
    const std::string why = file.empty() ? "" : why_untrusted(file, Owners::system);
    write_all(channel, fmt::format("{} {}", why.empty() ? execute(argv, file) : EPERM, why));
    ::_exit(127);
}

Finished failure_to_start(std::string_view told) {
    const auto [error, why] = cut(told, ' ');
    return {.code = static_cast<int>(to_signed(error).value_or(EIO)), .err = std::string{why}};
}

// fork and not vfork: exec itself hangs when the program is on a dead mount.
[[noreturn]] void become(const Command& command, Pipes& pipes) {
    ::setpgid(0, 0);
    pipes.out.from.close();  // Leaves a descriptor for /dev/null.
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
    ::dup2(pipes.out.to.get(), 1);
    ::dup2(pipes.err.to.get(), 2);
    change_environment(command.environment);
    if (command.folder.empty() || ::chdir(command.folder.c_str()) == 0) {
        execute_if_trusted(command.argv, pipes.failure.to.get());
    }
    write_all(pipes.failure.to.get(), std::to_string(errno));
    ::_exit(127);
}

/// Collects output until the program itself ends: a child that it left may keep the pipes open.
bool follow(pid_t pid, Pipes& pipes, Deadline deadline) {
    while (!await_end(pid, Deadline{})) {
        if (pipes.flooded() || now() >= deadline) return false;
        if (pipes.closed()) {
            await_end(pid, deadline);
        } else {
            pipes.read(std::min(deadline, now() + 10ms));
        }
    }
    while (!pipes.flooded() && pipes.read(Deadline{})) {
    }
    return true;
}

Duration to_duration(timeval time) { return time.tv_sec * 1s + time.tv_usec * 1us; }

}  // namespace

std::string Finished::how_it_ended() const {
    switch (end) {
        case End::exited: return fmt::format("exited with status {}", code);
        case End::signalled: return "was killed by " + describe_signal(code);
        case End::not_started:
            return err.empty() ? "could not be started: " + error_text(code)
                               : "is not run as root, because " + err;
        case End::timed_out: return "gave no answer in " + format_duration(took);
        case End::flooded: break;
    }
    return "wrote more than the limit of " + format_bytes(most_output);
}

std::string Finished::complaint() const {
    if (end == End::flooded || end == End::not_started) return how_it_ended();
    for (const auto line : lines(trim(err).empty() ? out : err)) {
        // Open MPI frames its messages in rules of dashes.
        if (line.find_first_not_of("-=* \t") == std::string_view::npos) continue;
        return fmt::format("{}: {}", how_it_ended(), shortened(trim(line), 300));
    }
    return how_it_ended();
}

Finished run_command(const Command& command, Deadline deadline) {
    Pipes pipes;
    const Deadline started = now();
    const pid_t pid =
        pipes.out.open() && pipes.err.open() && pipes.failure.open() ? fork_child() : -1;
    if (pid < 0) return {.code = errno};
    if (pid == 0) become(command, pipes);
    ::setpgid(pid, pid);
    for (Pipe* pipe : {&pipes.out, &pipes.err, &pipes.failure}) pipe->to.close();

    // The last moments go to a polite end, in which a launcher stops its ranks and tidies up.
    const Duration grace = std::min<Duration>(time_left(deadline) / 16, 1500ms);
    const bool ended = follow(pid, pipes, deadline - grace);
    Finished finished{.end = Finished::End::timed_out, .took = now() - started};
    if (!ended) {
        ::kill(-pid, SIGTERM);
        follow(pid, pipes, deadline - grace / 2);
    }
    ::kill(-pid, SIGKILL);
    int status = 0;
    rusage usage{};
    await_end(pid, std::min(deadline, now() + 30ms));
    ::wait4(pid, &status, WNOHANG, &usage);

    if (pipes.flooded()) {
        finished.end = Finished::End::flooded;
    } else if (!pipes.failure.text.empty()) {
        return failure_to_start(pipes.failure.text);
    } else if (ended) {
        finished.end = WIFEXITED(status) ? Finished::End::exited : Finished::End::signalled;
        finished.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    }
    finished.out = std::move(pipes.out.text);
    finished.err = std::move(pipes.err.text);
    finished.cpu = to_duration(usage.ru_utime) + to_duration(usage.ru_stime);
    return finished;
}

Finished run_detached(const Strings& argv, Deadline deadline) {
    Pipe failure;
    const Deadline started = now();
    const pid_t pid = failure.open() ? fork_child() : -1;
    if (pid < 0) return {.code = errno};
    if (pid == 0) {
        ::setsid();
        execute_if_trusted(argv, keep_only(failure.to.get()));
    }
    failure.to.close();
    const auto status = reap(pid, deadline);
    if (!status) {
        ::kill(-pid, SIGKILL);
        reap(pid, now() + 30ms);
        return {.end = Finished::End::timed_out, .took = deadline - started};
    }
    read_all(failure.from.get(), failure.text, KiB, now());
    if (!failure.text.empty()) return failure_to_start(failure.text);
    if (!WIFEXITED(*status)) return {Finished::End::signalled, WTERMSIG(*status)};
    return {Finished::End::exited, WEXITSTATUS(*status)};
}

void change_environment(const Strings& entries) {
    for (const auto& entry : entries) {
        const std::string name{cut(entry, '=').first};
        if (name.size() == entry.size()) {
            ::unsetenv(name.c_str());
        } else {
            ::setenv(name.c_str(), entry.c_str() + name.size() + 1, 1);
        }
    }
}

int execute(const Strings& argv, const std::optional<std::string>& file) {
    if (argv.empty()) return ENOENT;
    std::vector<char*> pointers;
    for (const auto& word : argv) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    ::execvp(file.value_or(argv[0]).c_str(), pointers.data());
    return errno;
}

}  // namespace cluster_check::sys
