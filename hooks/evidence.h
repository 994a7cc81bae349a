// A report, reduced to what the drain policy may act on.
#pragma once

#include "hooks/journal.h"
#include "hooks/memory.h"
#include "runner/config.h"

namespace cluster_check::hooks {

/// A failure whose action is to drain or hold.
struct Fault {
    CheckKey key;
    std::string detail;  ///< "SUBJECT: WHAT WAS FOUND", as it follows the check's id.
    bool hold = false;
    bool silence = false;  ///< Something did not answer, which may be a shared server's hiccup.

    [[nodiscard]] std::string text() const;
};

struct Evidence {
    std::vector<Fault> faults;
    std::map<CheckKey, Status> statuses;  ///< Of the checks that judge the node.
    std::string broken_config;            ///< The first thing that is wrong with it, if any is.
    std::string crash;                    ///< The first check that crashed, if any did.
};

/// Tells `journal` of every error, and of each failure that does not count.
Evidence weigh(const Report& report, std::span<const Flaw> flaws, const Journal& journal);

/// "CHECK SUBJECT: WHAT WAS FOUND (expected ...)".
std::string describe(const Result& result, const Finding& finding);

}  // namespace cluster_check::hooks
