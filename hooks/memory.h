// What the drain policy keeps from one run to the next, until the node reboots.
#pragma once

#include <map>
#include <set>

#include "sys/fd.h"
#include "sys/state_folder.h"

namespace cluster_check::hooks {

/// A check's id, and the name of its instance.
using CheckKey = std::pair<std::string, std::string>;

/// Times are those of sys::now(), which starts anew when the node boots.
struct Memory {
    static constexpr int format_version = 1;

    struct Streak {
        std::uint64_t runs = 0;  ///< Failing, in a row.
        std::optional<sys::Deadline> silent_since;
        bool operator==(const Streak&) const = default;
    };

    std::map<CheckKey, Streak> failing;
    std::set<CheckKey> owed;  ///< What we drained for.
    std::uint64_t clean_runs = 0;
    sys::Deadline last_fault{};
    std::vector<sys::Deadline> drains;

    bool operator==(const Memory&) const = default;
};

Json memory_to_json(const Memory& memory);
/// Throws BadInput.
Memory memory_from_json(const Json& json);

/// One record in the state folder, and the lock under which hooks take turns to change it.
class MemoryFile {
public:
    MemoryFile(sys::StateFolder folder, std::string name)
        : folder_{std::move(folder)}, name_{std::move(name)} {}

    /// Needs no lock. A record that cannot be used reads as empty, and `trouble` says why.
    [[nodiscard]] Memory read(std::string& trouble) const;
    /// Holds until this object ends. Returns 0, ETIMEDOUT, or why the folder is unusable.
    [[nodiscard]] int lock(sys::Deadline deadline);
    [[nodiscard]] int write(const Memory& memory) const;

private:
    sys::StateFolder folder_;
    std::string name_;
    sys::Fd lock_;
};

}  // namespace cluster_check::hooks
