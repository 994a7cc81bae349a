// The places where glibc's loader looks for a library. This can block: call it in a probe.
#pragma once

#include <map>

#include "node/elf.h"

namespace cluster_check {

class LibrarySearch {
public:
    struct Found {
        std::string path;
        Binary binary;  ///< It may be no library at all: the loader stops at such a file.
    };

    /// For programs of `architecture` that name the loader `interpreter`. Each file that is found
    /// is asked about `symbol`.
    LibrarySearch(Architecture architecture, const std::string& interpreter,
                  std::string symbol = {});

    /// The folders of a list such as a RUNPATH, for a file in the folder `origin`.
    [[nodiscard]] Strings folders(std::string_view list, std::string_view origin) const;
    /// With $ORIGIN, $LIB and $PLATFORM filled in.
    [[nodiscard]] std::string expand(std::string_view path, std::string_view origin) const;

    /// Nothing if the loader would pass over this file and look further.
    [[nodiscard]] std::optional<Found> at(const std::string& path) const;
    std::optional<Found> in_folders(const Strings& folders, const std::string& name);
    /// In /etc/ld.so.cache, and then in the default folders.
    std::optional<Found> in_system(const std::string& name, bool default_folders = true);

private:
    /// The subfolders for this CPU that exist, and then `folder` itself.
    const Strings& variants_of(const std::string& folder);
    Strings cached_paths(std::string_view name);

    Architecture architecture_;
    std::string symbol_;
    std::string lib_;  ///< What $LIB means.
    Strings defaults_;
    Strings subfolders_;
    std::map<std::string, Strings> variants_;
    std::optional<std::string> cache_;
};

/// The paths that the bytes of an ld.so.cache give for `name`, of any architecture.
Strings paths_in_loader_cache(std::string_view cache, std::string_view name);

/// `path` with every link followed; as it is, if that fails.
std::string resolved_or_same(const std::string& path);

}  // namespace cluster_check
