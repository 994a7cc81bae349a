// Reads saved reports as a stream, so that a file of any size takes the memory of one report.
#pragma once

#include <functional>

#include "fleet/merger.h"

namespace cluster_check::fleet {

/// Sees each report before it is merged, and returns whether it should be.
using Screen = std::function<bool(Report&)>;

/// Merges each report of a file, or of stdin for "-": one on each line, indented over many, or in
/// an array. What cannot be read becomes one of the merger's bad lines, and the reading goes on.
void merge_saved(Merger& merger, const std::string& path, const Screen& screen = {});

}  // namespace cluster_check::fleet
