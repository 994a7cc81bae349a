#include "core/result_json.h"

#include <cmath>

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

Json finding_to_json(const Finding& finding) {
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

Remedy remedy_from_json(const Json& json) {
    Remedy remedy{parse_who(json["who"].text_or("admin")), json["text"].text_or(""),
                  json["command"].text_or("")};
    remedy.verified = json["verified"] == true;
    return remedy;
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

}  // namespace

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
    for (const Finding& finding : result.findings) findings.push(finding_to_json(finding));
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
        .notes = json["notes"].texts(),
    };
    if (const Json& took = json["duration_ms"]; !took.is_null()) {
        result.duration = Duration{std::llround(std::clamp(took.number(), 0.0, 1e12) * 1000)};
    }
    for (const auto& [name, value] : json["facts"].members()) result.facts.add(name, value);
    for (const auto& [name, value] : json["metrics"].members()) {
        result.metrics.add(name, value.is_number() ? value : Json{value.number()});
    }
    for (const Json& finding : json["findings"].items()) {
        result.findings.push_back(finding_from_json(finding, status));
    }
    return result;
}

}  // namespace cluster_check
