// Recognising the kernel's messages of trouble. How grave each is, log.cpp decides.
#pragma once

#include "core/text.h"

namespace cluster_check::kernel_log {

/// Stored in the state folder by number, so new ones go last.
enum class Kind {
    xid,
    switch_xid,  ///< An NVSwitch's "SXid".
    machine_check,
    out_of_memory,
    job_out_of_memory,
    io_error,
    fs_error,
    hung_task,
    lockup,
    kernel_bug,
    site_pattern,
    overwritten,
};

/// What a message comes down to. It holds no addresses of memory and no paths.
struct Message {
    Kind kind;
    std::string subject;
    std::string detail;
    bool severe = false;  ///< The message itself says fatal or uncorrected.
    std::uint64_t xid = 0;
};

/// Reads messages in order, because some take their meaning from the one before.
///
/// A user can get text into the log, such as a program's name in a report of its crash. So every
/// message is known by how it starts, and by more than a name's 15 bytes.
class Recogniser {
public:
    std::optional<Message> recognise(std::string_view text);

private:
    std::optional<Message> nvidia(std::string_view text);
    std::optional<Message> out_of_memory(std::string_view text);

    std::string gpu_;        ///< The one that a message of several lines is about.
    bool confined_ = false;  ///< The coming kill is for a job's own share of the memory.
};

}  // namespace cluster_check::kernel_log
