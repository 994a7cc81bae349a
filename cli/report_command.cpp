// cluster-check report FILE...
#include "cli/fleet_output.h"
#include "core/nodeset.h"
#include "core/result_json.h"
#include "fleet/merger.h"
#include "fleet/saved.h"

namespace cluster_check {

int report_command(const Options& options) {
    if (options.operands.empty())
        throw BadInput{"report needs a file of saved JSON, or - for stdin"};
    fleet::Merger merger{options.format->detailed};
    for (const auto& set : options.fleet.nodes) merger.expect(NodeSet{set}.names());
    std::optional<Report> first;
    std::size_t count = 0;
    for (const auto& path : options.operands) {
        fleet::read_saved(
            path,
            [&](const fleet::SavedReport& saved) {
                Report report = report_from_json(Json::parse(saved.json));
                if (!saved.label.empty()) report.host = saved.label;
                merger.add(report);
                if (++count == 1) first = std::move(report);
            },
            [&](BadLine bad) { merger.bad_line(std::move(bad)); });
    }
    const Fleet fleet = std::move(merger).finish();
    if (count == 1 && fleet.bad_line_count == 0 && options.fleet.nodes.empty() &&
        options.fleet.print.empty()) {
        return emit_report(options, *first);
    }
    return emit_fleet(options, fleet);
}

}  // namespace cluster_check
