// Kinds of parameter for a bound that may be absolute, or a share of the whole.
#pragma once

#include "checks/settings.h"

namespace cluster_check {

struct Amount {
    std::uint64_t count = 0;
    std::optional<double> share;  ///< From 0 to 1, instead of `count`.

    [[nodiscard]] std::uint64_t of(std::uint64_t whole) const {
        if (!share) return count;
        // Rounded, because 29% of 100 is 28.999... in binary.
        const long double part = static_cast<long double>(whole) * *share + 0.5L;
        return part >= static_cast<long double>(whole) ? whole : static_cast<std::uint64_t>(part);
    }

    template <class Kind>
    static Amount parse(std::string_view text) {
        if (trim(text).ends_with('%')) return {.share = parse_percent(text)};
        return {Kind::parse(text)};
    }
};

struct BytesOrPercent {
    static constexpr std::string_view name = "size or percentage";
    static Amount parse(std::string_view text) { return Amount::parse<Bytes>(text); }
};

struct CountOrPercent {
    static constexpr std::string_view name = "count or percentage";
    static Amount parse(std::string_view text) { return Amount::parse<Count>(text); }
};

}  // namespace cluster_check
