// A program whose output is read as it comes, however much there is.
#pragma once

#include <functional>

#include "sys/command.h"
#include "sys/fd.h"

namespace cluster_check::sys {

class Stream {
public:
    using Reader = std::function<void(std::string_view)>;

    /// Starts it in a session of its own, so it can neither ask at the terminal nor hear Ctrl-C.
    /// `argv[0]` is its path, and its stdin the file `input`. Use it inside a Custody, which ends
    /// what it leaves behind.
    Stream(const Command& command, const std::string& input, Reader out, Reader err);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    /// Passes on output until some has come, a signal arrives, or `deadline`. False once the
    /// program has ended and all that it wrote is read.
    bool pump(Deadline deadline);

    /// Sends a signal to its process group, and passes on output until it ends or `deadline`.
    void stop(int signal, Deadline deadline);

    /// Only `end` and `code` are filled.
    [[nodiscard]] const Finished& finished() const { return finished_; }

private:
    bool read(Deadline deadline);

    pid_t pid_ = -1;
    bool running_ = false;
    Fd pipes_[2];
    Reader readers_[2];
    Finished finished_;
};

}  // namespace cluster_check::sys
