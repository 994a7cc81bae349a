// The hosts that one entry is for. A line becomes several entries when a variable in it has one
// value under one mask and another elsewhere.
#pragma once

#include "nhc/match.h"

namespace cluster_check::nhc {

class Hosts {
public:
    Hosts() = default;
    /// A mask that only NHC can judge counts as every host.
    explicit Hosts(const Mask& mask);

    /// Whether all of them match a HostPattern, or none does; nothing if neither is certain.
    [[nodiscard]] std::optional<bool> match(const std::string& pattern) const;
    /// Those that match. Throws NeedsNhc if a config cannot say which they are.
    [[nodiscard]] Hosts within(const std::string& pattern) const;
    [[nodiscard]] Hosts without(const std::string& pattern) const;

    /// For an entry's `hosts`; empty for every host.
    [[nodiscard]] Strings patterns() const;
    /// How many names `match` has to try.
    [[nodiscard]] std::size_t effort() const { return names().size() + 1; }

private:
    /// Every one of them; none for a glob, a regex or a very large set.
    [[nodiscard]] const Strings& names() const;

    std::string include_;  ///< Empty for every host.
    Strings exclude_;
    mutable std::optional<Strings> names_;  ///< Few lines ever need them.
};

}  // namespace cluster_check::nhc
