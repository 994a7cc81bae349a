#include "runner/entry.h"

namespace cluster_check {
namespace {

Status parse_severity(std::string_view text) {
    constexpr std::string_view names[] = {"warn", "fail"};
    return choose("severity", text, names) == 0 ? Status::warn : Status::fail;
}

/// Whether `setting` was one of the common keys.
bool take_common(Entry& entry, const Setting& setting) {
    Handling& handling = entry.handling;
    if (setting.name == "name") {
        entry.name = Text::parse(single_value(setting));
    } else if (setting.name == "enabled") {
        handling.enabled = parse_flag(single_value(setting));
    } else if (setting.name == "timeout") {
        handling.timeout = parse_wait(single_value(setting));
    } else if (setting.name == "severity") {
        handling.severity = parse_severity(single_value(setting));
    } else if (setting.name == "action") {
        handling.action = parse_action(single_value(setting));
    } else if (setting.name == "repair") {
        handling.repair = Argv::parse_all(setting);
    } else {
        return false;
    }
    return true;
}

}  // namespace

void Handling::override_with(const Handling& later) {
    if (later.enabled) enabled = later.enabled;
    if (later.timeout) timeout = later.timeout;
    if (later.severity) severity = later.severity;
    if (later.action) action = later.action;
    if (later.repair) repair = later.repair;
}

void Entry::add(Setting setting) {
    as_given.push_back(setting);
    const std::string label = fmt::format("{}.{}", check->id, setting.name);
    if (at_place(label, [&] { return take_common(*this, setting); })) return;
    const ParamInfo* const param = find_param(*check, setting.name);
    if (param == nullptr) {
        Strings known;
        for (const ParamInfo& each : check->params) known.emplace_back(each.name);
        known.insert(known.end(),
                     {"name", "hosts", "enabled", "timeout", "severity", "action", "repair"});
        throw unknown_name(fmt::format("{} parameter", check->id), setting.name, known);
    }
    at_place(label, [&] {
        param->validate(setting);
        // With nothing to look at, the entry could never fail.
        if (param->role == ParamInfo::target && setting.values.empty())
            throw BadInput{"the list is empty"};
    });
    settings.push_back(std::move(setting));
}

std::string Entry::target() const {
    for (const Setting& setting : settings) {
        if (find_param(*check, setting.name)->role == ParamInfo::target)
            return join(setting.values, " ");
    }
    return "";
}

const ParamInfo* find_param(const Check& check, std::string_view name) {
    for (const ParamInfo& param : check.params) {
        if (param.name == name) return &param;
    }
    return nullptr;
}

Duration parse_wait(std::string_view text) {
    const Duration wait = parse_duration(text);
    if (wait == Duration{}) throw BadInput{"must be longer than 0"};
    return wait;
}

}  // namespace cluster_check
