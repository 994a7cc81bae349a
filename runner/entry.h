// One `[[check]]` of a config, or what `--set` says about one check.
#pragma once

#include "checks/check.h"

namespace cluster_check {

/// The keys that every check takes. Whatever is empty was not said.
struct Handling {
    std::optional<bool> enabled;
    std::optional<Duration> timeout;
    std::optional<Status> severity;  ///< The worst that a failure counts as.
    std::optional<Action> action;
    std::optional<Strings> repair;

    /// Takes over what `later` says.
    void override_with(const Handling& later);
};

struct Entry {
    const Check* check;
    std::string origin;
    std::string name;
    Handling handling;
    std::vector<Setting> settings;  ///< The check's own parameters.
    std::vector<Setting> as_given;  ///< Those and the common keys, for a snapshot.

    /// Takes a parameter or a common key. Throws BadInput on an unknown name or a bad value.
    void add(Setting setting);
    /// What the entry says to look at, such as a mount's path; empty if it names no target.
    [[nodiscard]] std::string target() const;
};

const ParamInfo* find_param(const Check& check, std::string_view name);

/// Like parse_duration, for a wait, which cannot be zero.
Duration parse_wait(std::string_view text);

}  // namespace cluster_check
