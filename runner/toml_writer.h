// Writing a config.
#pragma once

#include "core/json.h"

namespace cluster_check {

std::string toml_value(const Json& value);

/// A line of "key = value" for each member of an object.
std::string toml_members(const Json& object);

/// Each line of `text`, after a #.
std::string toml_comment(std::string_view text);

/// One line, with what a comment may not hold spelled out. Tabs stay.
std::string toml_comment_text(std::string_view line);

}  // namespace cluster_check
