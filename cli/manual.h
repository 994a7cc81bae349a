// The manual of the checks, all of it made from their declarations.
#pragma once

#include "checks/check.h"

namespace cluster_check {

/// The smallest built-in profile that runs the check.
std::string_view profile_of(const Check& check);

/// Its scope and its profiles, in two sentences.
std::string when_it_runs(const Check& check);

/// "count; default 1024".
std::string kind_of(const ParamInfo& param);

/// Each paragraph on one line, to be wrapped anew. Blank and indented lines stay as they are.
std::string unwrapped(std::string_view body);

std::string manual_text(const Check& check);
Json manual_json(const Check& check);

}  // namespace cluster_check
