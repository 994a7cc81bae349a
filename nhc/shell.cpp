#include "nhc/shell.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace cluster_check::nhc {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr int deepest_quoting = 32;

/// Where the quotation, substitution, escape or plain character at `start` ends, if it does.
std::size_t end_of_part(std::string_view text, std::size_t start, bool quoted = false,
                        int depth = 0) {
    const auto rest = text.substr(start);
    if (rest[0] == '\\') return std::min(start + 2, text.size());
    if (rest[0] == '`' || (rest[0] == '\'' && !quoted)) {
        const auto end = text.find(rest[0], start + 1);
        return end == nowhere ? nowhere : end + 1;
    }
    const char closer = rest[0] == '"'           ? '"'
                        : rest.starts_with("${") ? '}'
                        : rest.starts_with("$(") ? ')'
                                                 : '\0';
    if (closer == '\0') return start + 1;
    int open = 0;
    for (auto at = start + (closer == '"' ? 1 : 2); at < text.size() && depth < deepest_quoting;
         at = end_of_part(text, at, closer == '"', depth + 1)) {
        if (closer == ')' && text[at] == '(') ++open;
        if (text[at] == closer && open-- == 0) return at + 1;
    }
    return nowhere;
}

bool is_keyword(std::string_view word) {
    constexpr std::string_view keywords[] = {"if", "then", "elif", "else", "fi", "while", "until",
                                             "do", "done", "{",    "}",    "!",  "time"};
    return std::count(std::begin(keywords), std::end(keywords), word) != 0;
}

/// Builds arguments as bash does: only what an unquoted expansion gives is split.
class Expander {
public:
    Expander(const Lookup& lookup, bool splits) : lookup_{lookup}, splits_{splits} {}

    void add_word(std::string_view raw) {
        if (raw.starts_with('~')) throw NeedsNhc{"~ needs a shell"};
        add(raw, false);
        end_field();
    }

    Strings fields;

private:
    void put(std::string_view text) {
        field_ += text;
        started_ = true;
        if (field_.size() > 65536) throw NeedsNhc{"a word grows beyond 64 KiB"};
    }

    void end_field() {
        if (started_) fields.push_back(std::exchange(field_, {}));
        started_ = false;
    }

    void put_expansion(std::string_view value, bool quoted) {
        if (quoted || !splits_) return put(value);
        for (const char c : value) {
            if (c == ' ') {
                end_field();
            } else {
                put({&c, 1});
            }
        }
    }

    /// ${NAME}, ${NAME:-default} or ${NAME-default}.
    [[nodiscard]] std::string braced(std::string_view inside) const {
        const std::string name{leading_name(inside)};
        const auto rest = inside.substr(name.size());
        if (!name.empty() && rest.empty()) return required_value(name, lookup_);
        if (name.empty() || !(rest.starts_with(":-") || rest.starts_with('-')) ||
            rest.find_first_of("'\"\\") != nowhere) {
            throw NeedsNhc{fmt::format("${{{}}} needs a shell", inside)};
        }
        const auto value = lookup_(name, true);
        if (value && (rest[0] == '-' || !value->empty())) return *value;
        return expand_value(cut(rest, '-').second, lookup_);
    }

    void add(std::string_view raw, bool quoted) {
        bool in_braces = false;
        for (std::size_t at = 0; at < raw.size();) {
            const auto end = end_of_part(raw, at, quoted);
            if (end == nowhere) throw NeedsNhc{"a quote or bracket is left open"};
            const auto part = raw.substr(at, end - at);
            const auto rest = raw.substr(at = end);
            if (part.starts_with("$((") && part.ends_with("))")) {
                const std::string sum = expand_value(part.substr(3, part.size() - 5), lookup_);
                put(std::to_string(calculate(sum, lookup_)));
            } else if (part.starts_with("$(") || part[0] == '`') {
                throw NeedsNhc{"it takes the output of a command"};
            } else if (part.starts_with("${")) {
                put_expansion(braced(part.substr(2, part.size() - 3)), quoted);
            } else if (const auto name = part == "$" ? leading_name(rest) : ""; !name.empty()) {
                put_expansion(required_value(std::string{name}, lookup_), quoted);
                at += name.size();
            } else if (part == "$" && rest.find_first_of(quoted ? "0123456789@*#?$!-["
                                                                : "0123456789@*#?$!-['\"") == 0) {
                throw NeedsNhc{fmt::format("${} needs a shell", rest[0])};
            } else if (part.size() == 1) {
                if (part == "{") in_braces = !quoted && splits_ && contains(rest, "}");
                if (in_braces && (part == "," || (part == "." && rest.starts_with('.')))) {
                    throw NeedsNhc{"braces need a shell"};
                }
                put(part);
            } else if (part[0] == '\\') {
                put(quoted && !contains("$`\"\\", part.substr(1)) ? part : part.substr(1));
            } else if (part[0] == '\'') {
                put(part.substr(1, part.size() - 2));
            } else {
                put("");
                add(part.substr(1, part.size() - 2), true);
            }
        }
    }

    const Lookup& lookup_;
    bool splits_;
    std::string field_;
    bool started_ = false;
};

}  // namespace

ShellLine split_line(std::string_view line) {
    ShellLine split{.commands = {{}}};
    std::size_t at = 0;
    while (at < line.size() && line[at] != '#') {
        const auto start = at;
        while (at < line.size() && !contains(" ;&|()<>", line.substr(at, 1))) {
            at = end_of_part(line, at);
        }
        split.unclosed = at == nowhere;
        const auto word = line.substr(start, at - start);
        if (word.empty()) {
            if (line[at++] == ' ') continue;
            split.simple = false;
            // So that a function's definition shows as its name with ().
            if (line.substr(start).starts_with("()") && !split.commands.back().empty()) {
                split.commands.back().back() += "()";
            }
            if (!split.commands.back().empty()) split.commands.emplace_back();
        } else if (split.commands.back().empty() && is_keyword(word)) {
            split.simple = false;
        } else {
            split.commands.back().emplace_back(word);
        }
    }
    if (split.commands.back().empty()) split.commands.pop_back();
    split.simple = split.simple && !split.unclosed && split.commands.size() == 1;
    split.code = trim(line.substr(0, at));
    return split;
}

std::string_view leading_name(std::string_view text) {
    if (text.find_first_of("0123456789") == 0) return {};
    const auto end = std::find_if(text.begin(), text.end(),
                                  [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
    return {text.begin(), end};
}

std::string_view assigned_name(std::string_view word) {
    const auto name = leading_name(word);
    const auto rest = word.substr(name.size());
    const bool assigns = rest.starts_with('=') || rest.starts_with("+=") ||
                         (rest.starts_with('[') && contains(rest, "]="));
    return assigns ? name : "";
}

std::string required_value(const std::string& name, const Lookup& lookup) {
    if (auto value = lookup(name, false)) return *value;
    throw NeedsNhc{fmt::format("${} is not set in this file", name)};
}

Strings expand_words(std::span<const std::string> raw, const Lookup& lookup) {
    Expander expander{lookup, true};
    for (const auto& word : raw) expander.add_word(word);
    return std::move(expander.fields);
}

std::string expand_value(std::string_view raw, const Lookup& lookup) {
    Expander expander{lookup, false};
    expander.add_word(raw);
    return join(expander.fields, "");
}

}  // namespace cluster_check::nhc
