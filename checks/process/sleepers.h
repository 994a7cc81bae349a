// Finding the threads that are in uninterruptible sleep.
#pragma once

#include "node/node.h"

namespace cluster_check::process_stuck {

/// Takes how many microseconds to watch for, and "threads" to look at every thread whatever the
/// load. Replies with an array of {pid, name, wchan, sleep, watched}. Equal values of `sleep`
/// mean the same thread in the same sleep; `watched` says that it lasted through the watch.
extern const Probe sleepers_probe;

}  // namespace cluster_check::process_stuck
