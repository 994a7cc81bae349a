#include "core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>

namespace cluster_check {
namespace {

constexpr std::string_view blanks{" \t\r\n\v\f\0", 7};

template <class T, class... Base>
std::optional<T> whole_number(std::string_view text, Base... base) {
    T value{};
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
    if (error != std::errc{} || stop != end) return std::nullopt;
    return value;
}

std::string converted(std::string_view text, int (*convert)(int)) {
    std::string result{text};
    for (char& c : result) c = static_cast<char>(convert(static_cast<unsigned char>(c)));
    return result;
}

}  // namespace

std::string_view trim(std::string_view text) {
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (;;) {
        const auto end = text.find(separator);
        pieces.push_back(text.substr(0, end));
        if (end == std::string_view::npos) return pieces;
        text.remove_prefix(end + 1);
    }
}

Strings split_cells(std::string_view row, std::string_view separators) {
    Strings cells{""};
    bool quoted = false;
    for (const char c : row) {
        if (c == '"') {
            quoted = !quoted;
        } else if (!quoted && separators.find(c) != std::string_view::npos) {
            cells.emplace_back();
        } else {
            cells.back() += c;
        }
    }
    for (auto& cell : cells) cell = std::string{trim(cell)};
    return cells;
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
    const auto at = text.find(separator);
    if (at == std::string_view::npos) return {text, {}};
    return {text.substr(0, at), text.substr(at + 1)};
}

std::vector<std::string_view> lines(std::string_view text) {
    auto result = split(text, '\n');
    if (result.back().empty()) result.pop_back();
    for (auto& line : result) {
        if (line.ends_with('\r')) line.remove_suffix(1);
    }
    return result;
}

std::vector<std::string_view> words(std::string_view text) {
    const auto is_blank = [](char c) { return c == ' ' || c == '\0' || (c >= '\t' && c <= '\r'); };
    std::vector<std::string_view> result;
    for (const auto* at = text.begin();;) {
        const auto* const first = std::find_if_not(at, text.end(), is_blank);
        if (first == text.end()) return result;
        at = std::find_if(first, text.end(), is_blank);
        result.emplace_back(first, at);
    }
}

std::string join(std::span<const std::string> items, std::string_view separator) {
    std::string result;
    for (const auto& item : items) {
        if (&item != items.data()) result += separator;
        result += item;
    }
    return result;
}

std::string join_some(std::span<const std::string> items, std::size_t most) {
    if (items.size() <= most) return join(items, ", ");
    return fmt::format("{} and {} more", join(items.first(most), ", "), items.size() - most);
}

std::string lowercase(std::string_view text) { return converted(text, ::tolower); }
std::string uppercase(std::string_view text) { return converted(text, ::toupper); }

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(text, part); });
}

bool is_one_of(std::string_view word, std::string_view choices) {
    if (word.empty() || word.find_first_of(blanks) != std::string_view::npos) return false;
    const auto ends_word = [&](std::size_t at) {
        return at >= choices.size() || contains(blanks, choices.substr(at, 1));
    };
    for (auto at = choices.find(word); at < choices.size(); at = choices.find(word, at + 1)) {
        if ((at == 0 || ends_word(at - 1)) && ends_word(at + word.size())) return true;
    }
    return false;
}

bool is_alphanumeric(std::string_view text, std::string_view also) {
    return std::all_of(text.begin(), text.end(), [&](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(also, {&c, 1});
    });
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
    std::string out;
    for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
        out.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return out.append(text);
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view dir_name(std::string_view path) {
    const auto slash = path.rfind('/');
    if (slash == std::string_view::npos) return ".";
    return path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string plural(std::uint64_t count, std::string_view one, std::string_view many) {
    if (count == 1) return fmt::format("1 {}", one);
    return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::optional<std::uint64_t> to_unsigned(std::string_view text, int base) {
    if (base == 16 && (text.starts_with("0x") || text.starts_with("0X"))) text.remove_prefix(2);
    return whole_number<std::uint64_t>(text, base);
}

std::optional<std::int64_t> to_signed(std::string_view text) {
    return whole_number<std::int64_t>(text);
}

std::optional<double> to_double(std::string_view text) {
    const auto value = whole_number<double>(text);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

bool natural_less(const std::string& left, const std::string& right) {
    return ::strverscmp(left.c_str(), right.c_str()) < 0;
}

std::string error_text(int error) { return std::strerror(error); }

}  // namespace cluster_check
