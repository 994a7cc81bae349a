// Reads valid JSON several times faster than the library does. Part of json.cpp.
// It decides little by itself: a rare escape, a byte beyond ASCII and any mistake go to the
// library. simdjson would do as well, but distributions ship it only as a shared library.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>

#include "core/json.h"

namespace cluster_check {

class QuickJson {
public:
    /// What fills a Json in place, and what reads one that is not simple.
    struct Means {
        std::string Json::*text;
        std::vector<Json> Json::*items;
        std::vector<Json::Member> Json::*members;
        Json::Kind Json::*kind;
        Json (*slowly)(std::string_view);
    };

    QuickJson(std::string_view text, Means means)
        : at_{text.data()}, end_{at_ + text.size()}, means_{means} {}

    /// False if the text is not valid, or is nested more than `depth` deep.
    bool read_all(Json& json, std::size_t depth) {
        return read(json, depth) && peek() == '\0' && at_ == end_;
    }

private:
    static constexpr auto plain = [] {
        std::array<bool, 256> table{};
        for (int c = ' '; c <= '~'; ++c) table[c] = c != '"' && c != '\\';
        return table;
    }();

    char peek() {
        for (; at_ != end_; ++at_) {
            if (*at_ > ' ' || (*at_ != ' ' && *at_ != '\n' && *at_ != '\t' && *at_ != '\r')) {
                return *at_;
            }
        }
        return '\0';
    }

    bool take(char c) { return peek() == c && (++at_, true); }

    bool take_word(std::string_view word) {
        return std::string_view{at_, end_}.starts_with(word) && (at_ += word.size(), true);
    }

    bool take_digits() {
        const char* const start = at_;
        while (at_ != end_ && *at_ >= '0' && *at_ <= '9') ++at_;
        return at_ != start;
    }

    bool read(Json& json, std::size_t depth) {
        switch (peek()) {
            case '"': json.*means_.kind = Json::Kind::text; return read_text(json.*means_.text);
            case '{': return depth > 0 && read_object(json, depth - 1);
            case '[': return depth > 0 && read_array(json, depth - 1);
            case 't': json = true; return take_word("true");
            case 'f': json = false; return take_word("false");
            case 'n': return take_word("null");
            default: return read_number(json);
        }
    }

    bool read_object(Json& json, std::size_t depth) {
        json.*means_.kind = Json::Kind::object;
        ++at_;
        if (take('}')) return true;
        auto& members = json.*means_.members;
        members.reserve(8);
        do {
            Json::Member& member = members.emplace_back();
            if (peek() != '"' || !read_text(member.key) || !take(':')) return false;
            if (!read(member.value, depth)) return false;
        } while (take(','));
        return take('}');
    }

    bool read_array(Json& json, std::size_t depth) {
        json.*means_.kind = Json::Kind::array;
        ++at_;
        if (take(']')) return true;
        do {
            if (!read((json.*means_.items).emplace_back(), depth)) return false;
        } while (take(','));
        return take(']');
    }

    bool read_text(std::string& text) {
        const char* const quote = at_;
        const char* at = quote + 1;
        for (;; at += 2) {
            const char* const from = at;
            at = std::find_if(at, end_, [](unsigned char c) { return !plain[c]; });
            text.append(from, static_cast<std::size_t>(at - from));
            const char escaped = end_ - at > 1 && *at == '\\' ? at[1] : '\0';
            if (escaped != 'n' && escaped != '"' && escaped != '\\') break;
            text += escaped == 'n' ? '\n' : escaped;
        }
        const bool simple = at != end_ && *at == '"';
        for (; at != end_ && *at != '"'; ++at) {
            if (*at == '\\' && ++at == end_) return false;
        }
        if (at == end_) return false;
        at_ = at + 1;
        if (!simple) text = means_.slowly({quote, at_}).text();
        return true;
    }

    bool read_number(Json& json) {
        const char* const start = at_;
        const bool negative = take_word("-");
        if (!take_word("0") && !take_digits()) return false;
        const char* const whole_end = at_;
        if (take_word(".") && !take_digits()) return false;
        if (take_word("e") || take_word("E")) {
            if (!take_word("+")) take_word("-");
            if (!take_digits()) return false;
        }
        const auto convert = [&](auto number) {
            return std::from_chars(start, at_, number).ec == std::errc{} && (json = number, true);
        };
        if (at_ != whole_end) return convert(0.0);
        return negative ? convert(std::int64_t{}) : convert(std::uint64_t{});
    }

    const char* at_;
    const char* end_;
    Means means_;
};

}  // namespace cluster_check
