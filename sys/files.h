// Whole files and folders. Each function returns an errno, with 0 for success. Any of them can
// block for ever on a dead mount, so the supervising process leaves them to a worker.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <functional>

#include "core/text.h"

namespace cluster_check::sys {

/// EFBIG past `most` bytes. Does not wait for a pipe's writer or a device.
int read_file(const std::string& path, std::string& text, std::uint64_t most);

/// The names in a folder, in no order, without "." and "..".
int list_folder(const std::string& path, Strings& names);

int read_link(const std::string& path, std::string& target);

inline constexpr int most_links = 40;  ///< In one path, as in the kernel.
/// From `write_whole`: the path leads through a link that another user could have planted.
inline constexpr int foreign_link = EKEYREJECTED;

/// Replaces the file in one step or leaves it as it was; it keeps its mode, and a link to it
/// stays a link. A device or pipe is simply written to.
int write_whole(const std::string& path, std::string_view text, mode_t mode);

/// Like readlink: EINVAL for what is there but is no link.
using LinkReader = std::function<int(const std::string& path, std::string& target)>;

/// Follows every link in an absolute `path` through `reader`, which sees each step on the way.
/// ".." and absolute links never lead above the reader's "/".
int resolve_path(std::string_view path, const LinkReader& reader, std::string& resolved);

/// `path` with the working folder before it, if it is relative. Does not touch the disk.
std::string absolute_path(const std::string& path);

}  // namespace cluster_check::sys
