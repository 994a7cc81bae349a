// Running another program: always from a list of words, never through a shell.
#pragma once

#include "core/text.h"
#include "sys/deadline.h"

namespace cluster_check::sys {

/// Where programs are looked for when there is no PATH, as in a scheduler's prologue.
inline constexpr const char* default_path =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

inline constexpr std::uint64_t most_output = MiB;

struct Command {
    Strings argv;
    Strings environment;  ///< NAME=VALUE to add to ours, or a bare NAME to remove.
    std::string folder;   ///< Where to run; ours if empty.
};

struct Finished {
    enum class End {
        exited,       ///< `code` is the exit status.
        signalled,    ///< `code` is the signal.
        not_started,  ///< `code` is the errno. If root refused to run it, `err` says why.
        timed_out,
        flooded,  ///< It wrote more than `most_output`.
    };

    End end = End::not_started;
    int code = 0;
    std::string out;
    std::string err;
    Duration took{};
    Duration cpu{};  ///< Its own and that of the children it waited for.

    [[nodiscard]] bool succeeded() const { return end == End::exited && code == 0; }
    /// "exited with status 2", "gave no answer in 5 s", ...
    [[nodiscard]] std::string how_it_ended() const;
    /// `how_it_ended`, and the first line of what it said.
    [[nodiscard]] std::string complaint() const;
};

/// Returns by `deadline`. The program reads /dev/null, and its process group ends with it.
Finished run_command(const Command& command, Deadline deadline);

/// Like `run_command` for a program that may start a daemon: its output goes nowhere, and what it
/// leaves running is left alone unless it overruns. Must not be called inside a Custody.
Finished run_detached(const Strings& argv, Deadline deadline);

/// Sets each NAME=VALUE, and removes each bare NAME.
void change_environment(const Strings& entries);

/// Becomes the program, which is `file` if that is not `argv[0]`. Returns the errno if that fails.
int execute(const Strings& argv, const std::optional<std::string>& file = {});

}  // namespace cluster_check::sys
