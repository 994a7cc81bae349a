// One question to the subnet manager, through libibumad.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// Its arguments are the device, the port, the manager's LID, the service level and the index of
/// the partition key. It replies with the status of the answer, or with null if none came. It fails
/// with ELIBACC without the library, and with the errno of opening the port's management device.
extern const Probe manager_query;

/// For how long it waits.
inline constexpr Duration manager_patience = 1500ms;

}  // namespace cluster_check
