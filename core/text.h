// Small string helpers that every layer uses.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cluster_check {

using Strings = std::vector<std::string>;

/// Drops white space from both ends, and NULs, which some sysfs files end with.
std::string_view trim(std::string_view text);

/// Every piece between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The same for a row of a spreadsheet: double quotes protect a separator, and are dropped. Any
/// character of `separators` ends a cell, and cells come back trimmed.
Strings split_cells(std::string_view row, std::string_view separators);

/// What stands before and after the first `separator`; all of `text` and "" without one.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);

/// The lines, without their LF or CRLF. Blank ones are kept, so an index gives the line number.
std::vector<std::string_view> lines(std::string_view text);

/// The pieces between runs of white space.
std::vector<std::string_view> words(std::string_view text);

std::string join(std::span<const std::string> items, std::string_view separator);

/// "a, b, c and 5 more".
std::string join_some(std::span<const std::string> items, std::size_t most);

std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);

/// Whether `word` is one of the words of `choices`, such as "yes on true".
bool is_one_of(std::string_view word, std::string_view choices);

/// Whether `text` has nothing but ASCII letters, digits and the characters of `also`.
bool is_alphanumeric(std::string_view text, std::string_view also = {});

/// `text` with each `from` turned into `to`.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// What follows the last slash, and what precedes it.
std::string_view base_name(std::string_view path);
std::string_view dir_name(std::string_view path);

/// "1 port", "2 ports". `many` is for nouns that need more than an s.
std::string plural(std::uint64_t count, std::string_view one, std::string_view many = {});

/// All of `text` as a number, or nothing: also when it does not fit. Base 16 allows "0x".
std::optional<std::uint64_t> to_unsigned(std::string_view text, int base = 10);
std::optional<std::int64_t> to_signed(std::string_view text);
std::optional<double> to_double(std::string_view text);

/// Orders "mlx5_2" before "mlx5_10".
bool natural_less(const std::string& left, const std::string& right);

/// The system's words for an errno.
std::string error_text(int error);

}  // namespace cluster_check
