#include "core/diff.h"

#include "core/result_json.h"

namespace cluster_check {
namespace {

Json change_to_json(const Change& change) {
    constexpr std::string_view types[] = {"problem", "missing", "status", "fact",
                                          "metric",  "cured",   "added"};
    Json json = Json::object({{"type", types[static_cast<int>(change.type)]},
                              {"status", name_of(change.status())},
                              {"nodes", change.nodes.names},
                              {"count", change.nodes.count}});
    if (!change.check.empty()) json.add("check", change.check);
    if (!change.instance.empty()) json.add("instance", change.instance);
    if (!change.name.empty()) json.add("name", change.name);
    json.add("old", change.before);
    json.add("new", change.after);
    if (change.finding) json.add("finding", to_json(*change.finding));
    return json;
}

Json side_to_json(const Diff::Side& side) {
    return Json::object(
        {{"nodes", side.nodes.names}, {"count", side.nodes.count}, {"time", side.time}});
}

}  // namespace

Status Change::status() const {
    if (type == Type::cured || (type == Type::problem && after == "waived")) return Status::pass;
    if (type == Type::missing) return Status::error;
    if (type == Type::fact || type == Type::metric || after.is_null()) return Status::warn;
    if (type == Type::status && after == "skip" && !before.is_null()) return Status::warn;
    return std::max(Status::pass, parse_status(after.text()));
}

Status Diff::status() const {
    Status worst = bad_line_count > 0 ? Status::error : Status::pass;
    for (const Change& change : changes) worst = std::max(worst, change.status());
    return worst;
}

Json to_json(const Diff& diff) {
    Json changes = Json::array();
    for (const Change& change : diff.changes) changes.push(change_to_json(change));
    Json bad_lines = Json::array();
    for (const BadLine& bad : diff.bad_lines) bad_lines.push(to_json(bad));
    return Json::object({
        {"schema", 1},
        {"kind", "diff"},
        {"version", diff.version},
        {"status", name_of(diff.status())},
        {"old", side_to_json(diff.before)},
        {"new", side_to_json(diff.after)},
        {"changed", diff.changed.names},
        {"changes", std::move(changes)},
        {"bad_lines", std::move(bad_lines)},
        {"bad_line_count", diff.bad_line_count},
    });
}

}  // namespace cluster_check
