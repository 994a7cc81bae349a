// cluster-check report FILE..., and cluster-check diff OLD NEW
#include <unordered_set>

#include "cli/fleet_run.h"
#include "fleet/changes.h"
#include "fleet/nodes.h"
#include "fleet/saved.h"
#include "reports/diff_text.h"

namespace cluster_check {
namespace {

Strings names_in(const Strings& sets) {
    Strings all;
    for (const auto& set : sets) {
        for (auto& name : fleet::expand_set(set, sys::now() + 1min, true))
            all.push_back(std::move(name));
    }
    return all;
}

/// The nodes that were named for `report`. A host may have its domain on one side only.
class NamedNodes {
public:
    explicit NamedNodes(Strings names) : names_{names.begin(), names.end()} {
        for (auto& name : names) {
            const std::string bare{cut(name, '.').first};
            if (bare != name) qualified_.try_emplace(bare, std::move(name));
        }
    }

    /// The name under which the host was named, if it was.
    [[nodiscard]] std::optional<std::string> find(const std::string& host) const {
        if (names_.contains(host)) return host;
        if (const auto found = qualified_.find(host); found != qualified_.end())
            return found->second;
        if (std::string bare{cut(host, '.').first}; names_.contains(bare)) return bare;
        return std::nullopt;
    }

private:
    std::unordered_set<std::string> names_;
    std::unordered_map<std::string, std::string> qualified_;
};

/// Input with no report at all is bad usage, such as a mistyped name.
void refuse_unless_read(const fleet::Merger& merger) {
    if (merger.asked() > 0) return;
    const auto& bad = merger.bad_lines();
    if (bad.empty()) throw BadInput{"every report is excluded"};
    const auto more = merger.bad_line_count() - 1;
    throw BadInput{describe(bad[0]) + (more == 0 ? ""
                                                 : fmt::format("; nor is there a report in {}",
                                                               plural(more, "other part")))};
}

/// The time limits are left, because they also bound the reading of node lists and the writing.
void refuse_options_of_a_run(const Options& options, std::string_view command) {
    for (const auto& [option, value] : options.given) {
        const std::string_view name = option->name;
        if (!option->only_for.empty() || option->group == "Output") continue;
        if (name == "timeout" || name == "deadline") continue;
        throw BadInput{fmt::format("--{} is for running checks, and {} only reads saved reports",
                                   name, command)};
    }
}

}  // namespace

int report_command(const Options& options) {
    refuse_options_of_a_run(options, "report");
    if (options.operands.empty())
        throw BadInput{"report needs a file of saved JSON, or - for stdin"};
    const NamedNodes excluded{names_in(options.fleet.exclude)};
    Strings names = chosen_nodes(options);
    std::erase_if(names, [&](const auto& name) { return excluded.find(name).has_value(); });
    fleet::Merger merger{options.format->detailed};
    merger.expect(names);
    const bool any_expected = !names.empty();
    const NamedNodes expected{std::move(names)};

    std::optional<Report> first;
    std::size_t count = 0;
    for (const auto& path : options.operands) {
        fleet::merge_saved(merger, path, [&](Report& report) {
            if (excluded.find(report.host)) return false;
            if (auto name = expected.find(report.host)) report.host = std::move(*name);
            if (++count == 1) first = report;
            return true;
        });
    }
    if (!any_expected) refuse_unless_read(merger);
    if (count == 1 && merger.answered() == 1 && merger.bad_line_count() == 0 && !any_expected &&
        options.fleet.print.empty()) {
        return emit_report(options, *first);
    }
    return emit_fleet(options, std::move(merger).finish());
}

int diff_command(const Options& options) {
    refuse_options_of_a_run(options, "diff");
    const Strings& paths = options.operands;
    if (paths.size() != 2) throw BadInput{"diff needs two files of saved JSON: OLD and NEW"};
    if (paths[0] == "-" && paths[1] == "-") throw BadInput{"only one of the two can be stdin"};
    const bool json = options.format->name == "json";
    if (!json && options.format->name != "text") throw BadInput{"diff writes only text or json"};
    fleet::Merger sides[2];
    for (const int side : {0, 1}) {
        fleet::merge_saved(sides[side], paths[side]);
        refuse_unless_read(sides[side]);
    }
    const Diff diff = fleet::changes_between(sides[0], sides[1]);
    const auto warns = [](const Change& change) { return change.status() == Status::warn; };
    const bool strictly =
        options.strict && std::any_of(diff.changes.begin(), diff.changes.end(), warns);
    return emit(options,
                json ? to_json(diff).dump() + "\n" : render_diff_text(diff, style_for(options)),
                exit_status_of(diff.status(), strictly));
}

}  // namespace cluster_check
