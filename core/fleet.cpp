#include "core/fleet.h"

#include <fmt/core.h>

#include <cmath>

#include "core/escape.h"
#include "core/lists.h"
#include "core/nodeset.h"
#include "core/result_json.h"

namespace cluster_check {
namespace {

constexpr std::size_t most_cases_in_json = 10;

Json json_of(const NodeGroup& nodes, std::initializer_list<Json::Member> members) {
    Json json = Json::object({{"nodes", nodes.names}, {"count", nodes.count}});
    for (const auto& [key, value] : members) json.add(key, value);
    return json;
}

Json json_of(const FleetProblem& problem) {
    Json json = json_of(problem.nodes, {{"check", problem.check}});
    if (!problem.name.empty()) json.add("name", problem.name);
    json.add("scope", name_of(problem.scope));
    const Json finding = to_json(problem.finding);
    for (const auto& [key, value] : finding.members()) json.add(key, value);
    if (problem.cases.size() == 1) return json;
    json.add("example", problem.example);
    json.add("case_count", problem.cases.size());
    Json cases = Json::array();
    for (const auto& [nodes, observed, expected] : problem.cases) {
        if (cases.items().size() == most_cases_in_json) break;
        cases.push(json_of(nodes, {{"observed", observed}, {"expected", expected}}));
    }
    json.add("cases", std::move(cases));
    return json;
}

Json json_of(const Outlier& outlier) {
    Json json = json_of(outlier.nodes, {{"check", outlier.check},
                                        {"name", outlier.name},
                                        {"value", outlier.value},
                                        {"usual", outlier.usual},
                                        {"peers", outlier.peers},
                                        {"type", outlier.metric ? "metric" : "fact"}});
    if (!outlier.instance.empty()) json.add("instance", outlier.instance);
    return json;
}

Json json_of(const Unanswered& silent) {
    return json_of(silent.nodes, {{"reason", silent.reason}});
}

Json json_of(const NodeKind& kind) { return json_of(kind.nodes, {{"facts", kind.facts}}); }

Json json_of(const BadLine& bad) { return to_json(bad); }

template <class Item>
Json json_of_each(const std::vector<Item>& items) {
    Json json = Json::array();
    for (const Item& item : items) json.push(json_of(item));
    return json;
}

/// What `text` has that `other` lacks, for long lists of words such as a kernel's command line.
std::string words_not_in(const std::string& text, const std::string& other) {
    const auto theirs = words(other);
    Strings own;
    for (const auto word : words(text)) {
        if (!is_among(word, theirs)) own.emplace_back(word);
    }
    return join(own, " ");
}

}  // namespace

NodeGroup NodeGroup::of(Strings names) {
    const std::size_t count = names.size();
    return {fold_names(std::move(names)), count};
}

Status Fleet::status() const {
    Status worst = bad_line_count > 0 || nodes.empty() ? Status::error : Status::skip;
    for (const FleetNode& node : nodes) worst = std::max(worst, node.status);
    return worst;
}

bool Fleet::warns() const {
    return !outliers.empty() || std::any_of(problems.begin(), problems.end(), [](const auto& one) {
        return one.finding.status == Status::warn && one.finding.waived.empty();
    });
}

Json to_json(const BadLine& bad) {
    return Json::object({{"file", bad.file}, {"line", bad.line}, {"reason", bad.reason}});
}

Json to_json(const Fleet& fleet) {
    Json json = Json::object({
        {"schema", 1},
        {"kind", "fleet"},
        {"version", fleet.version},
        {"time", fleet.time},
        {"status", name_of(fleet.status())},
        {"nodes", fleet.asked.names},
        {"asked", fleet.asked.count},
        {"answered", fleet.answered},
        {"healthy", fleet.healthy.names},
        {"failed", fleet.failed.names},
        {"attention", fleet.attention.names},
    });
    json.add("problems", json_of_each(fleet.problems));
    json.add("outliers", json_of_each(fleet.outliers));
    json.add("unanswered", json_of_each(fleet.unanswered));
    json.add("kinds", json_of_each(fleet.kinds));
    json.add("bad_lines", json_of_each(fleet.bad_lines));
    json.add("bad_line_count", fleet.bad_line_count);
    json.add("notes", fleet.notes);
    if (fleet.outlook) json.add("preflight", to_json(*fleet.outlook));
    return json;
}

std::string describe_value(std::string_view name, const Json& value) {
    if (value.is_null()) return "none";
    if (value == "") return "\"\"";
    if (value.kind() == Json::Kind::natural && value.count() < unlimited / KiB) {
        if (name.ends_with("_kib")) return format_bytes(value.count() * KiB);
        if (name.ends_with("_bytes")) return format_bytes(value.count());
    }
    if (value.kind() == Json::Kind::real && std::abs(value.number()) < 1e4) {
        return fmt::format("{:.4g}", value.number());
    }
    return shortened(value.to_string(), 200);
}

std::string describe_word_changes(const Json& from, const Json& to) {
    const auto wordy = [](const Json& value) {
        return value.is_text() && value.text().size() > 60 && value.text().size() < 8192 &&
               words(value.text()).size() > 3;
    };
    if (!wordy(from) || !wordy(to)) return "";
    const std::string gained = words_not_in(to.text(), from.text());
    const std::string lost = words_not_in(from.text(), to.text());
    Strings parts;
    if (!gained.empty()) parts.push_back("with " + shortened(gained, 200));
    if (!lost.empty()) parts.push_back("without " + shortened(lost, 200));
    return join(parts, " and ");
}

std::string describe(const Outlier& outlier) {
    const std::string name = shortened(outlier.name, 100);
    const std::string value = describe_value(name, outlier.value);
    const std::string usual = describe_value(name, outlier.usual);
    const std::string have = plural(outlier.peers, "node has", "nodes have");
    if (outlier.metric) {
        const std::string_view bound = outlier.nodes.count == 1 ? ""
                                       : outlier.value.number() < outlier.usual.number()
                                           ? "down to "
                                           : "up to ";
        return fmt::format("{} {}{}; {} about {}", name, bound, value, have, usual);
    }
    if (outlier.value.is_null()) return fmt::format("no {}; {} {}", name, have, usual);
    if (const auto changes = describe_word_changes(outlier.usual, outlier.value);
        !changes.empty()) {
        return fmt::format("{} {}, unlike {}", name, changes, plural(outlier.peers, "node"));
    }
    return fmt::format("{} {}; {} {}", name, value, have, usual);
}

std::string describe(const BadLine& bad) {
    if (bad.line == 0) return fmt::format("{}: {}", bad.file, bad.reason);
    return fmt::format("{}:{}: {}", bad.file, bad.line, bad.reason);
}

}  // namespace cluster_check
