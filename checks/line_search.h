// Lines that must, or must not, be in a file or in a program's output.
#pragma once

#include "core/text.h"

namespace cluster_check {

/// Where a text goes against one pattern.
struct LineMismatch {
    std::string pattern;     ///< Without its `!`.
    std::size_t number = 0;  ///< The first line that a `!` pattern forbids; 0 if a line is lacking.
    std::string line;
};

/// Each pattern must match some line, and one with `!` no line. Lines lose their outer blanks;
/// with `also_whole`, a pattern may match a line with those too.
std::vector<LineMismatch> search_lines(std::string_view text, std::span<const std::string> patterns,
                                       bool also_whole = false);

}  // namespace cluster_check
