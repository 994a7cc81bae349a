// Results as JSON, schema 1. Keys may be added, never removed or retyped.
#pragma once

#include "core/result.h"

namespace cluster_check {

Json to_json(const Finding& finding);
Json to_json(const Result& result);
Json to_json(const Report& report);

/// Throws BadInput on a member of the wrong kind. Members that are missing stay empty, and the
/// status is that of the findings.
Result result_from_json(const Json& json);
Finding finding_from_json(const Json& json, std::string_view usual_status);

/// Throws BadInput on what is no node's report of this schema. One whose statuses are not borne
/// out by its findings, or that has no results, gains a finding `inconsistent`.
Report report_from_json(const Json& json);

}  // namespace cluster_check
