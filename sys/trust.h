// Root takes no config, plugin, program or library from a place that a user controls.
// docs/security.md has the whole model.
#pragma once

#include <string>

namespace cluster_check::sys {

/// Who, beside root, may own a file and the folders above it.
enum class Owners {
    root,
    system,  ///< Also accounts such as "slurm", which own software, and the group root.
};

/// Why this process must not rely on `path`; empty if it may. Only root ever gets a reason.
std::string why_untrusted(const std::string& path, Owners owners);

/// The first file that a search for `name` through a list such as PATH finds with `access_mode`;
/// empty if there is none. A name with a slash is not searched for.
std::string search_folders(const std::string& name, std::string_view folders, int access_mode);

}  // namespace cluster_check::sys
