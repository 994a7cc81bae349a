// What the NVIDIA driver's numbered errors mean for the node.
#pragma once

#include "core/result.h"

namespace cluster_check::kernel_log {

/// `fail` if the GPU needs a reset or repair, and `pass` if only an application was hit. One that
/// we do not know is a `warn`.
Status gravity_of_xid(std::uint64_t xid);

/// A few words; empty for most.
std::string_view meaning_of_xid(std::uint64_t xid);

}  // namespace cluster_check::kernel_log
