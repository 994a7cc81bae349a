// What --set says, as the entries that a config file would have made.
#include <algorithm>

#include "runner/config.h"
#include "runner/config_table.h"

namespace cluster_check {
namespace {

/// A value that looks like a TOML list is one, where the parameter takes a list.
Setting override_setting(const Check& check, const std::string& name, std::string_view value) {
    Setting setting{name, {std::string{value}}, false, "--set"};
    const ParamInfo* const param = find_param(check, name);
    const auto inside = trim(value.substr(std::min<std::size_t>(value.size(), 1)));
    const bool listed =
        value.starts_with('[') &&
        (inside.starts_with('"') || inside.starts_with('\'') || !contains(value, "-"));
    if ((name == "repair" || (param != nullptr && param->takes_list)) && listed &&
        value.ends_with(']')) {
        setting.values =
            setting_of(parse_toml(fmt::format("value = {}", value), "list").children.at(0)).values;
        setting.list = true;
    }
    return setting;
}

}  // namespace

std::vector<Entry> parse_overrides(const Strings& assignments, const Catalog& catalog) {
    std::vector<Entry> entries;
    for (const auto& assignment : assignments) {
        at_place("--set " + shortened(assignment, 100), [&] {
            const auto [left, value] = cut(assignment, '=');
            const auto dot = left.rfind('.');
            if (!contains(assignment, "=") || dot == std::string_view::npos || catalog.find(left)) {
                throw BadInput{"expected CHECK.PARAMETER=VALUE, such as limits.files.min=4096"};
            }
            const Check& check = catalog.get(left.substr(0, dot));
            const std::string name = key_name(left.substr(dot + 1));
            if (name == "hosts") throw BadInput{"hosts belongs in a config file"};
            const ParamInfo* const param = find_param(check, name);
            // Settings gather in one entry for each check, until a second target starts the next.
            auto entry = std::find_if(entries.rbegin(), entries.rend(),
                                      [&](const Entry& each) { return each.check == &check; });
            const bool next_target =
                entry != entries.rend() && param != nullptr && param->role == ParamInfo::target &&
                std::any_of(entry->settings.begin(), entry->settings.end(),
                            [&](const Setting& setting) { return setting.name == name; });
            Entry& chosen = entry == entries.rend() || next_target
                                ? entries.emplace_back(Entry{&check, "--set"})
                                : *entry;
            chosen.add(override_setting(check, name, value));
        });
    }
    return entries;
}

}  // namespace cluster_check
