// What a run needs from the disk before it can start: config, plugins and earlier state. Any of
// them may be on a dead mount, so a worker fetches them.
#pragma once

#include "runner/snapshot.h"

namespace cluster_check {

/// Whatever is empty takes its usual place.
struct SiteRequest {
    std::string config;
    std::string plugin_dir;
    std::string state_dir;
    std::string sysroot;
    std::string replay;
    std::string host;
    bool personal = true;  ///< Whether $CLUSTER_CHECK_CONFIG and the user's own config count.
    std::optional<std::vector<ConfigFile>> shipped;  ///< By a fleet, in place of any other config.

    /// Whether it is this machine that is judged. If not, nothing of it is used unless it is named.
    [[nodiscard]] bool live() const { return sysroot.empty() && replay.empty(); }
};

struct Site {
    std::string host;       ///< For the report.
    std::string full_host;  ///< For `hosts` in the config.
    std::vector<ConfigFile> configs;
    std::optional<Strings> plugins;
    sys::StateFolder state;
    std::vector<sys::Stuck> stuck;
    std::optional<Snapshot> snapshot;
    std::vector<Result> troubles;  ///< An `error` for each usual place that could not be read.
};

/// Waits at most `patience`. Throws BadInput if something that was named cannot be had.
Site survey_site(const SiteRequest& request, Duration patience);

}  // namespace cluster_check
