// The report for programs: one line of JSON.
#include "core/result_json.h"
#include "reports/format.h"

namespace cluster_check {

std::string render_json(const Report& report, const Style&) {
    return to_json(report).dump() + "\n";
}

std::string render_fleet_json(const Fleet& fleet, const Style&) {
    return to_json(fleet).dump() + "\n";
}

}  // namespace cluster_check
