// The private folder in which one run leaves a few small records for the next.
#pragma once

#include "core/json.h"

namespace cluster_check::sys {

/// Each record is one file, replaced whole, so runs at the same time cannot tear it. A record
/// from before the last boot reads as absent. Nothing is created until something is written.
class StateFolder {
public:
    static constexpr int format_version = 1;

    /// Not usable.
    StateFolder() = default;
    explicit StateFolder(std::string path) : path_{std::move(path)} {}

    /// /run/cluster-check for root; else a folder of the user's own that is not on a shared home.
    static std::string default_path();

    /// 0, or ENOENT if there is no record, EBADMSG if it is damaged, or why the folder is unusable.
    int read(std::string_view name, Json& value) const;
    /// 0, or an errno.
    [[nodiscard]] int write(std::string_view name, Json value) const;
    void remove(std::string_view name) const;
    [[nodiscard]] Strings names() const;

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    [[nodiscard]] int check_private() const;
    [[nodiscard]] std::string file(std::string_view name) const;

    std::string path_;
};

/// A record's name for any key: `prefix`, a dash and a hash.
std::string record_name(std::string_view prefix, std::string_view key);

}  // namespace cluster_check::sys
