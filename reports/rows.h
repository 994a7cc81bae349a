// The layout of a report on many nodes: rows that each begin with a word, and a verdict.
#pragma once

#include "reports/format.h"
#include "reports/layout.h"

namespace cluster_check {

class Rows {
public:
    static constexpr std::size_t indent = 11;

    explicit Rows(const Style& style) : style_{style} {}

    [[nodiscard]] bool verbose() const { return style_.detail == Style::Detail::verbose; }
    [[nodiscard]] std::size_t shown_of(std::size_t count, std::size_t most) const {
        return verbose() ? count : std::min(count, most);
    }
    /// Cut short unless verbose: thousands of scattered nodes fold into pages of text.
    [[nodiscard]] std::string list(const NodeGroup& nodes, std::size_t room = 200) const;

    void row(std::string_view word, Status status, std::string_view what);
    void field(std::string_view label, std::string_view what);
    void advice(const Finding& finding);
    /// Says how many were left out, if any were.
    void more(std::size_t count);
    void bad_lines(std::span<const BadLine> kept, std::uint64_t count);
    void verdict(Status status, std::string_view what, std::uint64_t bad_line_count);

    std::string text;

private:
    Style style_;
    bool has_rows_ = false;
};

/// "fabric.ports  mlx5_0:1: the link is slow".
std::string headline_of(std::string_view check, std::string_view name, const Finding& finding);

}  // namespace cluster_check
