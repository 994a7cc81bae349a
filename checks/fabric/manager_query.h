// One question to the subnet manager from each active port, through libibumad.
#pragma once

#include "node/node.h"

namespace cluster_check {

/// For how long it waits, for all ports at once.
inline constexpr Duration manager_patience = 1500ms;

struct ManagerAnswer {
    std::string device;
    std::string port;
    std::uint64_t lid = 0;                ///< The manager's.
    std::optional<std::uint64_t> status;  ///< Of its answer, if one came.
    /// Why it was not asked: ELIBACC without the library, ENOENT without a management device.
    int error = 0;
    std::string why;
};

/// Throws Skip on a captured tree.
std::vector<ManagerAnswer> ask_managers(const Node& node);

// How the answers cross the seam, for the tests' fake.
inline constexpr std::string_view manager_probe_name = "umad.manager";
Reply reply_of(std::span<const ManagerAnswer> answers);

}  // namespace cluster_check
