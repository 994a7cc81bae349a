// The report as one page that needs no network. This file gives it its data: the JSON report, and
// for a fleet each node's detail. The scripts in reports/page draw it.
#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "core/escape.h"
#include "core/result_json.h"
#include "reports/digest.h"
#include "reports/format.h"
#include "reports/page_files.h"

namespace cluster_check {
namespace {

/// So that no text can reorder what stands around it, or hide a line in a command.
Json with_printable_texts(const Json& json) {
    if (json.is_text()) return printable(json.text());
    Json copy = json.kind() == Json::Kind::array ? Json::array() : Json::object();
    if (json.kind() == Json::Kind::array) {
        for (const Json& item : json.items()) copy.push(with_printable_texts(item));
    } else if (json.kind() == Json::Kind::object) {
        for (const auto& [key, value] : json.members()) {
            copy.add(printable(key), with_printable_texts(value));
        }
    } else {
        return json;
    }
    return copy;
}

std::string page_json(const Json& json) { return with_printable_texts(json).dump(); }

/// A JSON array, of what `write` gives for each item. The long ones are written straight as text,
/// which takes a small part of the memory that a tree would.
template <class Items, class Write>
std::string array_of(const Items& items, Write write) {
    std::string out = "[";
    for (const auto& item : items) out.append(out.size() > 1 ? "," : "").append(write(item));
    return out + "]";
}

std::string positions_json(const std::vector<std::uint32_t>& positions) {
    return array_of(positions, [](std::uint32_t position) { return std::to_string(position); });
}

std::string position_json(std::optional<std::uint32_t> position) {
    return position ? std::to_string(*position) : "null";
}

/// Values that many nodes share, each held once.
class SharedValues {
public:
    std::size_t position_of(const Json& value) {
        const auto [entry, added] = positions_.try_emplace(page_json(value), texts_.size());
        if (added) texts_.push_back(entry->first);
        return entry->second;
    }
    [[nodiscard]] std::string json() const {
        return array_of(texts_, [](std::string_view text) { return text; });
    }

private:
    std::unordered_map<std::string, std::size_t> positions_;
    std::vector<std::string_view> texts_;
};

/// An element for each node: its value, or null.
std::string series_json(const MetricSeries& series, const Fleet& fleet) {
    Strings values(fleet.nodes.size(), "null");
    for (const auto& [node, value] : series.samples) {
        if (std::isfinite(value)) values[node] = fmt::format("{:.12g}", value);
    }
    return fmt::format("[{},{},{},{},[{}]]", page_json(series.check), page_json(series.instance),
                       page_json(series.name), series.compared, join(values, ","));
}

/// The tables that page/model.js unpacks.
std::string detail_json(const Fleet& fleet) {
    SharedValues shared;
    const auto nodes = array_of(fleet.nodes, [&](const FleetNode& node) {
        const auto problems = array_of(node.problems, [](const FleetNode::Problem& own) {
            return fmt::format("[{},{}]", own.problem, own.variant);
        });
        return fmt::format(R"([{},"{}",{},{},{},{},{},{},{}])", page_json(node.name),
                           name_of(node.status), position_json(node.unanswered),
                           position_json(node.kind), shared.position_of(node.time),
                           to_milliseconds(node.duration), problems, positions_json(node.outliers),
                           positions_json(node.checks));
    });
    const auto checks = array_of(fleet.checks, [&](const CheckState& state) {
        return fmt::format(
            "[{},{},{}]",
            shared.position_of(Json::array({state.check, state.name, name_of(state.status)})),
            shared.position_of(state.summary), shared.position_of(state.facts));
    });
    const auto cases = array_of(fleet.problems, [](const FleetProblem& problem) {
        return array_of(problem.cases, [](const FleetProblem::Case& one) {
            return page_json(Json::array({one.observed, one.expected}));
        });
    });
    return fmt::format(
        R"({{"nodes":{},"checks":{},"shared":{},"cases":{},"outliers":{},"metrics":{}}})", nodes,
        checks, shared.json(), cases,
        array_of(fleet.outliers, [](const Outlier& odd) { return page_json(describe(odd)); }),
        array_of(fleet.metrics, [&](const auto& series) { return series_json(series, fleet); }));
}

/// Fills in the template's {{SLOT}}s. `plain` is what shows where scripts are not allowed.
std::string filled_page(Status status, std::string_view subject, std::string_view plain,
                        const Json& report, std::string_view detail) {
    const auto title = fmt::format("{}: {}", uppercase(name_of(status)), shortened(subject, 80));
    const std::unordered_map<std::string_view, std::string> slots{
        {"title", markup_text(printable(title))},
        {"style", std::string{page_style}},
        {"script", std::string{page_script}},
        {"plain", markup_text(plain)},
        // Without a "<", nothing in them can end their elements.
        {"report", replaced(page_json(report), "<", R"(\u003c)")},
        {"detail", replaced(detail, "<", R"(\u003c)")},
    };
    std::string out;
    std::string_view rest = page_markup;
    for (auto open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
        const auto close = rest.find("}}", open);
        out.append(rest.substr(0, open)).append(slots.at(rest.substr(open + 2, close - open - 2)));
        rest.remove_prefix(close + 2);
    }
    return out.append(rest);
}

}  // namespace

std::string render_html(const Report& report, const Style&) {
    return filled_page(report.status(), report.host, render_text(report, {}), to_json(report),
                       "null");
}

std::string render_fleet_html(const Fleet& fleet, const Style&) {
    return filled_page(fleet.status(), plural(fleet.asked.count, "node"),
                       render_fleet_text(fleet, {}), to_json(fleet), detail_json(fleet));
}

}  // namespace cluster_check
