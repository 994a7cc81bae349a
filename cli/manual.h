// The manual of the checks, all of it made from their declarations.
#pragma once

#include "checks/check.h"

namespace cluster_check {

/// The smallest built-in profile that runs the check.
std::string_view profile_of(const Check& check);

std::string manual_text(const Check& check);
Json manual_json(const Check& check);

}  // namespace cluster_check
