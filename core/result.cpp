#include "core/result.h"

#include "core/input.h"

namespace cluster_check {
namespace {

constexpr std::string_view status_names[] = {"skip", "pass", "warn", "error", "fail"};
constexpr std::string_view scope_names[] = {"node", "process"};
constexpr std::string_view action_names[] = {"none", "drain", "hold"};
constexpr std::string_view who_names[] = {"user", "admin"};

}  // namespace

std::string_view name_of(Status status) { return status_names[static_cast<int>(status)]; }
std::string_view name_of(Scope scope) { return scope_names[static_cast<int>(scope)]; }
std::string_view name_of(Action action) { return action_names[static_cast<int>(action)]; }
std::string_view name_of(Who who) { return who_names[static_cast<int>(who)]; }

Status parse_status(std::string_view name) {
    return static_cast<Status>(choose("status", name, status_names));
}

Scope parse_scope(std::string_view name) {
    return static_cast<Scope>(choose("scope", name, scope_names));
}

Action parse_action(std::string_view name) {
    return static_cast<Action>(choose("action", name, action_names));
}

Who parse_who(std::string_view name) { return static_cast<Who>(choose("role", name, who_names)); }

Status Result::status() const {
    Status worst = skipped ? Status::skip : Status::pass;
    for (const Finding& finding : findings) {
        if (finding.waived.empty()) worst = std::max(worst, finding.status);
    }
    return worst;
}

Status Report::status() const {
    Status worst = Status::skip;
    for (const Result& result : results) worst = std::max(worst, result.status());
    return worst;
}

std::string_view area_of(std::string_view check) { return cut(check, '.').first; }

}  // namespace cluster_check
