#include "core/outlook.h"

namespace cluster_check {

Json to_json(const Outlook& outlook) {
    Json analyses = Json::array();
    for (const auto& [kind, works, why] : outlook.analyses) {
        analyses.push(
            Json::object({{"kind", kind}, {"works", works ? Json{*works} : Json{}}, {"why", why}}));
    }
    return Json::object({
        {"command", outlook.command},
        {"job", outlook.job},
        {"understood", outlook.understood},
        {"assumed", outlook.assumed},
        {"not_understood", outlook.not_understood},
        {"machine", outlook.machine},
        {"ask_elsewhere", outlook.ask_elsewhere},
        {"budgets", outlook.budgets},
        {"not_tried", outlook.not_tried},
        {"analyses", analyses},
    });
}

Outlook outlook_from_json(const Json& json) {
    Outlook outlook{
        .command = json["command"].texts(),
        .understood = json["understood"].texts(),
        .assumed = json["assumed"].texts(),
        .not_understood = json["not_understood"].texts(),
        .machine = json["machine"].text_or(""),
        .ask_elsewhere = json["ask_elsewhere"].text_or(""),
        .budgets = json["budgets"].texts(),
        .not_tried = json["not_tried"].texts(),
        .job = json["job"],
    };
    for (const Json& one : json["analyses"].items()) {
        const auto works =
            one["works"].is_null() ? std::nullopt : std::optional{one["works"].flag()};
        outlook.analyses.push_back({one["kind"].text(), works, one["why"].text_or("")});
    }
    return outlook;
}

}  // namespace cluster_check
