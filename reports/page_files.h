// The files in reports/page, which the build turns into these constants.
#pragma once

#include <string_view>

namespace cluster_check {

extern const std::string_view page_markup;
extern const std::string_view page_style;
extern const std::string_view page_script;

}  // namespace cluster_check
