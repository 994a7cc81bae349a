#include "fleet/tolerance.h"

#include <cmath>

#include "checks/catalog.h"

namespace cluster_check::fleet {
namespace {

/// Of a plugin's metrics nothing is known, so only a gross difference counts.
constexpr Tolerance undeclared_metrics[] = {{"*", Compare::either, 0.25}};

std::optional<Tolerance> find_tolerance(std::string_view id, std::string_view name, bool metric) {
    for (const Tolerance& tolerance : tolerances_of(id)) {
        if ((tolerance.compare >= Compare::low) == metric && glob_matches(tolerance.name, name)) {
            return tolerance;
        }
    }
    return std::nullopt;
}

}  // namespace

std::span<const Tolerance> tolerances_of(std::string_view check) {
    for (const Check* known : built_in_checks()) {
        if (known->id == check) return known->tolerances;
    }
    return undeclared_metrics;
}

Tolerance tolerance_of_fact(std::string_view check, std::string_view name) {
    return find_tolerance(check, name, false).value_or(Tolerance{"*", Compare::majority});
}

std::optional<Tolerance> tolerance_of_metric(std::string_view check, std::string_view name) {
    return find_tolerance(check, name, true);
}

double leeway(const Tolerance& tolerance, double usual) {
    return std::max(tolerance.share * std::abs(usual), tolerance.amount);
}

bool alike(const Tolerance& tolerance, const Json& usual, const Json& value) {
    if (!usual.is_number() || !value.is_number()) return usual == value;
    return std::abs(value.number() - usual.number()) <= leeway(tolerance, usual.number());
}

}  // namespace cluster_check::fleet
