#include "node/paths.h"

#include <algorithm>

#include "node/files.h"
#include "node/mounts.h"

namespace cluster_check {
namespace {

bool needs_no_server(const Mount* mount) {
    constexpr std::string_view types[] = {
        "btrfs", "cgroup", "cgroup2", "devpts", "devtmpfs", "ext2",  "ext3", "ext4", "overlay",
        "proc",  "ramfs",  "rootfs",  "sysfs",  "squashfs", "tmpfs", "vfat", "xfs",  "zfs",
    };
    return mount != nullptr && std::count(std::begin(types), std::end(types), mount->type) != 0;
}

}  // namespace

bool is_plainly_local(const Node& node, const std::string& path) try {
    const MountTable& mounts = read_mounts(node);
    if (!path.starts_with('/') || !needs_no_server(mounts.at("/"))) return false;
    std::string step;
    for (const auto name : split(path, '/')) {
        if (name.empty() || name == ".") continue;
        if (name == "..") return false;
        step.append("/").append(name);
        if (const Mount* const mount = mounts.at(step)) {
            if (!needs_no_server(mount)) return false;
        } else if (const int error = node.readlink(step).error; error != EINVAL) {
            return is_absent(error);
        }
    }
    return true;
} catch (const Unreadable&) {
    return false;
}

std::vector<Reply> probe_paths(const Node& node, Probe probe, std::span<const Strings> calls) {
    const auto local = [&](const Strings& args) { return is_plainly_local(node, args.at(0)); };
    // If a captured tree is slow to read, that says nothing about the path on its machine.
    if (node.captured() || std::all_of(calls.begin(), calls.end(), local)) {
        probe.runs = Probe::Runs::here;
    }
    return node.probe_each(probe, calls, {});
}

}  // namespace cluster_check
