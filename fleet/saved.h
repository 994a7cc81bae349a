// Reads saved reports as a stream, so that a file of any size takes the memory of one report.
#pragma once

#include <functional>

#include "core/fleet.h"

namespace cluster_check::fleet {

struct SavedReport {
    std::string_view json;
    std::string_view label;  ///< The "cn217" of "cn217: {...}", as a parallel shell writes it.
};

/// Passes on each report of a file, or of stdin for "-": one on each line, or indented over many.
/// What cannot be read goes to `refuse`, as does a BadInput from `take`, and the reading goes on.
void read_saved(const std::string& path, const std::function<void(const SavedReport&)>& take,
                const std::function<void(BadLine)>& refuse);

}  // namespace cluster_check::fleet
