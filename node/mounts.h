// The mount table, read once. Reading it never touches a mounted file system.
#pragma once

#include "node/node.h"

namespace cluster_check {

struct Mount {
    std::string id;  ///< Changes when something is mounted anew; empty in old captures.
    std::string path;
    std::string type;
    std::string source;
    std::string root;  ///< Which part of the file system is mounted.
    Strings options;   ///< Of the mount and of its file system together.

    [[nodiscard]] bool has_option(std::string_view option) const;
    /// Whether it depends on other machines: NFS, Lustre, GPFS and the like.
    [[nodiscard]] bool is_network() const;
};

struct MountTable {
    std::string source;         ///< The file that it came from.
    std::vector<Mount> mounts;  ///< Of several on one path, only the one on top.

    [[nodiscard]] const Mount* at(std::string_view path) const;
    /// The mount that an absolute path without links lies on.
    [[nodiscard]] const Mount* holding(std::string_view path) const;
};

const MountTable& read_mounts(const Node& node);

/// For a probe that has just made the automounter change it.
MountTable read_mounts_afresh(const Node& node);

}  // namespace cluster_check
