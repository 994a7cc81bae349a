#include "checks/settings.h"

#include <fmt/core.h>

#include "core/escape.h"

namespace cluster_check {

std::string Text::parse(std::string_view text) {
    if (trim(text).empty()) throw BadInput{"must not be empty"};
    return std::string{text};
}

std::string Path::parse(std::string_view text) {
    if (!text.starts_with('/')) throw BadInput{fmt::format("'{}' is not an absolute path", text)};
    std::string path;
    for (const auto name : split(text, '/')) {
        if (!name.empty() && name != ".") path.append("/").append(name);
    }
    return path.empty() ? "/" : path;
}

Strings Argv::parse_all(const Setting& setting) {
    Strings argv = setting.list ? setting.values : shell_split(setting.values.at(0));
    if (argv.empty() || argv[0].empty()) throw BadInput{"the command is empty"};
    return argv;
}

const std::string& single_value(const Setting& setting) {
    if (setting.list) throw BadInput{"takes one value, not a list"};
    return setting.values.at(0);
}

void Settings::set(Setting setting) {
    std::erase_if(given_, [&](const Setting& old) { return old.name == setting.name; });
    given_.push_back(std::move(setting));
}

const Setting* Settings::lookup(std::string_view name) const {
    for (const Setting& setting : given_) {
        if (setting.name == name) return &setting;
    }
    return nullptr;
}

std::string Settings::cite(const ParamInfo& param) const {
    const Setting* const setting = lookup(param.name);
    if (setting == nullptr || setting->origin.empty()) return "";
    return fmt::format("  ({})", base_name(setting->origin));
}

void Settings::require_for(std::initializer_list<ParamInfo> params, const ParamInfo& needed) const {
    for (const ParamInfo& param : params) {
        if (given(param) && !given(needed)) {
            throw BadInput{fmt::format("'{}' means nothing without '{}'", param.name, needed.name)};
        }
    }
}

Setting Settings::setting_for(const ParamInfo& param) const {
    if (const Setting* const setting = lookup(param.name)) return *setting;
    return {std::string{param.name}, {std::string{param.fallback}}};
}

}  // namespace cluster_check
