// Timing a device scan or a command, and telling apart where its time went.
#pragma once

#include "node/node.h"

namespace cluster_check::udev_timing {

/// What is neither `cpu` nor `asleep` was spent ready to run and waiting for a CPU. Only that
/// part depends on how many cores there are, and on who else uses them.
struct Timing {
    Duration took{};
    Duration cpu{};
    Duration asleep{};  ///< While none of its threads or children could run.
    std::uint64_t devices = 0;
    std::string trouble;  ///< Why it did not succeed. The times are those until it ended.

    /// What it would have taken with a CPU to itself.
    [[nodiscard]] Duration unhindered() const { return std::min(took, cpu + asleep); }
};

/// Starts `copies` of the command at once; without one, of a scan through libudev. Throws Skip if
/// there is no libudev to scan with.
std::vector<Timing> time_copies(const Node& node, const Strings& argv, std::uint64_t copies);

// How a timing crosses the seam, for the tests' fake. The first argument is "COPY/COPIES".
inline constexpr std::string_view probe_name = "udev.time";
Reply reply_of(const Timing& timing);

}  // namespace cluster_check::udev_timing
