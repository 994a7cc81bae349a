#include "node/cgroups.h"

#include "core/lists.h"
#include "node/files.h"
#include "node/mounts.h"

namespace cluster_check {

Strings cgroup_folders(const Node& node, std::string_view controller) {
    // Lines are "ID:CONTROLLERS:PATH". A controller that no v1 line names belongs to v2's.
    const std::string membership = find_text(node, "/proc/self/cgroup").value_or("");
    std::string_view group;
    bool v1 = false;
    for (const auto line : lines(membership)) {
        const auto [controllers, path] = cut(cut(line, ':').second, ':');
        const auto names = split(controllers, ',');
        const bool named = is_among(controller, names);
        if (named || (controllers.empty() && !v1)) group = path;
        v1 = v1 || named;
    }
    if (group.empty()) return {};

    for (const Mount& mount : read_mounts(node).mounts) {
        if (v1 ? mount.type != "cgroup" || !mount.has_option(controller)
               : mount.type != "cgroup2") {
            continue;
        }
        // In a container, only a part of the hierarchy may be mounted.
        const std::string_view root = mount.root == "/" ? std::string_view{} : mount.root;
        if (!group.starts_with(root) || group.starts_with("/..")) continue;
        std::string_view below = group.substr(root.size());
        if (!below.empty() && !below.starts_with('/')) continue;
        Strings folders;
        for (; below.size() > 1; below = dir_name(below)) {
            folders.push_back(mount.path + std::string{below});
        }
        folders.push_back(mount.path);
        return folders;
    }
    return {};
}

}  // namespace cluster_check
