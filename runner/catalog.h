// Every check that this run knows: the built-in ones, and the site's plugins.
#pragma once

#include <deque>

#include "checks/check.h"

namespace cluster_check {

class Catalog {
public:
    /// `plugins` are the paths of executables. Nothing means that plugins are not in use, as with
    /// a captured tree, so that naming one is no mistake.
    explicit Catalog(std::span<const Check* const> built_in,
                     const std::optional<Strings>& plugins = Strings{});
    Catalog(const Catalog&) = delete;
    Catalog& operator=(const Catalog&) = delete;

    /// Sorted by id.
    [[nodiscard]] const std::vector<const Check*>& all() const { return checks_; }
    [[nodiscard]] bool knows_plugins() const { return knows_plugins_; }

    [[nodiscard]] const Check* find(std::string_view id) const;
    /// Throws BadInput with the nearest id.
    [[nodiscard]] const Check& get(std::string_view id) const;
    /// The checks that an id, an area or a glob names. Throws BadInput if there are none, except
    /// for a glob of plugins, of which a node may well have none.
    [[nodiscard]] std::vector<const Check*> select(std::string_view name) const;

private:
    std::deque<std::string> strings_;
    std::deque<Check> plugins_;
    std::vector<const Check*> checks_;
    bool knows_plugins_;
};

/// Whether `name`, as an id, an area or a glob, covers the check `id`.
bool names_check(std::string_view name, std::string_view id);

bool is_plugin_name(std::string_view name);

}  // namespace cluster_check
