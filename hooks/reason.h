// The one line that says why a node is drained. It is also all that survives a reboot, so it
// names every check that must be clean again, and says whether a person has to resume the node:
//
//     cluster-check: [hold: ]CHECK[ SUBJECT]: WHAT WAS FOUND[; also CHECK, CHECK] [SEAL]
//
// The seal is six hex digits in brackets: a digest of the first check's instance, and one of the
// text before them. It shows whether a person has changed the line.
#pragma once

#include "core/text.h"

namespace cluster_check::hooks {

inline constexpr std::string_view reason_prefix = "cluster-check: ";
inline constexpr std::size_t usual_reason_length = 240;

/// Stands in the list for the checks that did not fit.
inline constexpr std::string_view unnamed_checks = "others";

struct Reason {
    bool hold = false;
    Strings checks;      ///< Never empty. The first is the one that `detail` is about.
    std::string detail;  ///< Not read back.
    /// The `digest` of the name of the instance that `detail` is about. Read back only if the line
    /// is as we wrote it.
    std::string instance;

    [[nodiscard]] bool untouched() const { return !instance.empty(); }
};

/// Three hex digits.
std::string digest(std::string_view text);

/// At most `longest` bytes. The detail gives way before the names do.
std::string format_reason(const Reason& reason, std::size_t longest = usual_reason_length);

/// Nothing if it never was one of ours.
std::optional<Reason> parse_reason(std::string_view text);

}  // namespace cluster_check::hooks
