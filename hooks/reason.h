// The one line that says why a node is drained. It is also all that survives a reboot, so it
// names every check that must be clean again, and says whether a person has to resume the node:
//
//     cluster-check: [hold: ]CHECK[ SUBJECT]: WHAT WAS FOUND[; also CHECK, CHECK]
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
};

/// At most `longest` bytes. The detail gives way before the names do.
std::string format_reason(const Reason& reason, std::size_t longest = usual_reason_length);

/// Nothing if it is not one of ours.
std::optional<Reason> parse_reason(std::string_view text);

}  // namespace cluster_check::hooks
