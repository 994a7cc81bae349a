#include "core/result_json.h"

#include <fmt/core.h>

#include <cmath>
#include <tuple>

#include "core/escape.h"
#include "core/input.h"

namespace cluster_check {
namespace {

void add_unless_empty(Json& json, std::string key, const std::string& text) {
    if (!text.empty()) json.add(std::move(key), text);
}

Json remedy_to_json(const Remedy& remedy) {
    Json json = Json::object({{"who", name_of(remedy.who)}, {"text", remedy.text}});
    add_unless_empty(json, "command", remedy.command);
    if (remedy.verified) json.add("verified", true);
    return json;
}

Remedy remedy_from_json(const Json& json) {
    Remedy remedy{parse_who(json["who"].text_or("admin")), json["text"].text_or(""),
                  json["command"].text_or("")};
    remedy.verified = json["verified"] == true;
    return remedy;
}

/// A report that disagrees with itself was edited or damaged, so it must not pass.
Finding inconsistency(Status status, std::string observed) {
    Finding finding{.code = "inconsistent",
                    .status = std::max(status, Status::error),
                    .title = "the report cannot be trusted",
                    .observed = std::move(observed),
                    .expected = "checks whose findings bear out the status",
                    .remedies = {{Who::user, "Run cluster-check on the node again."}}};
    if (finding.status == Status::fail) finding.action = Action::none;
    return finding;
}

std::optional<Finding> contradiction(const Json& stated, Status found) {
    const Status status = parse_status(stated.text());
    // A failure that is there needs no second one.
    if (found == Status::fail || std::max(status, Status::pass) == std::max(found, Status::pass)) {
        return std::nullopt;
    }
    return inconsistency(status, fmt::format("it says {}, but its findings amount to {}",
                                             name_of(status), name_of(found)));
}

void require_members(const Json& json, std::initializer_list<std::string_view> keys,
                     std::string_view what) {
    for (const auto key : keys) {
        if (json[key].is_null()) throw BadInput{fmt::format("{} has no \"{}\"", what, key)};
    }
}

Duration duration_from_json(const Json& took) {
    if (took.is_null()) return {};
    return Duration{std::llround(std::clamp(took.number(), 0.0, 1e12) * 1000)};
}

}  // namespace

Json to_json(const Finding& finding) {
    Json json = Json::object({{"code", finding.code}, {"status", name_of(finding.status)}});
    if (finding.action) json.add("action", name_of(*finding.action));
    json.add("title", finding.title);
    json.add("subject", finding.subject);
    json.add("observed", finding.observed);
    json.add("expected", finding.expected);
    add_unless_empty(json, "source", finding.source);
    Json remedies = Json::array();
    for (const Remedy& remedy : finding.remedies) remedies.push(remedy_to_json(remedy));
    json.add("remedies", std::move(remedies));
    add_unless_empty(json, "waived", finding.waived);
    return json;
}

Finding finding_from_json(const Json& json, std::string_view usual_status) {
    Finding finding{
        .code = json["code"].text_or(""),
        .status = parse_status(json["status"].text_or(usual_status)),
        .title = json["title"].text_or(""),
        .subject = json["subject"].text_or(""),
        .observed = json["observed"].text_or(""),
        .expected = json["expected"].text_or(""),
        .source = json["source"].text_or(""),
        .waived = json["waived"].text_or(""),
    };
    if (!json["action"].is_null()) finding.action = parse_action(json["action"].text());
    for (const Json& remedy : json["remedies"].items()) {
        finding.remedies.push_back(remedy_from_json(remedy));
    }
    return finding;
}

Json to_json(const Result& result) {
    Json json = Json::object({{"check", result.check}});
    add_unless_empty(json, "name", result.name);
    json.add("scope", name_of(result.scope));
    json.add("status", name_of(result.status()));
    json.add("summary", result.summary);
    json.add("duration_ms", to_milliseconds(result.duration));
    json.add("facts", result.facts);
    json.add("metrics", result.metrics);
    Json findings = Json::array();
    for (const Finding& finding : result.findings) findings.push(to_json(finding));
    json.add("findings", std::move(findings));
    if (!result.notes.empty()) json.add("notes", result.notes);
    if (const auto& repair = result.repair) {
        json.add("repair", Json::object({{"command", repair->command},
                                         {"before", repair->before},
                                         {"outcome", repair->outcome},
                                         {"cured", repair->cured}}));
    }
    return json;
}

Json to_json(const Report& report) {
    Json json = Json::object({
        {"schema", 1},
        {"kind", "node"},
        {"version", report.version},
        {"host", report.host},
        {"time", report.time},
        {"duration_ms", to_milliseconds(report.duration)},
        {"status", name_of(report.status())},
    });
    Json results = Json::array();
    for (const Result& result : report.results) results.push(to_json(result));
    json.add("results", std::move(results));
    if (report.outlook) json.add("preflight", to_json(*report.outlook));
    return json;
}

Result result_from_json(const Json& json) {
    const std::string status = json["status"].text_or("error");
    Result result{
        .check = json["check"].text_or(""),
        .name = json["name"].text_or(""),
        .scope = parse_scope(json["scope"].text_or("node")),
        .skipped = parse_status(status) == Status::skip,
        .summary = json["summary"].text_or(""),
        .duration = duration_from_json(json["duration_ms"]),
        .notes = json["notes"].texts(),
    };
    if (const Json& facts = json["facts"]; !facts.members().empty()) result.facts = facts;
    if (const Json& metrics = json["metrics"]; !metrics.members().empty()) {
        for (const auto& metric : metrics.members()) std::ignore = metric.value.number();
        result.metrics = metrics;
    }
    for (const Json& finding : json["findings"].items()) {
        result.findings.push_back(finding_from_json(finding, status));
    }
    return result;
}

Report report_from_json(const Json& json) {
    if (json.kind() != Json::Kind::object || json["schema"].is_null()) {
        throw BadInput{"JSON, but no report of cluster-check"};
    }
    if (json["schema"] != 1) {
        throw BadInput{fmt::format("schema {}; this version reads only schema 1",
                                   shortened(json["schema"].dump(), 20))};
    }
    if (const std::string kind = json["kind"].text_or("node"); kind != "node") {
        throw BadInput{kind == "fleet"
                           ? "a fleet's summary; the nodes' own reports come from fleet --save FILE"
                           : fmt::format("a {}, not a node's report", shortened(kind, 20))};
    }
    require_members(json, {"host", "status", "results"}, "the report");
    Report report{json["version"].text_or(""), json["host"].text(), json["time"].text_or(""),
                  duration_from_json(json["duration_ms"])};
    report.results.reserve(json["results"].items().size());
    for (const Json& one : json["results"].items()) {
        require_members(one, {"check", "status"}, "a result");
        Result& result = report.results.emplace_back(result_from_json(one));
        if (const Json& repair = one["repair"]; !repair.is_null()) {
            result.repair = {repair["command"].text_or(""), repair["before"].text_or(""),
                             repair["outcome"].text_or(""), repair["cured"] == true};
        }
        if (auto odd = contradiction(one["status"], result.status())) {
            result.findings.push_back(std::move(*odd));
        }
    }
    auto odd = contradiction(json["status"], report.status());
    if (!odd && report.results.empty()) odd = inconsistency(Status::error, "no check was run");
    if (odd && (report.status() < odd->status)) {
        report.results.push_back(
            {.check = "setup.report", .summary = odd->observed, .findings = {*odd}});
    }
    if (!json["preflight"].is_null()) report.outlook = outlook_from_json(json["preflight"]);
    return report;
}

}  // namespace cluster_check
