// One message from a port to itself, through libibverbs, as an MPI library would send it.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// How far the attempt got.
enum class VerbsStep { library, find, open, allocate, send, registered, done };

/// Its arguments are the device and the port. It replies with `step`, a VerbsStep. For a step that
/// failed, `what` says how, and `errno` is given. Ports that cannot connect a queue pair without a
/// connection manager, as iWARP's and EFA's, end at `registered`.
extern const Probe verbs_loopback;

}  // namespace cluster_check
