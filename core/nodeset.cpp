#include "core/nodeset.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "core/input.h"
#include "core/lists.h"
#include "core/quantity.h"

namespace cluster_check {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::size_t longest_name = 253;

std::string padded(std::uint64_t number, std::size_t width) {
    return fmt::format("{:0{}}", number, width);
}

/// "001", "002", "003", "007" as "001-003,007". They come sorted by length, then value.
std::string fold_numbers(const Strings& numbers) {
    Strings runs;
    for (std::size_t first = 0; first < numbers.size();) {
        const std::uint64_t start = *to_unsigned(numbers[first]);
        std::size_t end = first + 1;
        while (end < numbers.size() &&
               numbers[end] == padded(start + end - first, numbers[first].size())) {
            ++end;
        }
        runs.push_back(end - first == 1 ? numbers[first] : numbers[first] + "-" + numbers[end - 1]);
        first = end;
    }
    return join(runs, ",");
}

/// Whether a bracket holds a letter, as in the glob "rack[ab]*", and so cannot be a range.
bool has_letter_class(std::string_view text) {
    bool inside = false;
    for (const char c : text) {
        if (c == '[' || c == ']') inside = c == '[';
        if (inside && std::isalpha(static_cast<unsigned char>(c)) != 0) return true;
    }
    return false;
}

}  // namespace

NodeSet::Range NodeSet::parse_range(std::string_view text) {
    const auto [span, step_text] = cut(trim(text), '/');
    const auto [first_text, last_text] = cut(span, '-');
    const auto first = to_unsigned(first_text);
    const auto last = cluster_check::contains(span, "-") ? to_unsigned(last_text) : first;
    const auto step = cluster_check::contains(text, "/") ? to_unsigned(step_text) : 1;
    if (!first || !last || !step || *step == 0 || span.size() > 37 || *last > INT64_MAX) {
        throw BadInput{fmt::format("'{}' is not a range such as 001-512", text)};
    }
    if (*last < *first) throw BadInput{fmt::format("the range {} runs backwards", text)};
    return {*first, *last, std::min<std::uint64_t>(*step, INT64_MAX), first_text.size()};
}

NodeSet::NodeSet(std::string_view text) {
    std::uint64_t total = 0;
    for (std::string_view rest = trim(text); !rest.empty();) {
        Term term;
        std::uint64_t size = 1;
        std::size_t length = 0;
        while (!rest.empty() && rest[0] != ',' && rest[0] != ' ') {
            Piece piece{std::string{rest.substr(0, rest.find_first_of("[, "))}, {}};
            rest.remove_prefix(piece.text.size());
            for (const char c : piece.text) {
                if (std::isalnum(static_cast<unsigned char>(c)) == 0 &&
                    !cluster_check::contains("-_.:*?", std::string_view{&c, 1})) {
                    throw BadInput{fmt::format("'{}' cannot be part of a node's name", c)};
                }
            }
            if (rest.starts_with('[')) {
                const auto close = rest.find(']');
                if (close == std::string_view::npos) throw BadInput{"a [ is never closed"};
                std::uint64_t numbers = 0;
                for (const auto part : split(rest.substr(1, close - 1), ',')) {
                    const Range range = piece.ranges.emplace_back(parse_range(part));
                    numbers = capped_sum(numbers, (range.last - range.first) / range.step + 1);
                }
                size = capped_product(size, numbers);
                rest.remove_prefix(close + 1);
            }
            length += piece.text.size() + (piece.ranges.empty() ? 0 : 1);
            term.push_back(std::move(piece));
        }
        if (!rest.empty()) rest.remove_prefix(1);
        if (term.empty()) continue;
        if (length > longest_name) throw BadInput{"a name is longer than the limit of 253"};
        total = capped_sum(total, size);
        if (total > most_names) throw BadInput{"more than the limit of 1,000,000 names"};
        terms_.push_back(std::move(term));
    }
    if (terms_.empty()) throw BadInput{"an empty node set"};
}

bool NodeSet::matches(std::span<const Piece> pieces, std::string_view name) {
    if (pieces.empty()) return name.empty();
    const Piece& piece = pieces.front();
    if (piece.ranges.empty()) return glob_matches(piece.text, name);
    for (std::size_t start = 0; start < name.size(); ++start) {
        if (!glob_matches(piece.text, name.substr(0, start))) continue;
        const auto end = std::min(name.find_first_not_of(decimal_digits, start), name.size());
        for (std::size_t stop = end; stop > start; --stop) {
            const auto digits = name.substr(start, stop - start);
            const auto number = to_unsigned(digits);
            const auto holds = [&](const Range& range) {
                return number && *number >= range.first && *number <= range.last &&
                       (*number - range.first) % range.step == 0 &&
                       digits == padded(*number, range.width);
            };
            if (std::any_of(piece.ranges.begin(), piece.ranges.end(), holds) &&
                matches(pieces.subspan(1), name.substr(stop))) {
                return true;
            }
        }
    }
    return false;
}

bool NodeSet::contains(std::string_view name) const {
    return std::any_of(terms_.begin(), terms_.end(),
                       [&](const Term& term) { return matches(term, name); });
}

Strings NodeSet::names() const {
    Strings all;
    for (const Term& term : terms_) {
        Strings heads{""};
        for (const Piece& piece : term) {
            Strings longer;
            for (const auto& head : heads) {
                if (piece.ranges.empty()) longer.push_back(head + piece.text);
                for (const Range& range : piece.ranges) {
                    for (auto n = range.first; n <= range.last; n += range.step) {
                        longer.push_back(head + piece.text + padded(n, range.width));
                    }
                }
            }
            heads = std::move(longer);
        }
        all.insert(all.end(), heads.begin(), heads.end());
    }
    return all;
}

std::string fold_names(Strings names) {
    // Names fold on the last number before their domain. Key: the text around that number.
    std::map<std::pair<std::string, std::string>, Strings> families;
    Strings folded;
    sort_unique(names);
    for (const auto& name : names) {
        const bool address = name.find_first_not_of("0123456789.") == std::string::npos;
        const auto last = name.find_last_of(decimal_digits, address ? name.size() : name.find('.'));
        const auto first = name.find_last_not_of(decimal_digits, last) + 1;
        if (last == std::string::npos || last - first >= 18) {
            folded.push_back(name);
        } else {
            families[{name.substr(0, first), name.substr(last + 1)}].push_back(
                name.substr(first, last + 1 - first));
        }
    }
    for (auto& [around, numbers] : families) {
        std::stable_sort(numbers.begin(), numbers.end(),
                         [](const auto& a, const auto& b) { return a.size() < b.size(); });
        const auto middle = numbers.size() == 1 ? numbers[0] : "[" + fold_numbers(numbers) + "]";
        folded.push_back(around.first + middle + around.second);
    }
    std::sort(folded.begin(), folded.end(), natural_less);
    return join(folded, ",");
}

HostPattern::HostPattern(std::string_view text) : negated_{trim(text).starts_with('!')} {
    text = trim(trim(text).substr(negated_ ? 1 : 0));
    if (text.starts_with('/')) {
        if (!pattern_.emplace(text).is_regex()) throw BadInput{"a /regex/ must end with a slash"};
    } else if (has_letter_class(text)) {
        pattern_.emplace(lowercase(text));
    } else {
        set_.emplace(lowercase(text));
    }
}

bool HostPattern::matches(std::string_view host) const {
    const auto fits = [&](std::string_view name) {
        if (set_) return set_->contains(lowercase(name));
        return pattern_->finds(name) || pattern_->finds(lowercase(name));
    };
    return (fits(host) || fits(cut(host, '.').first)) != negated_;
}

}  // namespace cluster_check
