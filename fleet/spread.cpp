#include "fleet/spread.h"

#include <algorithm>
#include <cmath>

namespace cluster_check::fleet {
namespace {

double median_of(std::vector<double>& values) {
    std::sort(values.begin(), values.end());
    return values[(values.size() - 1) / 2] / 2 + values[values.size() / 2] / 2;
}

}  // namespace

Spread spread_of(std::vector<double> values) {
    const double median = median_of(values);
    for (double& value : values) value = std::abs(value - median);
    // For normal noise, this multiple of the median deviation is the standard deviation. Five of
    // those are passed by one value in millions; a few values give a poor estimate, so take more.
    const double deviation = 1.4826 * median_of(values);
    return {median, deviation * (5 + 10 / static_cast<double>(values.size()))};
}

Interval consensus_of(std::span<const Interval> intervals) {
    std::vector<std::pair<double, bool>> edges;  // Where, and whether an interval ends there.
    for (const auto& [low, high] : intervals) {
        edges.emplace_back(low, false);
        edges.emplace_back(std::max(low, high), true);
    }
    std::sort(edges.begin(), edges.end());
    Interval best{};
    int open = 0;
    int most = 0;
    for (std::size_t i = 0; i < edges.size(); ++i) {
        open += edges[i].second ? -1 : 1;
        if (open <= most) continue;
        most = open;
        best = {edges[i].first, edges[i + 1].first};
    }
    return best;
}

}  // namespace cluster_check::fleet
