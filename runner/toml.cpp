#include "runner/toml.h"

#include <fmt/core.h>

#include <algorithm>

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 32
#include <toml++/toml.h>

#include "core/input.h"

namespace cluster_check {
namespace {

constexpr int deepest_toml = 32;

BadInput too_deep(std::string_view place) {
    return BadInput{fmt::format("{}: nested deeper than the limit of {}", place, deepest_toml)};
}

/// The library bounds nested values but not dotted keys, and overflows its stack on a long one.
void refuse_deep_keys(std::string_view text, const std::string& file) {
    const auto dotty = [](std::string_view line) {
        return std::count(line.begin(), line.end(), '.') >= deepest_toml;
    };
    if (const auto all = split(text, '\n'); std::none_of(all.begin(), all.end(), dotty)) return;
    std::string_view closer;  // What ends the string or comment that we are in.
    int dots = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view rest = text.substr(i);
        if (closer.starts_with('"') && rest[0] == '\\') {
            ++i;
        } else if (!closer.empty()) {
            if (!rest.starts_with(closer)) continue;
            // A long string may end in quotes of its own.
            if (closer.size() == 3)
                i += std::min(rest.find_first_not_of(closer[0]), rest.size()) - 1;
            closer = {};
        } else if (rest.starts_with("\"\"\"") || rest.starts_with("'''")) {
            closer = rest.substr(0, 3);
            i += 2;
        } else if (rest[0] == '"' || rest[0] == '\'') {
            closer = rest.substr(0, 1);
        } else if (rest[0] == '#' || rest[0] == '\n' || rest[0] == '=' || rest[0] == ',') {
            if (rest[0] == '#') closer = "\n";
            dots = 0;
        } else if (rest[0] == '.' && ++dots >= deepest_toml) {
            throw too_deep(
                fmt::format("{}:{}", file, 1 + std::count(text.begin(), rest.begin(), '\n')));
        }
    }
}

std::string scalar_text(const toml::node& node, const std::string& place) {
    if (const auto* text = node.as_string()) {
        // Bytes that were not UTF-8 have become U+FFFD, which is harmless only in a comment.
        if (contains(text->get(), "\xef\xbf\xbd")) {
            throw BadInput{place + ": this text is not UTF-8; save the file as UTF-8"};
        }
        if (text->get().find('\0') != std::string::npos) throw BadInput{place + ": a NUL in text"};
        return text->get();
    }
    if (const auto* number = node.as_integer()) return std::to_string(number->get());
    if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    if (!node.is_date()) throw BadInput{place + ": a time of day is not understood here"};
    const toml::date date = node.as_date()->get();
    return fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

Toml convert(const toml::node& node, const std::string& file, int depth) {
    Toml value{.place = fmt::format("{}:{}", file, node.source().begin.line)};
    if (depth > deepest_toml) throw too_deep(value.place);
    if (const auto* table = node.as_table()) {
        std::vector<const toml::key*> keys;
        for (const auto& [key, child] : *table) keys.push_back(&key);
        std::sort(keys.begin(), keys.end(),
                  [](auto* a, auto* b) { return a->source().begin < b->source().begin; });
        for (const toml::key* key : keys) {
            value.children.push_back(convert(*table->get(*key), file, depth + 1));
            value.children.back().key = key->str();
        }
    } else if (const auto* array = node.as_array()) {
        value.kind = Toml::Kind::array;
        for (const auto& child : *array) value.children.push_back(convert(child, file, depth + 1));
    } else {
        value.kind = Toml::Kind::scalar;
        value.text = scalar_text(node, value.place);
    }
    return value;
}

/// The slips that people make most, which the parser describes only in its own terms.
std::string_view hint_for(std::string_view line) {
    if (contains(line, "“") || contains(line, "”") || contains(line, "‘") || contains(line, "’")) {
        return "; use straight quotes, not typographic ones";
    }
    if (contains(line, "\xc2\xa0")) return "; the line has a non-breaking space";
    const auto value = trim(cut(line, '=').second);
    if (!value.empty() && value.find_first_of("\"'[{") == std::string_view::npos) {
        return "; text, and a number with a unit, need quotes";
    }
    return "";
}

}  // namespace

Toml parse_toml(std::string_view text, const std::string& file) {
    refuse_deep_keys(text, file);
    try {
        return convert(toml::parse(text), file, 0);
    } catch (const toml::parse_error& error) {
        const std::size_t number = std::max(error.source().begin.line, 1U);
        const auto all = lines(text);
        throw BadInput{fmt::format("{}:{}: {}{}", file, number, error.description(),
                                   number <= all.size() ? hint_for(all[number - 1]) : "")};
    }
}

std::string toml_quote(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\') quoted += '\\';
        const bool control = static_cast<unsigned char>(c) < 0x20 || c == 0x7f;
        quoted += control ? fmt::format("\\u{:04x}", int{c}) : std::string{c};
    }
    return quoted + '"';
}

}  // namespace cluster_check
