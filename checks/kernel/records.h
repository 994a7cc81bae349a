// Reading the kernel's log: the ring itself, or a file in the format of /dev/kmsg or of dmesg.
#pragma once

#include <functional>

#include "node/node.h"

namespace cluster_check::kernel_log {

inline constexpr const char* ring_path = "/dev/kmsg";

struct Record {
    std::uint64_t position;  ///< Rises through the log: the kernel's number, or else the time.
    bool numbered;           ///< Positions rise by one, so a gap shows records that were lost.
    Duration time;           ///< Since boot.
    std::string_view text;
};

/// "6,339,5140900,-;text", "[    5.140900] text", or the latter after a level or a syslog header.
std::optional<Record> parse_record(std::string_view line);

/// Visits every record, oldest first. Returns an errno; throws Unreadable on another format.
int read_records(const ProbeCall& call, const std::string& path,
                 const std::function<void(const Record&)>& visit);

}  // namespace cluster_check::kernel_log
