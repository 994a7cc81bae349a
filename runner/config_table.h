// Reading one table of a config by a list of its keys, so that every error names its line.
#pragma once

#include <functional>

#include "checks/settings.h"
#include "runner/toml.h"

namespace cluster_check {

/// A key that a table may have, and what to do with its value.
struct Key {
    std::string_view name;
    std::function<void(const Setting&)> take;  ///< Throws BadInput.
};

/// A key in any letter case, and with dashes for underscores.
std::string key_name(std::string_view typed);

/// A scalar, or a list of scalars. Throws BadInput.
Setting setting_of(const Toml& value);

/// Hands each member to its key, or to `other`. Throws BadInput if there is neither.
void read_table(const Toml& table, std::initializer_list<Key> keys,
                const std::function<void(const Setting&)>& other = {});

/// The tables of `[[NAME]]`; a lone `[NAME]` counts as one.
std::span<const Toml> tables_of(const Toml& value);

/// The tables of `[NAME.X]`.
std::span<const Toml> named_tables_of(const Toml& value);

}  // namespace cluster_check
