#include "runner/catalog.h"

#include "runner/plugin.h"

namespace cluster_check {

Catalog::Catalog(std::span<const Check* const> built_in, const std::optional<Strings>& plugins)
    : checks_{built_in.begin(), built_in.end()}, knows_plugins_{plugins.has_value()} {
    for (const auto& path : plugins.value_or(Strings{})) {
        Check& plugin = plugins_.emplace_back(plugin_template);
        plugin.id = strings_.emplace_back(fmt::format("plugin.{}", base_name(path)));
        plugin.program = strings_.emplace_back(path);
        plugin.summary = strings_.emplace_back("The plugin " + path);
        checks_.push_back(&plugin);
    }
    std::sort(checks_.begin(), checks_.end(), [](auto* a, auto* b) { return a->id < b->id; });
}

const Check* Catalog::find(std::string_view id) const {
    // As typed first: two plugins may differ only in case.
    for (const auto& wanted : {std::string{trim(id)}, lowercase(trim(id))}) {
        for (const Check* check : checks_) {
            if (check->id == wanted) return check;
        }
    }
    return nullptr;
}

const Check& Catalog::get(std::string_view id) const {
    if (const Check* check = find(id)) return *check;
    Strings known;
    for (const Check* check : checks_) known.emplace_back(check->id);
    throw unknown_name("check", id, known);
}

std::vector<const Check*> Catalog::select(std::string_view name) const {
    if (const Check* check = find(name)) return {check};
    std::vector<const Check*> chosen;
    Strings known;
    for (const Check* check : checks_) {
        if (names_check(name, check->id)) chosen.push_back(check);
        if (known.empty() || area_of(known.back()) != area_of(check->id)) {
            known.emplace_back(area_of(check->id));
        }
        known.emplace_back(check->id);
    }
    const bool any_plugins = name == "plugin" || contains(name, "*") || !knows_plugins_;
    if (chosen.empty() && !(is_plugin_name(name) && any_plugins))
        throw unknown_name("check", name, known);
    return chosen;
}

bool names_check(std::string_view name, std::string_view id) {
    name = trim(name);
    // Every name is tried on every check, and most differ from the first letter on.
    if (!name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
        !id.starts_with(static_cast<char>(name[0] | 0x20))) {
        return false;
    }
    const std::string wanted = lowercase(name);
    return wanted == area_of(id) || glob_matches(wanted, lowercase(id));
}

bool is_plugin_name(std::string_view name) { return lowercase(area_of(trim(name))) == "plugin"; }

}  // namespace cluster_check
