#include "checks/mpi/pairs_rank.h"

#include <unistd.h>

#include <algorithm>

#include "checks/mpi/pairs_blame.h"
#include "checks/mpi/world.h"
#include "sys/deadline.h"
#include "sys/files.h"

namespace cluster_check::mpi_pairs {
namespace {

/// For how long this thread has been ready to run while others had its CPU; 0 if it is not counted.
std::uint64_t queued_ns() {
    std::string schedstat;
    sys::read_file("/proc/thread-self/schedstat", schedstat, KiB);
    const auto columns = words(schedstat);
    return columns.size() > 1 ? to_unsigned(columns[1]).value_or(0) : 0;
}

std::span<char> bytes_of(std::uint64_t& number) {
    return {reinterpret_cast<char*>(&number), sizeof number};
}

/// Sends `message` to and fro. Its first byte tells the partner whether more will follow.
void lead(const mpi::World& world, int partner, std::span<char> message, Json& figures) {
    constexpr std::uint64_t most_trips = 2000;
    const std::uint64_t queued_before = queued_ns();
    const sys::Deadline started = sys::now();
    auto best = std::chrono::nanoseconds::max();
    std::uint64_t trips = 0;
    for (bool more = true; more; ++trips) {
        // The first trip may set up a connection, and TCP takes a few to open its window.
        const Duration spent = sys::now() - started;
        more = trips == 0 || (trips < 4 ? spent < 500ms : spent < 40ms && trips < most_trips);
        message[0] = more ? 1 : 0;
        const auto sent = std::chrono::steady_clock::now();
        world.send(message, partner);
        world.receive(message, partner);
        best = std::min<std::chrono::nanoseconds>(best, std::chrono::steady_clock::now() - sent);
    }
    const std::uint64_t own_wait = left_of(queued_ns(), queued_before);
    std::uint64_t partners_wait = 0;
    world.receive(bytes_of(partners_wait), partner);
    figures.push(best.count() / 2);
    figures.push((own_wait + partners_wait) / trips);
}

void follow(const mpi::World& world, int partner, std::span<char> message) {
    const std::uint64_t queued_before = queued_ns();
    do {
        world.receive(message, partner);
        world.send(message, partner);
    } while (message[0] != 0);
    std::uint64_t wait = left_of(queued_ns(), queued_before);
    world.send(bytes_of(wait), partner);
}

}  // namespace

Json pairs_task(const mpi::World& world, std::span<const std::string>) {
    std::string buffer(large_message, 'x');
    Json pairs = Json::array();
    for (std::size_t round = 0; round < round_count(world.size()); ++round) {
        (void)world.sum(0);  // No round overlaps the one before.
        const int partner = static_cast<int>(partner_of(world.rank(), round, world.size()));
        Json figures;
        figures.push(partner);
        for (const std::size_t size : {std::size_t{8}, buffer.size()}) {
            if (world.rank() < partner) lead(world, partner, {buffer.data(), size}, figures);
            if (world.rank() > partner) follow(world, partner, {buffer.data(), size});
        }
        if (world.rank() < partner) pairs.push(std::move(figures));
    }
    // All is measured, so do not wait long for an MPI_Finalize that hangs, as it can in MPICH 4.0
    // over UCX's TCP.
    (void)world.sum(0);
    constexpr unsigned seconds_to_leave = 5;
    const unsigned left = ::alarm(seconds_to_leave);
    if (left > 0 && left < seconds_to_leave) ::alarm(left);
    return Json::object({{"pairs", pairs}});
}

}  // namespace cluster_check::mpi_pairs
