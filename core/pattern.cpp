#include "core/pattern.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <regex.h>

#include <algorithm>

#include "core/escape.h"
#include "core/input.h"

namespace cluster_check {
namespace {

/// Where the bracket expression that opens at `open` closes. "]" is a member if it comes first.
std::size_t end_of_bracket(std::string_view source, std::size_t open) {
    std::size_t at = open + (source.substr(open + 1).starts_with('^') ? 2 : 1);
    for (const std::size_t first = at; at < source.size(); ++at) {
        if (source[at] == ']' && at > first) break;
        if (source[at] != '[' || source.find_first_of(":.=", at) != at + 1) continue;
        const char closer[] = {source[at + 1], ']', '\0'};
        at = std::min(source.find(closer, at + 2), source.size()) + 1;
    }
    return at;
}

/// The C library recurses on each group, and copies whatever is repeated, so that a few bytes can
/// take all of the stack or the memory.
void refuse_costly_regex(std::string_view source) {
    constexpr std::size_t deepest = 32;
    constexpr std::uint64_t largest = 10000;
    std::vector<std::uint64_t> sizes{0};  // Of each open group, with its repeats written out.
    std::uint64_t last = 0;               // Of what a repeat would apply to.
    for (std::size_t at = 0; at < source.size(); ++at) {
        const char c = source[at];
        const bool repeats = c == '{' || c == '+' || c == '*' || c == '?';
        if (c == '(') {
            sizes.push_back(0);
        } else if (c == ')' && sizes.size() > 1) {
            last = sizes.back() + 1;
            sizes.pop_back();
            sizes.back() += last;
        } else if (repeats) {
            std::uint64_t copies = c == '+' ? 2 : 1;
            if (c == '{') {
                const auto bounds = cut(source.substr(at + 1), '}').first;
                for (const auto bound : split(bounds, ',')) {
                    copies =
                        std::max(copies, std::min(to_unsigned(bound).value_or(0), largest) + 1);
                }
                at += bounds.size() + 1;
            }
            sizes.back() += last * (copies - 1) + 1;
            last *= copies;
        } else {
            at = c == '[' ? end_of_bracket(source, at) : at + (c == '\\' ? 1 : 0);
            sizes.back() += last = 1;
        }
        if (sizes.size() > deepest + 1) {
            throw BadInput{fmt::format("nested deeper than the limit of {}", deepest)};
        }
        if (sizes.back() > largest) {
            throw BadInput{fmt::format(
                "with its repeats written out, it is longer than the limit of {}", largest)};
        }
    }
}

}  // namespace

struct Pattern::Regex {
    explicit Regex(const std::string& source) {
        at_place(fmt::format("/{}/", shortened(source, 60)), [&] { refuse_costly_regex(source); });
        if (const int error = ::regcomp(&compiled, source.c_str(), REG_EXTENDED | REG_NOSUB)) {
            char why[100];
            ::regerror(error, &compiled, why, sizeof why);
            throw BadInput{fmt::format("/{}/ is not a regular expression: {}", source, why)};
        }
    }
    Regex(const Regex&) = delete;
    Regex& operator=(const Regex&) = delete;
    ~Regex() { ::regfree(&compiled); }

    regex_t compiled{};
};

Pattern::Pattern(std::string_view text) : text_{text}, negated_{text.starts_with('!')} {
    text.remove_prefix(negated_ ? 1 : 0);
    if (text.size() > 2 && text.starts_with('/') && text.ends_with('/')) {
        regex_ = std::make_shared<Regex>(std::string{text.substr(1, text.size() - 2)});
    }
}

bool Pattern::finds(std::string_view subject) const {
    if (!regex_) return glob_matches(std::string_view{text_}.substr(negated_ ? 1 : 0), subject);
    return ::regexec(&regex_->compiled, std::string{subject}.c_str(), 0, nullptr, 0) == 0;
}

bool glob_matches(std::string_view glob, std::string_view subject) {
    if (glob == subject) return true;
    const auto is_plain = [](std::string_view text) {
        return std::none_of(text.begin(), text.end(),
                            [](char c) { return c == '*' || c == '?' || c == '[' || c == '\\'; });
    };
    if (is_plain(glob)) return false;
    // The usual search through thousands of processes, at a tenth of the cost.
    if (glob.size() > 1 && glob.starts_with('*') && glob.ends_with('*')) {
        if (const auto part = glob.substr(1, glob.size() - 2); is_plain(part)) {
            return contains(subject, part);
        }
    }
    return ::fnmatch(std::string{glob}.c_str(), std::string{subject}.c_str(), 0) == 0;
}

std::string literal_pattern(std::string_view text) {
    std::string pattern;
    if (text.starts_with('!') ||
        (text.size() > 2 && text.starts_with('/') && text.ends_with('/'))) {
        pattern = "\\";
    }
    for (const char c : text) {
        if (c == '*' || c == '?' || c == '[' || c == '\\') pattern += '\\';
        pattern += c;
    }
    return pattern;
}

}  // namespace cluster_check
