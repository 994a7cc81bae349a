#include "cli/manual.h"

#include "reports/layout.h"

namespace cluster_check {
namespace {

constexpr std::size_t manual_width = 80;

std::string manual_section(std::string_view title, std::string_view body) {
    const std::string text = unwrapped(body);
    std::string out = fmt::format("\n{}\n", title);
    for (const auto line : lines(text)) {
        out += line.starts_with(' ') ? fmt::format("    {}\n", printable(line))
                                     : hanging("    ", 4, line, manual_width);
    }
    return out;
}

std::string_view scope_in_words(Scope scope) {
    return scope == Scope::node
               ? "It judges the node."
               : "It judges the calling process, so run it as the job's user, where the job runs.";
}

std::string_view cost_in_words(Cost cost) {
    if (cost == Cost::prolog) return "It is part of every built-in profile.";
    if (cost == Cost::passive) return "It is part of the default profile.";
    return "It is active: it runs when named or configured, or under --profile full.";
}

}  // namespace

std::string_view profile_of(const Check& check) {
    return check.cost == Cost::prolog ? "prolog" : check.cost == Cost::passive ? "default" : "full";
}

std::string unwrapped(std::string_view body) {
    std::string out;
    bool in_paragraph = false;
    for (const auto line : lines(trim(body))) {
        const bool prose = !line.empty() && !line.starts_with(' ');
        if (!out.empty()) out += prose && in_paragraph ? ' ' : '\n';
        out += line;
        in_paragraph = prose;
    }
    return out;
}

std::string kind_of(const ParamInfo& param) {
    const bool listed = param.takes_list && param.kind != Argv::name;
    return fmt::format("{}{}{}{}{}", param.kind, listed ? ", or a list" : "",
                       param.fallback.empty() ? "" : "; default ", param.fallback,
                       param.role == ParamInfo::target ? "; a target" : "");
}

std::string when_it_runs(const Check& check) {
    return fmt::format("{} {}", scope_in_words(check.scope), cost_in_words(check.cost));
}

std::string manual_text(const Check& check) {
    std::string out = printable(fmt::format("{}: {}", check.id, check.summary)) + "\n\n";
    out += hanging("    ", 4, when_it_runs(check), manual_width);
    out += manual_section("SYMPTOMS", check.manual.symptoms);
    out += manual_section("CAUSE", check.manual.cause);
    out += manual_section("WHAT IS READ", check.manual.reads);
    out += "\nPARAMETERS\n";
    for (const ParamInfo& param : check.params) {
        out += fmt::format("    {} ({})\n", param.name, kind_of(param));
        out += hanging("        ", 8, param.help, manual_width);
    }
    out +=
        hanging("    ", 4,
                fmt::format("{} name, hosts, enabled, timeout, severity, action and repair, as for "
                            "every check. Set them under [[check]] in the config, or with --set "
                            "{}.NAME=VALUE.",
                            check.params.empty() ? "Only" : "Also", check.id),
                manual_width);
    out += "\nFINDINGS\n";
    std::size_t width = 0;
    for (const Code& code : check.codes) width = std::max(width, code.name.size());
    for (const Code& code : check.codes) {
        out += hanging(fmt::format("    {:<{}}  ", code.name, width), width + 6, code.title,
                       manual_width);
    }
    return out + manual_section("CURES", check.manual.cures);
}

Json manual_json(const Check& check) {
    Json params = Json::array();
    for (const ParamInfo& param : check.params) {
        params.push(
            Json::object({{"name", param.name},
                          {"kind", param.kind},
                          {"list", param.takes_list},
                          {"target", param.role == ParamInfo::target},
                          {"default", param.fallback.empty() ? Json{} : Json{param.fallback}},
                          {"help", param.help}}));
    }
    Json codes = Json::array();
    for (const Code& code : check.codes)
        codes.push(Json::object({{"code", code.name}, {"title", code.title}}));
    return Json::object({{"id", check.id},
                         {"summary", check.summary},
                         {"scope", name_of(check.scope)},
                         {"profile", profile_of(check)},
                         {"symptoms", unwrapped(check.manual.symptoms)},
                         {"cause", unwrapped(check.manual.cause)},
                         {"reads", unwrapped(check.manual.reads)},
                         {"cures", unwrapped(check.manual.cures)},
                         {"parameters", params},
                         {"findings", codes}});
}

}  // namespace cluster_check
