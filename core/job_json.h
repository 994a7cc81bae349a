// A planned job as JSON. What was not said is left out.
#pragma once

#include "core/job.h"
#include "core/json.h"

namespace cluster_check {

Json to_json(const Job& job);
/// Throws BadInput.
Job job_from_json(const Json& json);

}  // namespace cluster_check
