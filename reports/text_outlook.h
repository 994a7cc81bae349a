// The parts of the text report that only `preflight` has.
#pragma once

#include "core/outlook.h"

namespace cluster_check {

/// The opening: which machine, what the job was taken to be, and its budgets.
std::string render_job(const Outlook& outlook);

/// The ending: what was not tried, and the kinds of analysis that will work.
std::string render_prospects(const Outlook& outlook, bool color);

}  // namespace cluster_check
