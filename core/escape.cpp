#include "core/escape.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/input.h"

namespace cluster_check {
namespace {

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

/// The length of the character that starts `text`, or 0 if it is malformed or acts on a terminal.
std::size_t harmless_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
    char32_t point = lead & (0xffU >> (length + 1));
    for (const char c : text.substr(1, length - 1)) {
        if (!is_continuation(c)) return 0;
        point = point << 6 | (static_cast<unsigned char>(c) & 0x3fU);
    }
    const char32_t least = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0xa0;
    const bool surrogate = point >= 0xd800 && point <= 0xdfff;
    const bool reorders =
        (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point < least || point > 0x10ffff || surrogate || reorders ? 0 : length;
}

/// Spells out what is not harmless, and puts a backslash before each of `also`.
std::string spelled_out(std::string_view text, std::string_view also) {
    std::string result;
    while (!text.empty()) {
        const std::size_t length = harmless_length(text);
        if (length == 0) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        } else {
            if (also.find(text[0]) != std::string_view::npos) result += '\\';
            result += text.substr(0, length);
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

}  // namespace

std::string printable(std::string_view text) { return spelled_out(text, ""); }

std::string shortened(std::string_view text, std::size_t most) {
    if (text.size() <= most) return std::string{text};
    std::size_t end = most - std::min<std::size_t>(most, 3);
    while (end > 0 && is_continuation(text[end])) --end;
    return fmt::format("{}...", text.substr(0, end));
}

std::string shell_quote(std::string_view word) {
    if (!word.empty() && is_alphanumeric(word, "_-+=:,./@%")) return std::string{word};
    if (printable(word) != word) return fmt::format("$'{}'", spelled_out(word, "\\'"));
    std::string result = "'";
    for (const char c : word) result += c == '\'' ? std::string{"'\\''"} : std::string{c};
    return result + "'";
}

std::string shell_join(std::span<const std::string> argv) {
    Strings quoted;
    for (const auto& word : argv) quoted.push_back(shell_quote(word));
    return join(quoted, " ");
}

Strings shell_split(std::string_view line) {
    Strings result;
    bool in_word = false;
    char quote = 0;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char c = line[i];
        if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true)) result.emplace_back();
        const bool escapes =
            c == '\\' && i + 1 < line.size() &&
            (quote == 0 || (quote == '"' && contains("\"\\$`", line.substr(i + 1, 1))));
        if (escapes) {
            result.back() += line[++i];
        } else if (quote == 0 && (c == '\'' || c == '"')) {
            quote = c;
        } else if (quote != 0 && c == quote) {
            quote = 0;
        } else {
            result.back() += c;
        }
    }
    if (quote != 0) throw BadInput{fmt::format("a {} quote is never closed in: {}", quote, line)};
    return result;
}

}  // namespace cluster_check
