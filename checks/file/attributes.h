// What the kernel says of a file, and the kinds of parameter that describe one.
#pragma once

#include "checks/settings.h"
#include "node/node.h"

namespace cluster_check::file_test {

/// Takes a path and "follow" or "link". Replies with the fields of stat, ages in seconds, and
/// whether the caller may read, write and execute it.
extern const Probe attributes_probe;

/// Parses to the S_IFMT bits of a mode.
struct FileKind {
    static constexpr std::string_view name = "kind of file";
    static std::uint64_t parse(std::string_view text);
    static std::string_view of(std::uint64_t mode);
};

/// Always octal, with or without a leading 0.
struct Mode {
    static constexpr std::string_view name = "octal mode";
    static std::uint64_t parse(std::string_view text);
};

}  // namespace cluster_check::file_test
