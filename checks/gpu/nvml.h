// Asking NVIDIA's management library about every GPU.
#pragma once

#include "node/node.h"

namespace cluster_check::gpu_health {

/// Takes the library's name. Replies with one of:
///
///     {"unloadable": WHY, "absent": FLAG}
///     {"error": CODE, "why": WORDS}
///     {"driver": VERSION, "gpus": [GPU...], "unlisted": [ADDRESS...]}
///
/// A GPU lacks the members that it does not support. It has "error" and "why" if it is out of
/// reach, and "trouble" if some query failed. "unlisted" are those that the kernel's driver has,
/// and the caller may use, but of which NVML gave no address.
extern const Probe nvml_probe;

}  // namespace cluster_check::gpu_health
