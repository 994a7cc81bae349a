#include "core/pattern.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <regex.h>

#include "core/input.h"

namespace cluster_check {

struct Pattern::Regex {
    explicit Regex(const std::string& source) {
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
    if (glob.find_first_of("*?[\\") == std::string_view::npos) return false;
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
