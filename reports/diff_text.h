// What changed between two runs, for people.
#pragma once

#include "core/diff.h"
#include "reports/format.h"

namespace cluster_check {

std::string render_diff_text(const Diff& diff, const Style& style);

}  // namespace cluster_check
