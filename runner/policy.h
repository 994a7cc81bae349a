// What the site makes of a check's findings: severity, action and waivers.
#pragma once

#include "runner/plan.h"

namespace cluster_check {

/// `today` is as 2027-01-31.
void apply_policy(Result& result, const Handling& handling, std::span<const Waiver> waivers,
                  std::string_view today);

}  // namespace cluster_check
