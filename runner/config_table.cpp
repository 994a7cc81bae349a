#include "runner/config_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/lists.h"

namespace cluster_check {
namespace {

bool all_tables(const Toml& value) {
    return std::all_of(value.children.begin(), value.children.end(),
                       [](const Toml& child) { return child.kind == Toml::Kind::table; });
}

}  // namespace

std::string key_name(std::string_view typed) {
    std::string name = lowercase(trim(typed));
    std::replace(name.begin(), name.end(), '-', '_');
    return name;
}

Setting setting_of(const Toml& value) {
    Setting setting{key_name(value.key), {}, value.kind != Toml::Kind::scalar, value.place};
    if (!setting.list) setting.values.push_back(value.text);
    for (const Toml& item : value.children) {
        if (item.kind != Toml::Kind::scalar) throw BadInput{value.key + ": expected plain values"};
        // A table such as { bios = "2.19" } is the list of its NAME=VALUE.
        setting.values.push_back(item.key.empty() ? item.text : item.key + "=" + item.text);
    }
    return setting;
}

void read_table(const Toml& table, std::initializer_list<Key> keys,
                const std::function<void(const Setting&)>& other) {
    if (table.kind != Toml::Kind::table) {
        throw BadInput{fmt::format("{}: write this as the table [{}]", table.place, table.key)};
    }
    Strings seen;
    for (const Toml& member : table.children) {
        at_place(member.place, [&] {
            const Setting setting = setting_of(member);
            if (is_among(setting.name, seen)) {
                throw BadInput{fmt::format("'{}' is given twice", setting.name)};
            }
            seen.push_back(setting.name);
            Strings known;
            for (const Key& key : keys) {
                if (key.name == setting.name) return at_place(key.name, [&] { key.take(setting); });
                known.emplace_back(key.name);
            }
            if (!other) throw unknown_name("key", member.key, known);
            other(setting);
        });
    }
}

std::span<const Toml> tables_of(const Toml& value) {
    if (value.kind == Toml::Kind::table) return {&value, 1};
    if (value.kind == Toml::Kind::array && all_tables(value)) return value.children;
    throw BadInput{fmt::format("{}: write each entry under [[{}]]", value.place, value.key)};
}

std::span<const Toml> named_tables_of(const Toml& value) {
    if (value.kind == Toml::Kind::table && all_tables(value)) return value.children;
    throw BadInput{fmt::format("{}: write this as [{}.NAME]", value.place, value.key)};
}

}  // namespace cluster_check
