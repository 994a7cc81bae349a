// No process that this program starts may outlive it.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <vector>

namespace cluster_check::sys {

/// While one exists, orphans of our descendants become our children, however they detach, and
/// Ctrl-C and its kin are held back. Its end kills those children, and then lets a held signal
/// end the program. Children that the program inherited through exec are left alone.
class Custody {
public:
    Custody();
    Custody(const Custody&) = delete;
    Custody& operator=(const Custody&) = delete;
    ~Custody();

    /// Whether this process has a Custody and a signal has asked it to stop.
    static bool interrupted();
    /// The signal mask to wait with, so that such a signal ends the wait; null without a Custody.
    static const sigset_t* waiting_mask();

private:
    void kill_strays() const;

    sigset_t old_mask_{};
    std::vector<std::pair<int, struct sigaction>> old_actions_;
    std::vector<pid_t> inherited_;
};

}  // namespace cluster_check::sys
