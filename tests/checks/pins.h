// What a check's `baseline` pins, in the form that run_check takes.
#pragma once

#include "checks/catalog.h"

namespace cluster_check {

inline std::vector<Strings> pinned_settings(std::string_view id, const Node& node) {
    std::vector<Strings> entries;
    for (const Check* check : built_in_checks()) {
        if (check->id != id) continue;
        for (const Pin& pin : check->baseline({*check, node, {}, {}})) {
            Strings& entry = entries.emplace_back();
            for (const auto& [name, value] : pin.parameters.members()) {
                entry.push_back(name + "=" + value.to_string());
            }
        }
    }
    return entries;
}

}  // namespace cluster_check
