// Node sets as Slurm and ClusterShell write them: "cn[001-512/2,600],gpu[1-2]n[1-4]".
#pragma once

#include "core/pattern.h"
#include "core/text.h"

namespace cluster_check {

class NodeSet {
public:
    static constexpr std::uint64_t most_names = 1'000'000;

    /// Throws BadInput on bad syntax, and on more than `most_names` names.
    explicit NodeSet(std::string_view text);

    /// Does not expand the set. Here `*` and `?` in the set are wildcards.
    [[nodiscard]] bool contains(std::string_view name) const;
    /// In the order written, repeats included.
    [[nodiscard]] Strings names() const;

private:
    struct Range {
        std::uint64_t first;
        std::uint64_t last;
        std::uint64_t step;
        std::size_t width;
    };
    /// Plain text, then the ranges of one bracket if there is one.
    struct Piece {
        std::string text;
        std::vector<Range> ranges;
    };
    using Term = std::vector<Piece>;

    static Range parse_range(std::string_view text);
    static bool matches(std::span<const Piece> pieces, std::string_view name);

    std::vector<Term> terms_;
};

/// The shortest usual spelling of `names`, sorted and without repeats: "cn[001-216,218]".
std::string fold_names(Strings names);

/// The `hosts` of a config entry: a node set, a glob or a `/regex/`; a leading `!` negates.
class HostPattern {
public:
    /// Throws BadInput.
    explicit HostPattern(std::string_view text);

    /// Tries the name with and without its domain, in any letter case.
    [[nodiscard]] bool matches(std::string_view host) const;

private:
    bool negated_;
    std::optional<NodeSet> set_;
    std::optional<Pattern> pattern_;
};

}  // namespace cluster_check
