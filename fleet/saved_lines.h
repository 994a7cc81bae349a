// The lines of a saved file, one at a time, none of them longer than a report may be.
#pragma once

#include "core/input.h"
#include "fleet/merger.h"
#include "sys/fd.h"

namespace cluster_check::fleet {

/// Throws BadInput if it cannot go on.
class SavedLines {
public:
    struct Line {
        std::string_view text;  ///< Good until the next call.
        bool too_long = false;
    };

    explicit SavedLines(int fd) : fd_{fd} {
        while (buffer_.size() < 2 && fill()) {
        }
        if (!buffer_.starts_with("\xff\xfe") && !buffer_.starts_with("\xfe\xff")) {
            if (buffer_.starts_with("\x1f\x8b")) throw BadInput{"compressed; pipe it through zcat"};
            return;
        }
        while (fill()) {
            if (buffer_.size() > endless) throw BadInput{"too large for UTF-16; save it as UTF-8"};
        }
        buffer_ = plain_text(buffer_);
    }

    std::optional<Line> next() {
        std::size_t dropped = 0;
        std::size_t end = buffer_.find('\n', start_);
        while (end == std::string::npos) {
            buffer_.erase(0, std::exchange(start_, 0));
            if (buffer_.size() > longest_report + 1) dropped += std::exchange(buffer_, {}).size();
            if (dropped > endless) return give_up();
            const std::size_t searched = buffer_.size();
            if (!fill()) {
                if (buffer_.empty() && dropped == 0) return std::nullopt;
                buffer_ += '\n';
            }
            end = buffer_.find('\n', searched);
        }
        auto text = std::string_view{buffer_}.substr(start_, end - start_);
        start_ = end + 1;
        if (text.ends_with('\r')) text.remove_suffix(1);
        return Line{text, dropped > 0 || text.size() > longest_report};
    }

private:
    /// A line this long is taken for one that never ends.
    static constexpr std::size_t endless = 128 * MiB;

    Line give_up() {
        ended_ = true;
        return {"", true};
    }

    bool fill() {
        while (!ended_) {
            const long count = sys::read_some(fd_, buffer_);
            if (count > 0) return true;
            ended_ = count == 0;
            if (ended_ || errno == EINTR) continue;
            if (errno != EAGAIN) throw BadInput{error_text(errno)};
            pollfd input{fd_, POLLIN, 0};
            sys::wait_for({&input, 1}, sys::never);
        }
        return false;
    }

    int fd_;
    std::string buffer_;
    std::size_t start_ = 0;
    bool ended_ = false;
};

}  // namespace cluster_check::fleet
