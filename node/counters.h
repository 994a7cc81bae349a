// Error counters are totals since boot. An old event must not fail a node for ever and a new one
// must not be missed, so what is judged is their growth from one run to another.
#pragma once

#include <map>

#include "node/node.h"

namespace cluster_check {

/// How fast a counter may grow.
struct Allowance {
    std::uint64_t count = 0;
    Duration period = 1h;
};

/// Growth beyond an allowance.
struct Growth {
    std::uint64_t count = 0;
    Duration within{};  ///< The time that it took at most; zero if that is not known.
    Duration ago{};     ///< Since a run last saw more of it.

    /// "within 5 min, last seen 2 h ago", as far as that is known, to follow a count.
    [[nodiscard]] std::string when() const;
};

/// One check's counters, and what earlier runs saw of them.
///
/// Make it before reading the counters. Then no reading is older than the record it is compared
/// with, so a lower one is a reset, and not the work of a run at the same time. Such a run may
/// overwrite our record, but only with older readings, from which the next run finds the same
/// growth.
class Counters {
public:
    /// Growth stays reported for `keep`. `name` is the record's.
    Counters(const Node& node, std::string name, Duration keep);

    /// For a counter whose past is unknown: the first reading is only the mark to measure from.
    std::optional<Growth> since_first_seen(const std::string& key, std::uint64_t total,
                                           Allowance allowance);

    /// For a counter that was zero at boot, or `age` ago: the first reading is growth too. Readings
    /// of zero may be left out.
    std::optional<Growth> since_zero(const std::string& key, std::uint64_t total,
                                     Allowance allowance, std::optional<Duration> age = {});

    /// Keeps what the next run needs, and returns notes on what this one could not tell. Do not
    /// call it on a node that has no such counters.
    [[nodiscard]] Strings save() const;

private:
    struct Track {
        std::uint64_t mark = 0;  ///< The reading that growth is measured from.
        Duration marked{};
        std::uint64_t excess = 0;  ///< The latest growth beyond the allowance, if any.
        Duration excess_from{};
        Duration excess_seen{};
    };

    void load(const Json& record);
    Track* find(const std::string& key);
    std::optional<Growth> advance(Track& track, std::uint64_t total, Allowance allowance);

    const Node& node_;
    std::string name_;
    Duration keep_;
    Duration now_{};                 ///< Since boot, as are all times here.
    std::optional<Duration> saved_;  ///< When the record was written.
    std::map<std::string, Track> tracks_;
    bool changed_ = false;
    bool damaged_ = false;
    std::string trouble_;
};

}  // namespace cluster_check
