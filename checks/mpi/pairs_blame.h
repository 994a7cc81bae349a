// Who meets whom in mpi.pairs, and who is to blame for the slow meetings. No I/O.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cluster_check::mpi_pairs {

using Ranks = std::vector<std::size_t>;

/// The rounds do not grow in number with the nodes.
std::size_t round_count(std::size_t size);
/// In each round the pairs are disjoint. A rank that sits the round out gets itself.
std::size_t partner_of(std::size_t rank, std::size_t round, std::size_t size);

/// The time that one kind of message took between two ranks.
struct Link {
    std::size_t one;
    std::size_t other;
    double best_us;
    double excused_us;  ///< How much of that may have been spent waiting for a CPU.
};

/// How much longer than usual a message may take.
struct Margin {
    double factor;
    double least_us;

    [[nodiscard]] double limit(double usual_us) const;
};

struct Culprit {
    Ranks ranks;     ///< One, or a group that is fast only within itself.
    double best_us;  ///< With the others.
    std::size_t partners;
};

struct Blame {
    double usual_us = 0;          ///< The median of `best_us`.
    std::vector<double> best_us;  ///< Of each rank, with any partner.
    std::vector<Culprit> culprits;
    Ranks undecided;  ///< Never fast, but that may be their partners' or their CPUs' fault.
};

/// A link is as slow as its slower end, so one fast link clears both. Every rank must have a link.
Blame assign_blame(std::size_t size, std::span<const Link> links, Margin margin);

}  // namespace cluster_check::mpi_pairs
