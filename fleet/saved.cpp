#include "fleet/saved.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/input.h"
#include "fleet/merger.h"
#include "sys/fd.h"

namespace cluster_check::fleet {
namespace {

constexpr std::string_view past_the_limit = "longer than the limit of 16 MiB for one report";

/// The lines of a descriptor. Throws BadInput if it cannot go on.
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

SavedReport without_label(std::string_view line) {
    const auto colon = line.find(": {");
    const auto label = line.substr(0, colon);
    if (line.starts_with('{') || colon == std::string_view::npos ||
        label.find_first_of(" \t\"[") != std::string_view::npos) {
        return {line};
    }
    return {line.substr(colon + 2), label};
}

/// Puts lines together into reports.
class SavedFile {
public:
    SavedFile(std::string name, const std::function<void(const SavedReport&)>& take,
              const std::function<void(BadLine)>& refuse)
        : name_{std::move(name)}, take_{take}, refuse_{refuse} {}

    void read(int fd) {
        try {
            if (fd < 0) throw BadInput{error_text(errno)};
            SavedLines lines{fd};
            while (const auto line = lines.next()) read_line(*line);
            close_indented();
            if (empty_) throw BadInput{"empty"};
        } catch (const BadInput& error) {
            refuse_({name_, 0, error.what()});
        }
    }

private:
    void read_line(SavedLines::Line line) {
        ++number_;
        // Not only on the first line: files get joined with cat.
        if (line.text.starts_with("\xef\xbb\xbf")) line.text.remove_prefix(3);
        const std::string_view text = trim(line.text);
        if (text.empty() && !line.too_long) return;
        empty_ = false;
        if (line.too_long || line.text.starts_with('{')) close_indented();
        if (line.too_long) {
            refuse_({name_, number_, std::string{past_the_limit}});
        } else if (opened_at_ != 0 || text == "{") {
            if (opened_at_ == 0) opened_at_ = number_;
            if (indented_.size() <= longest_report) indented_.append(text).append(1, '\n');
            if (line.text.starts_with('}')) close_indented();
        } else if (!text.starts_with('#')) {
            pass_on(without_label(text), number_);
        }
    }

    void close_indented() {
        const std::uint64_t line = std::exchange(opened_at_, 0);
        if (indented_.size() > longest_report) {
            refuse_({name_, line, std::string{past_the_limit}});
        } else if (line != 0) {
            pass_on({indented_}, line);
        }
        indented_.clear();
    }

    void pass_on(const SavedReport& report, std::uint64_t line) {
        try {
            take_(report);
        } catch (const BadInput& error) {
            refuse_({name_, line, error.what()});
        }
    }

    std::string name_;
    const std::function<void(const SavedReport&)>& take_;
    const std::function<void(BadLine)>& refuse_;
    std::uint64_t number_ = 0;
    bool empty_ = true;
    std::string indented_;
    std::uint64_t opened_at_ = 0;  ///< The first line of an indented report, while inside it.
};

}  // namespace

void read_saved(const std::string& path, const std::function<void(const SavedReport&)>& take,
                const std::function<void(BadLine)>& refuse) {
    SavedFile file{path == "-" ? "stdin" : path, take, refuse};
    if (path == "-") return file.read(STDIN_FILENO);
    const sys::Fd fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)};
    file.read(fd.get());
}

}  // namespace cluster_check::fleet
