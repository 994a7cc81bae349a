// Reading the small files of /sys and /proc. Absent, unreadable and zero are three different
// things, so each reader says which of them it accepts:
//
//            absent                                 unreadable or malformed
//   read_*   Skip in a captured tree, else error    error
//   find_*   nothing                                error
//   peek_*   nothing                                nothing
//
// "error" is a thrown Unreadable. Text comes back trimmed.
#pragma once

#include "node/node.h"

namespace cluster_check {

std::string read_text(const Node& node, const std::string& path);
std::optional<std::string> find_text(const Node& node, const std::string& path);
std::optional<std::string> peek_text(const Node& node, const std::string& path);

/// Decimal, or hexadecimal after "0x".
std::uint64_t read_count(const Node& node, const std::string& path);
std::optional<std::uint64_t> find_count(const Node& node, const std::string& path);
std::optional<std::uint64_t> peek_count(const Node& node, const std::string& path);

/// The names in a folder; none if it is absent.
Strings find_names(const Node& node, const std::string& path);
/// The numbers of the names that are `prefix` and a number, such as "cpu12".
std::vector<std::uint64_t> find_numbered(const Node& node, const std::string& path,
                                         std::string_view prefix);

bool exists(const Node& node, const std::string& path);
/// Whether an errno means "there is no such thing".
bool is_absent(int error);

/// The last part of where a link points, such as a device's driver.
std::optional<std::string> peek_link_name(const Node& node, const std::string& path);
/// An absolute path with every link followed.
std::optional<std::string> real_path(const Node& node, const std::string& path);

/// The value on the line "NAME: value", as in /proc/meminfo and /proc/PID/status.
std::optional<std::string_view> field(std::string_view text, std::string_view name);
/// The same for "NAME: 123 kB", in bytes.
std::optional<std::uint64_t> size_field(std::string_view text, std::string_view name);

/// "0-3,8" as its numbers; nothing if it is malformed.
std::optional<std::vector<std::uint64_t>> parse_number_list(std::string_view text);
/// The reverse, for sorted numbers.
std::string format_number_list(std::span<const std::uint64_t> numbers);

/// "PATH holds 'TEXT', not WANTED".
Unreadable malformed(std::string_view path, std::string_view text, std::string_view wanted);

}  // namespace cluster_check
