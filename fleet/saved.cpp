#include "fleet/saved.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "core/escape.h"
#include "core/input.h"
#include "core/result_json.h"
#include "fleet/saved_lines.h"

namespace cluster_check::fleet {
namespace {

constexpr std::string_view past_the_limit = "longer than the limit of 16 MiB for one report";

/// The "cn217" of "cn217: {...}", as a parallel shell writes it, and what follows.
std::pair<std::string_view, std::string_view> cut_label(std::string_view line) {
    const auto end = line.find_first_of(" \t\"[{");
    if (end == 0 || end == std::string_view::npos || !line.substr(end - 1).starts_with(": {")) {
        return {"", line};
    }
    const auto label = line.substr(0, end - 1);
    // srun's labels number its tasks, and name no node.
    return {to_unsigned(label) ? "" : label, line.substr(end + 1)};
}

/// Puts lines together into reports.
class SavedFile {
public:
    SavedFile(std::string name, Merger& merger, const Screen& screen)
        : name_{std::move(name)}, merger_{merger}, screen_{screen} {}

    void read(int fd) {
        try {
            if (fd < 0) throw BadInput{error_text(errno)};
            SavedLines lines{fd};
            while (const auto line = lines.next()) read_line(*line);
            close_indented();
            if (empty_) throw BadInput{"empty"};
        } catch (const BadInput& error) {
            refuse(0, error.what());
        }
    }

private:
    void read_line(SavedLines::Line line) {
        ++number_;
        if (line.too_long) {
            close_indented();
            return refuse(number_, past_the_limit);
        }
        // Not only on the first line: files get joined with cat.
        if (line.text.starts_with("\xef\xbb\xbf")) line.text.remove_prefix(3);
        std::string_view text = trim(line.text);
        if (text.empty()) return opened_at_ == 0 ? void() : add_indented("");
        const std::size_t margin = line.text.find(text[0]);
        if (opened_at_ != 0) {
            const bool outermost = margin <= margin_;
            if (!outermost || text[0] == '"') return add_indented(text);
            if (text[0] == '}') {
                add_indented("}");
                text = trim(text.substr(1));
            }
            close_indented();
        }
        if (text.ends_with(',')) text.remove_suffix(1);
        if (text == "{") {
            opened_at_ = number_;
            margin_ = margin;
            add_indented(text);
        } else if (!text.empty() && text != "[" && text != "]" && text[0] != '#' &&
                   !text.starts_with("//")) {
            const auto [label, json] = cut_label(text);
            take_line(label, json);
        }
    }

    void add_indented(std::string_view text) {
        if (indented_.size() <= longest_report) indented_.append(text).append(1, '\n');
    }

    void close_indented() {
        const std::uint64_t line = std::exchange(opened_at_, 0);
        if (indented_.size() > longest_report) {
            refuse(line, past_the_limit);
        } else if (line != 0) {
            if (const auto trouble = take("", indented_)) refuse_indented(line, *trouble);
        }
        indented_.clear();
    }

    /// The byte that a syntax error names means nothing to someone who sees many lines.
    void refuse_indented(std::uint64_t first_line, std::string_view trouble) {
        const auto byte = malformed_ ? to_unsigned(words(trouble).back()) : std::nullopt;
        if (!byte || !contains(trouble, " byte ")) return refuse(first_line, trouble);
        if (*byte > indented_.size()) return refuse(first_line, "the report is cut short");
        const auto before = std::string_view{indented_}.substr(0, *byte - 1);
        refuse(first_line + std::count(before.begin(), before.end(), '\n'), "not valid JSON");
    }

    void take_line(std::string_view label, std::string_view text) {
        constexpr std::string_view opening = R"({"schema":1,"kind":"node",)";
        const auto trouble = take(label, text);
        if (!trouble) return;
        if (!malformed_ || text.find(opening, 1) == std::string_view::npos) {
            return refuse(number_, *trouble);
        }
        // A report that lost its line end, whole or cut short, runs into the next one.
        while (!text.empty()) {
            const auto piece = text.substr(0, text.find(opening, 1));
            if (const auto why = take(label, piece)) refuse(number_, *why);
            text.remove_prefix(piece.size());
        }
    }

    /// Returns what is wrong with it, if anything.
    std::optional<std::string> take(std::string_view label, std::string_view text) {
        empty_ = false;
        malformed_ = true;
        try {
            const Json json = Json::parse(text);
            malformed_ = false;
            if (json.kind() != Json::Kind::array || json.items().empty()) {
                merge(label, json);
                return std::nullopt;
            }
            for (const Json& item : json.items()) merge_item(label, item);
            return std::nullopt;
        } catch (const BadInput& error) {
            if (!malformed_ || text.starts_with('{')) return error.what();
            return fmt::format("no report: {}", shortened(text, 80));
        }
    }

    void merge_item(std::string_view label, const Json& json) {
        try {
            merge(label, json);
        } catch (const BadInput& error) {
            refuse(number_, error.what());
        }
    }

    void merge(std::string_view label, const Json& json) {
        Report report = report_from_json(json);
        if (!label.empty()) report.host = label;
        if (report.host.empty()) throw BadInput{"the report names no host"};
        if (screen_ && !screen_(report)) return;
        if (const Json& why = json["unanswered"];
            why.is_text() && json["results"].items().empty()) {
            return merger_.add_silence(report, shortened(why.text(), 1000));
        }
        merger_.add(report, json["collected"]);
    }

    void refuse(std::uint64_t line, std::string_view reason) {
        empty_ = false;
        merger_.bad_line({name_, line, std::string{reason}});
    }

    std::string name_;
    Merger& merger_;
    const Screen& screen_;
    std::uint64_t number_ = 0;
    bool empty_ = true;
    bool malformed_ = false;  ///< What was last taken is not even JSON.
    std::string indented_;
    std::uint64_t opened_at_ = 0;  ///< The first line of an indented report, while inside it.
    std::size_t margin_ = 0;       ///< How far that line is indented.
};

}  // namespace

void merge_saved(Merger& merger, const std::string& path, const Screen& screen) {
    SavedFile file{path == "-" ? "stdin" : path, merger, screen};
    if (path == "-") return file.read(STDIN_FILENO);
    const sys::Fd fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)};
    file.read(fd.get());
}

}  // namespace cluster_check::fleet
