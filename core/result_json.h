// Results as JSON, schema 1. Keys may be added, never removed or retyped.
#pragma once

#include "core/result.h"

namespace cluster_check {

Json to_json(const Result& result);
Json to_json(const Report& report);

/// Throws BadInput on a member of the wrong kind. Members that are missing stay empty, and the
/// status is that of the findings.
Result result_from_json(const Json& json);

}  // namespace cluster_check
