// What the ranks of mpi.pairs do.
#pragma once

#include "core/json.h"
#include "core/quantity.h"

namespace cluster_check::mpi {
class World;
}

namespace cluster_check::mpi_pairs {

/// Long enough that latency is a few percent of its time at 400 Gb/s.
inline constexpr std::uint64_t large_message = 4 * MiB;

/// Replies with `pairs`, which has an array for each meeting that this rank led: the partner, and
/// then for a small and a large message the best time one way, and the mean time for which the two
/// ranks waited for a CPU in a round trip. Times are in nanoseconds.
Json pairs_task(const mpi::World& world, std::span<const std::string> arguments);

}  // namespace cluster_check::mpi_pairs
