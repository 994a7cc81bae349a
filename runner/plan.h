// From the catalogue, the config and the command line to the list of what will run.
#pragma once

#include "runner/config.h"

namespace cluster_check {

/// One run of one check.
struct Instance {
    const Check* check;
    std::string name;
    Settings settings;
    Handling handling;  ///< In a plan, it always has a timeout.
    std::string origin;
};

struct Selection {
    Strings checks;       ///< Ids, areas and globs. If there are any, the profile does not count.
    std::string profile;  ///< Empty for "default".
    Strings with;         ///< To run as well.
    Strings skip;
    std::optional<Scope> scope;  ///< Checks of the other scope are left out.
    Strings overrides;           ///< Each "ID.PARAM=VALUE".
    std::optional<Duration> timeout;
    /// Instead of "default": the checks that matter for this job. With "full", the active ones too.
    std::optional<Job> preflight;
    Strings recorded;  ///< Instead of "default": the checks of a snapshot.
};

inline constexpr Duration usual_timeout = 5s;

/// Sorted by id. Throws BadInput on any unknown name or bad value, selected or not. Given
/// `flaws`, an instance whose parameters make no sense together is left out and noted there.
std::vector<Instance> make_plan(const Catalog& catalog, const Config& config,
                                const Selection& selection, std::vector<Flaw>* flaws = nullptr);

}  // namespace cluster_check
