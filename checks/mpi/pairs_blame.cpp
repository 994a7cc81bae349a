#include "checks/mpi/pairs_blame.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace cluster_check::mpi_pairs {
namespace {

// A few nodes all meet one another. Of more, each first meets its two neighbours in the ring of
// ranks, which mostly share its switch, so that no uplink is crowded. Then it meets distant ones.
constexpr std::size_t ring_rounds = 3;
constexpr std::size_t distant_rounds = 5;
constexpr std::size_t few_nodes = ring_rounds + distant_rounds;

bool is_distant(const Link& link, std::size_t size) {
    const std::size_t apart = std::max(link.one, link.other) - std::min(link.one, link.other);
    return size > few_nodes && apart != 1 && apart != size - 1;
}

/// The lower one: with half of them slow, a fast one.
double median_of(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values.empty() ? 0 : values[(values.size() - 1) / 2];
}

/// For each rank, the lowest rank that a chain of fast links joins it to.
Ranks join_fast(std::size_t size, std::span<const Link> links, double limit_us) {
    Ranks group(size);
    for (std::size_t rank = 0; rank < size; ++rank) group[rank] = rank;
    const auto root = [&](std::size_t rank) {
        while (group[rank] != rank) rank = group[rank] = group[group[rank]];
        return rank;
    };
    for (const Link& link : links) {
        if (link.best_us > limit_us) continue;
        const std::size_t one = root(link.one);
        const std::size_t other = root(link.other);
        group[std::max(one, other)] = std::min(one, other);
    }
    for (std::size_t rank = 0; rank < size; ++rank) group[rank] = root(rank);
    return group;
}

struct Group {
    Ranks ranks;
    /// The cleared ranks of larger groups with which it was slow.
    std::set<std::size_t> witnesses;
    double best_us = HUGE_VAL;
};

}  // namespace

std::size_t round_count(std::size_t size) { return std::min(size, few_nodes); }

std::size_t partner_of(std::size_t rank, std::size_t round, std::size_t size) {
    // Ranks meet if they add up to the same number, modulo the size.
    const auto adding_to = [&](std::size_t sum) { return (sum + size - rank) % size; };
    if (size <= few_nodes) return adding_to(round);
    if (round >= ring_rounds) return adding_to((round - ring_rounds) * size / distant_rounds);
    if (round == 2) return rank == 0 || rank == size - 1 ? size - 1 - rank : rank;
    if (rank % 2 == round) return std::min(rank + 1, size - 1);
    return rank == 0 ? 0 : rank - 1;
}

double Margin::limit(double usual_us) const {
    return std::max(usual_us * factor, usual_us + least_us);
}

Blame assign_blame(std::size_t size, std::span<const Link> links, Margin margin) {
    Blame blame{.best_us = std::vector(size, HUGE_VAL)};
    std::vector<double> distant;
    for (const Link& link : links) {
        for (const std::size_t end : {link.one, link.other}) {
            blame.best_us[end] = std::min(blame.best_us[end], link.best_us);
        }
        if (is_distant(link, size)) distant.push_back(link.best_us);
    }
    blame.usual_us = median_of(blame.best_us);
    const double limit = margin.limit(blame.usual_us);
    // More hops, and uplinks that are shared by design, are no fault.
    const double distant_limit = std::max(limit, margin.limit(median_of(distant)));

    const Ranks group_of = join_fast(size, links, limit);
    std::map<std::size_t, Group> groups;
    for (std::size_t rank = 0; rank < size; ++rank) groups[group_of[rank]].ranks.push_back(rank);
    const auto weight = [&](std::size_t rank) {
        return std::pair{groups[group_of[rank]].ranks.size(), size - group_of[rank]};
    };
    for (const Link& link : links) {
        const bool slow =
            link.best_us - link.excused_us > (is_distant(link, size) ? distant_limit : limit);
        if (!slow || group_of[link.one] == group_of[link.other]) continue;
        auto [suspect, witness] = std::pair{link.one, link.other};
        if (weight(suspect) > weight(witness)) std::swap(suspect, witness);
        if (blame.best_us[witness] > limit) continue;
        Group& group = groups[group_of[suspect]];
        group.witnesses.insert(witness);
        group.best_us = std::min(group.best_us, link.best_us);
    }
    // One slow meeting may be chance.
    for (const auto& [first, group] : groups) {
        if (group.witnesses.size() >= 2) {
            blame.culprits.push_back({group.ranks, group.best_us, group.witnesses.size()});
        } else if (group.ranks.size() == 1) {
            blame.undecided.push_back(first);
        }
    }
    return blame;
}

}  // namespace cluster_check::mpi_pairs
