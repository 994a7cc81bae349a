#include "checks/probe_settings.h"

namespace cluster_check {

Strings written(const Settings& settings, const ParamInfo& param) {
    const Setting* const setting = settings.lookup(param.name);
    return setting == nullptr ? Strings{} : setting->values;
}

Strings to_arguments(const Settings& settings, std::span<const ParamInfo> params) {
    Strings arguments;
    for (const ParamInfo& param : params) {
        for (const auto& value : written(settings, param)) {
            arguments.push_back(std::string{param.name} + "=" + value);
        }
    }
    return arguments;
}

Settings from_arguments(std::span<const std::string> arguments) {
    Settings settings;
    for (const auto& argument : arguments) {
        const auto [name, value] = cut(argument, '=');
        const Setting* const earlier = settings.lookup(name);
        Setting setting = earlier == nullptr ? Setting{std::string{name}} : *earlier;
        setting.values.emplace_back(value);
        settings.set(std::move(setting));
    }
    return settings;
}

}  // namespace cluster_check
