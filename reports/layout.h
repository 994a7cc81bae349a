// Laying out text for a terminal.
#pragma once

#include "core/result.h"

namespace cluster_check {

inline constexpr std::size_t page_width = 100;

/// `head`, then `text` made printable and wrapped between words under its own start.
/// `indent` is how wide `head` looks, which with colour is less than its size.
std::string hanging(std::string_view head, std::size_t indent, std::string_view text,
                    std::size_t width = page_width);

/// `text` in the colour of `status`, if `color`. The words must do without it.
std::string painted(std::string_view text, Status status, bool color);

/// "daemon.running (sshd)".
std::string label_of(std::string_view check, std::string_view name);

/// A line such as "found     100 Gb/s" under a headline; nothing if `text` is empty.
std::string labelled_field(std::size_t indent, std::string_view label, std::string_view text);

/// The fields that follow what was found: what was expected and the remedies, or else the waiver.
std::string render_advice(const Finding& finding, std::size_t indent, bool verbose);

}  // namespace cluster_check
