// Free seats, from FlexLM's lmstat. Its output names users and their hosts, so only counts are
// kept.
#pragma once

#include "node/node.h"

namespace cluster_check::flexlm {

struct Feature {
    std::string name;
    std::uint64_t issued = 0;  ///< `unlimited` if it is uncounted.
    std::uint64_t used = 0;
};

struct Seats {
    std::vector<Feature> features;
    Strings vendors_down;
    std::string untold;  ///< Why lmstat told neither.
};

/// "lmstat" or "lmutil lmstat"; empty if neither is on PATH.
Strings find_lmstat(const Node& node);

/// Asks each of `services` ("27000@host"), side by side.
std::vector<Seats> ask_seats(const Node& node, const Strings& lmstat, const Strings& services,
                             Duration timeout);

/// What the probe replies for this output of `lmstat -a`.
Reply reduce_lmstat(std::string_view output);
inline constexpr std::string_view seats_probe_name = "license.seats";

}  // namespace cluster_check::flexlm
