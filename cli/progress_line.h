// "37 of 512 nodes answered (3 s)", rewritten in place, on a terminal only.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include "cli/options.h"
#include "sys/fd.h"
#include "sys/system.h"

namespace cluster_check {

class ProgressLine {
public:
    ProgressLine(const Options& options, std::size_t asked)
        : asked_{asked},
          wanted_{options.detail != Style::Detail::quiet && ::isatty(STDERR_FILENO) == 1 &&
                  sys::own_variable("TERM") != "dumb"} {}
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() {
        if (next_ != started_) sys::write_all(STDERR_FILENO, "\r\033[K");
    }

    void show(std::size_t answered) {
        if (!wanted_ || sys::now() < next_) return;
        next_ = sys::now() + 100ms;
        sys::write_all(STDERR_FILENO,
                       fmt::format("\r{} of {} answered ({} s)\033[K", answered,
                                   plural(asked_, "node"), (sys::now() - started_) / 1s));
    }

private:
    std::size_t asked_;
    bool wanted_;
    sys::Deadline started_ = sys::now();
    sys::Deadline next_ = started_;
};

}  // namespace cluster_check
