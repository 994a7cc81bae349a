// How a config says which text it means.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace cluster_check {

/// A shell glob over the whole text, or a POSIX extended `/regex/` found anywhere in it.
/// A leading `!` negates either.
class Pattern {
public:
    /// Throws BadInput on a malformed regex.
    explicit Pattern(std::string_view text);

    [[nodiscard]] bool matches(std::string_view subject) const {
        return finds(subject) != negated_;
    }
    /// Like `matches`, but as if there were no `!`.
    [[nodiscard]] bool finds(std::string_view subject) const;
    [[nodiscard]] bool negated() const { return negated_; }
    [[nodiscard]] bool is_regex() const { return regex_ != nullptr; }
    /// As it was written.
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    struct Regex;
    std::string text_;
    bool negated_;
    std::shared_ptr<const Regex> regex_;
};

bool glob_matches(std::string_view glob, std::string_view subject);

/// A pattern that matches exactly `text`.
std::string literal_pattern(std::string_view text);

}  // namespace cluster_check
