// What `preflight` adds to a report: what it took the job to be, and what a profiler could do.
#pragma once

#include "core/json.h"

namespace cluster_check {

struct Analysis {
    std::string kind;
    std::optional<bool> works;  ///< Nothing: could not tell.
    std::string why;            ///< Why not; or, if it works, a caveat or nothing.
};

struct Outlook {
    Strings command;
    Strings understood;
    Strings assumed;
    Strings not_understood;
    std::string machine;        ///< Which machine was looked at, in words.
    std::string ask_elsewhere;  ///< On a login node: the command that asks a compute node.
    Strings budgets;            ///< The sum behind each.
    Strings not_tried;          ///< Checks that matter here, but would have launched something.
    std::vector<Analysis> analyses;
    Json job;
};

Json to_json(const Outlook& outlook);
Outlook outlook_from_json(const Json& json);

}  // namespace cluster_check
