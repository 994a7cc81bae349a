// NHC's match strings and host masks, in the spelling of a config.
#pragma once

#include "nhc/shell.h"

namespace cluster_check::nhc {

/// A Pattern that matches the same texts. Throws NeedsNhc.
std::string to_pattern(std::string_view match);

/// The same for what NHC takes only as a glob, where ! and slashes are plain text.
std::string glob_to_pattern(std::string_view glob);

/// An unanchored regex for one of bash's globs, @(a|b) and the like included. Throws NeedsNhc.
std::string glob_to_regex(std::string_view glob);

/// Whether it matches only itself.
bool is_literal(std::string_view match);

struct Mask {
    enum class Kind {
        all,
        none,
        some,
        external,  ///< Only NHC can tell.
    };

    Kind kind = Kind::all;
    std::string hosts;  ///< For `some`: a HostPattern, without its `!`.
    bool negated = false;
};

/// Adds to `mistakes` where NHC reads the mask otherwise than its author would.
Mask read_mask(std::string_view text, Strings& mistakes);

}  // namespace cluster_check::nhc
