// Text from a node, a plugin or a user must stay text wherever it goes.
#pragma once

#include "core/text.h"

namespace cluster_check {

/// One line that is safe on a terminal: control characters, direction overrides and bytes that
/// are not UTF-8 are spelled out, as in "\x1b".
std::string printable(std::string_view text);

/// At most `most` bytes, ending in "..." if it was cut. Never cuts inside a character.
std::string shortened(std::string_view text, std::size_t most);

/// One word for a command that the user will paste into a shell.
std::string shell_quote(std::string_view word);
std::string shell_join(std::span<const std::string> argv);

/// Splits as a shell would, honouring quotes and backslashes, but expands and runs nothing.
/// Throws BadInput on an open quote.
Strings shell_split(std::string_view line);

}  // namespace cluster_check
