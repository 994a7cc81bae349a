#include "nhc/match.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/input.h"
#include "core/nodeset.h"

namespace cluster_check::nhc {
namespace {

bool is_between(std::string_view text, char first, char last) {
    return text.size() > 1 && text.front() == first && text.back() == last;
}

bool is_extended(std::string_view glob) {
    constexpr std::string_view openers[] = {"@(", "?(", "*(", "+(", "!("};
    return std::any_of(std::begin(openers), std::end(openers),
                       [&](auto opener) { return contains(glob, opener); });
}

/// The length of the [...] that `glob` starts with, or 0 if it never closes.
std::size_t class_length(std::string_view glob) {
    const std::size_t first = glob.starts_with("[!") || glob.starts_with("[^") ? 2 : 1;
    for (std::size_t at = first; at < glob.size(); ++at) {
        if (glob.substr(at).starts_with("[:")) {
            at = std::min(glob.find(":]", at), glob.size()) + 1;
        } else if (glob[at] == ']' && at != first) {
            return at + 1;
        }
    }
    return 0;
}

bool is_host_text(std::string_view text, std::string_view also = "") {
    return is_alphanumeric(text, std::string{"-_"}.append(also));
}

/// One item of {...} as a node set; nothing if NHC cannot read it.
std::optional<std::string> read_range(std::string_view item, Strings& mistakes) {
    if (is_host_text(item, ".")) {
        if (item.find_first_of("0123456789", 1) == std::string_view::npos) return std::nullopt;
        return std::string{item};
    }
    const auto [prefix, rest] = cut(item, '[');
    const auto [span, suffix] = cut(rest, ']');
    const auto [from, to] = cut(span, '-');
    const auto first = to_unsigned(from);
    const auto last = to_unsigned(to);
    if (prefix.empty() || !is_host_text(prefix) || !is_host_text(suffix, ".") || !first || !last ||
        !contains(rest, "]")) {
        return std::nullopt;
    }
    const auto width = std::max(from.size(), to.size());
    std::string set = fmt::format("{}[{:0{}}-{:0{}}]{}", prefix, std::min(*first, *last), width,
                                  std::max(*first, *last), width, suffix);
    if (from.size() != to.size()) {
        mistakes.push_back(fmt::format("NHC reads {} as {}, all of one width; kept so", item, set));
    }
    return set;
}

std::string read_ranges(std::string_view list, Strings& mistakes) {
    Strings sets;
    for (const auto item : split(list, ',')) {
        const auto set = read_range(item, mistakes);
        if (!set) {
            mistakes.push_back(fmt::format(
                "NHC cannot read the mask from '{}' on, and matched no host with that part; kept "
                "so. Each item is a name with a digit, or has one range such as n[01-10]",
                item));
            break;
        }
        sets.push_back(*set);
    }
    return join(sets, ",");
}

std::string read_host_glob(std::string_view glob, Strings& mistakes) {
    if (is_host_text(glob, ".*?")) return std::string{glob};
    static const Pattern range{"/\\[[0-9]+-[0-9]{2,}[],]/"};
    if (range.matches(glob) || glob.find_first_of(", ") != std::string_view::npos) {
        mistakes.emplace_back(
            "without braces the mask is a glob, not a range or a list of hosts; kept so");
    }
    return "/^" + glob_to_regex(glob) + "$/";
}

}  // namespace

std::string glob_to_regex(std::string_view glob) {
    std::string regex;
    std::string groups;  // The sign before each bracket that is open.
    for (std::size_t i = 0; i < glob.size(); ++i) {
        const auto rest = glob.substr(i);
        if (rest.size() > 1 && is_extended(rest.substr(0, 2))) {
            if (rest[0] == '!' || groups.size() == 32) throw NeedsNhc{"its glob needs bash"};
            groups += glob[i++];
            regex += '(';
        } else if (!groups.empty() && rest[0] == '|') {
            regex += '|';
        } else if (!groups.empty() && rest[0] == ')') {
            regex += groups.back() == '@' ? ")" : std::string{')', groups.back()};
            groups.pop_back();
        } else if (rest[0] == '*' || rest[0] == '?') {
            regex += rest[0] == '*' ? ".*" : ".";
        } else if (const auto length = rest[0] == '[' ? class_length(rest) : 0) {
            regex += rest[1] == '!' ? "[^" : rest.substr(0, 2);
            regex += rest.substr(2, length - 2);
            i += length - 1;
        } else {
            if (rest[0] == '\\' && rest.size() > 1) ++i;
            if (contains(".[\\*^$+?(){|", glob.substr(i, 1))) regex += '\\';
            regex += glob[i];
        }
    }
    if (!groups.empty()) throw NeedsNhc{"its glob needs bash"};
    return regex;
}

std::string glob_to_pattern(std::string_view glob) {
    if (is_extended(glob)) return "/^" + glob_to_regex(glob) + "$/";
    const bool special = glob.starts_with('!') || is_between(glob, '/', '/');
    return (special ? "\\" : "") + std::string{glob};
}

std::string to_pattern(std::string_view match) {
    const std::string bang = match.starts_with('!') ? "!" : "";
    match.remove_prefix(bang.size());
    if (match == "//") return bang + "*";
    if (is_between(match, '/', '/')) return bang + std::string{match};
    if (is_between(match, '{', '}')) throw NeedsNhc{"it matches text against a range"};
    return bang + glob_to_pattern(match);
}

bool is_literal(std::string_view match) {
    return literal_pattern(match) == match && !is_extended(match) && !is_between(match, '{', '}');
}

Mask read_mask(std::string_view text, Strings& mistakes) try {
    Mask mask{Mask::Kind::some, "", text.starts_with('!')};
    text.remove_prefix(mask.negated ? 1 : 0);
    if (text == "*" || text == "//") return {mask.negated ? Mask::Kind::none : Mask::Kind::all};
    if (is_between(text, '/', '/')) {
        mask.hosts = text;
    } else if (is_between(text, '{', '}')) {
        mask.hosts = read_ranges(text.substr(1, text.size() - 2), mistakes);
    } else if (text.size() > 2 && text.front() == text.back() &&
               !is_host_text(text.substr(0, 1), ".*?")) {
        return {Mask::Kind::external};
    } else {
        mask.hosts = read_host_glob(text, mistakes);
    }
    if (mask.hosts.empty()) return {mask.negated ? Mask::Kind::all : Mask::Kind::none};
    std::ignore = HostPattern{mask.hosts};
    return mask;
} catch (const NeedsNhc&) {
    return {Mask::Kind::external};
} catch (const BadInput&) {
    return {Mask::Kind::external};
}

}  // namespace cluster_check::nhc
