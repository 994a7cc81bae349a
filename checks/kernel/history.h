// What the kernel's log has shown lately, carried from one run to the next.
#pragma once

#include "checks/kernel/messages.h"
#include "node/node.h"

namespace cluster_check::kernel_log {

/// Messages of one kind about one subject.
struct Event {
    Message message;  ///< The latest of them.
    std::uint64_t count = 1;
    Duration happened{};  ///< The latest's time since boot.
    Duration noticed{};   ///< When it began to be reported.
};

struct Search {
    std::string path;
    Strings patterns;  ///< The site's. A message that matches is an event of that subject.
    Strings ignored;
    Duration window{};
    bool forget = false;
};

struct History {
    Reply trouble;  ///< If the log could not be read.
    Duration now{};
    Duration span{};            ///< The window, or as much of it as can still be known.
    std::vector<Event> recent;  ///< Within the window.
    std::vector<Event> old;     ///< Before it, and not seen by an earlier run.
    Strings notes;
};

/// Reads what is new in the log, and adds it to what earlier runs remember.
History update_history(const Node& node, const Search& search);

}  // namespace cluster_check::kernel_log
