// The one safe way to hide libudev: from a single program.
#pragma once

#include "core/result.h"

namespace cluster_check::udev_wrapper {

/// Makes ~/.local/bin/NAME-no-udev, which starts `program` with an empty libudev on its path.
Remedy wrap(const std::string& program);

}  // namespace cluster_check::udev_wrapper
