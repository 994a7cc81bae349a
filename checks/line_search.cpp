#include "checks/line_search.h"

#include <algorithm>

#include "core/pattern.h"

namespace cluster_check {

std::vector<LineMismatch> search_lines(std::string_view text, std::span<const std::string> patterns,
                                       bool also_whole) {
    std::vector<LineMismatch> mismatches;
    const auto all = lines(text);
    for (const auto& source : patterns) {
        const Pattern pattern{source};
        const auto found = std::find_if(all.begin(), all.end(), [&](std::string_view line) {
            return pattern.finds(trim(line)) ||
                   (also_whole && line != trim(line) && pattern.finds(line));
        });
        if (!pattern.negated() && found == all.end()) mismatches.push_back({source});
        if (pattern.negated() && found != all.end()) {
            mismatches.push_back({source.substr(1),
                                  static_cast<std::size_t>(found - all.begin()) + 1,
                                  std::string{trim(*found)}});
        }
    }
    return mismatches;
}

}  // namespace cluster_check
