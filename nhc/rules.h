// The lines of an nhc.conf, as NHC sees them before any shell does.
#pragma once

#include <functional>

#include "core/text.h"

namespace cluster_check::nhc {

/// One logical line. Without a command it is blank, a comment, or something that NHC skips.
struct Rule {
    std::size_t number = 0;  ///< Of its first line in the file.
    Strings written;         ///< Its lines as they stand there.
    std::string mask;
    std::string command;
    bool mended = false;  ///< Typographic quotes were read as plain ones.
    Strings mistakes;     ///< Why it never did what its author meant.
};

/// `text` has LF line ends.
void read_rules(std::string_view text, const std::function<void(Rule&)>& take);

}  // namespace cluster_check::nhc
