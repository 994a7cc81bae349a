#include "nhc/rules.h"

#include <fmt/core.h>

namespace cluster_check::nhc {
namespace {

/// Drops one level of backslashes, whatever the quoting. Returns whether the line goes on.
bool append_unescaped(std::string_view line, std::string& joined) {
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (line[i] == '\\' && ++i == line.size()) return true;
        joined += line[i];
    }
    return false;
}

std::string collapsed(std::string_view text) {
    const auto parts = words(text);
    return join(Strings{parts.begin(), parts.end()}, " ");
}

/// Replaces what a word processor makes of quotes, dashes and blanks, where a shell would have
/// given them a meaning. Inside plain quotes and in a comment they are just text.
std::string straightened(std::string_view text) {
    constexpr std::pair<std::string_view, char> marks[] = {
        {"\u201c", '"'},  {"\u201d", '"'}, {"\u201e", '"'}, {"\u2018", '\''},
        {"\u2019", '\''}, {"\u2013", '-'}, {"\u00a0", ' '}};
    std::string plain;
    char quote = 0;
    while (!text.empty()) {
        if (quote == 0 && text.starts_with(" #")) return plain.append(text);
        std::pair<std::string_view, char> next{text.substr(0, 1), text[0]};
        for (const auto& mark : marks) {
            if (quote == 0 && text.starts_with(mark.first)) next = mark;
        }
        if (text[0] == quote) {
            quote = 0;
        } else if (quote == 0 && (text[0] == '"' || text[0] == '\'')) {
            quote = text[0];
        }
        plain += next.second;
        text.remove_prefix(next.first.size());
    }
    return plain;
}

void look_for_swallowed_rules(Rule& comment) {
    for (std::size_t i = 1; i < comment.written.size(); ++i) {
        const auto line = trim(comment.written[i]);
        if (line.starts_with('#') || !contains(line, "||")) continue;
        comment.mistakes.push_back(fmt::format(
            "this comment ends in a backslash, so line {} is part of it and never ran; left out",
            comment.number + i));
    }
}

void split_rule(std::string_view line, Rule& rule) {
    if (line.empty()) return;
    if (line.starts_with('#')) return look_for_swallowed_rules(rule);
    const std::string plain = straightened(line);
    const auto bars = plain.find("||");
    if (bars == std::string::npos) {
        rule.mistakes.push_back(
            fmt::format("it has no '||'{}, so NHC never ran it; left out. Write MASK || COMMAND",
                        plain == line ? "" : " (and has typographic quotes)"));
        return;
    }
    rule.mask = trim(std::string_view{plain}.substr(0, bars));
    if (!rule.mask.empty()) rule.command = collapsed(plain.substr(bars + 2));
    if (rule.command.starts_with('#')) {
        rule.command.clear();
    } else if (rule.command.empty()) {
        rule.mistakes.emplace_back("one side of '||' is empty, so NHC never ran it; left out");
    } else if (plain != line) {
        rule.mended = true;
        rule.mistakes.emplace_back(
            "it has typographic quotes, dashes or blanks, which NHC took for text; read as plain "
            "ones, and set only to warn");
    }
}

}  // namespace

void read_rules(std::string_view text, const std::function<void(Rule&)>& take) {
    const bool ends_well = text.ends_with('\n');
    for (std::size_t number = 1; !text.empty();) {
        Rule rule{.number = number};
        std::string joined;
        for (bool more = true; more && !text.empty(); ++number) {
            const auto [line, rest] = cut(text, '\n');
            more = append_unescaped(rule.written.emplace_back(line), joined);
            text = rest;
        }
        split_rule(trim(joined), rule);
        if (text.empty() && !ends_well && !rule.command.empty()) {
            rule.mistakes.emplace_back(
                "the file ends without a newline, so NHC never ran this line; it counts now");
        }
        take(rule);
    }
}

}  // namespace cluster_check::nhc
