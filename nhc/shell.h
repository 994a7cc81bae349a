// As much of bash's syntax as can be understood without running anything.
#pragma once

#include <functional>
#include <stdexcept>

#include "core/text.h"

namespace cluster_check::nhc {

/// Only NHC itself can do what the line says. The message is why.
struct NeedsNhc : std::runtime_error {
    using runtime_error::runtime_error;
};

struct ShellLine {
    std::vector<Strings> commands;  ///< The words of each, with their quotes still on.
    std::string code;               ///< Without a closing comment.
    bool simple = true;             ///< One command, and no operator or keyword.
    bool unclosed = false;          ///< A quote or bracket is left open.
};

ShellLine split_line(std::string_view line);

/// The NAME of a word such as NAME=x, NAME+=x or NAME[1]=x; otherwise empty.
std::string_view assigned_name(std::string_view word);

/// The shell's name at the start of `text`, if any.
std::string_view leading_name(std::string_view text);

/// A variable's value, or nothing if the file does not set it. With `optional`, the text that asks
/// has a default for that case.
using Lookup = std::function<std::optional<std::string>(const std::string& name, bool optional)>;

// These throw NeedsNhc.

/// The arguments that words stand for.
Strings expand_words(std::span<const std::string> raw, const Lookup& lookup);
/// The right side of an assignment, which is never split.
std::string expand_value(std::string_view raw, const Lookup& lookup);
/// The inside of $((...)), after its variables with a $ have been expanded.
std::int64_t calculate(std::string_view expression, const Lookup& lookup);
/// The value of a variable that has no default.
std::string required_value(const std::string& name, const Lookup& lookup);

/// A whole number as bash reads it: a leading 0 means octal, and 0x hexadecimal.
std::optional<std::uint64_t> shell_number(std::string_view text);

}  // namespace cluster_check::nhc
