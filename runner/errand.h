// File work for the supervising process, which must not block on a dead mount itself.
#pragma once

#include <functional>

#include "node/node.h"

namespace cluster_check {

using Errand = std::function<Json()>;

/// Runs them in workers, or here if none can be started. A BadInput comes back as EINVAL, any
/// other exception as EIO, each with its message; one that overran is `Reply::expired`.
std::vector<Reply> run_errands(std::span<const Errand> errands, Duration patience);

/// Writes to a file, whole or not at all; or to stdout if `path` is empty or "-".
/// Returns why that failed, or nothing.
std::string deliver(const std::string& path, std::string_view text, Duration patience);

}  // namespace cluster_check
