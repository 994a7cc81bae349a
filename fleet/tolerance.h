// How far facts and metrics may differ, as their checks declare it.
#pragma once

#include "checks/check.h"

namespace cluster_check::fleet {

std::span<const Tolerance> tolerances_of(std::string_view check);

Tolerance tolerance_of_fact(std::string_view check, std::string_view name);

/// Nothing if the metric is not compared.
std::optional<Tolerance> tolerance_of_metric(std::string_view check, std::string_view name);

/// The largest difference from `usual` that means nothing.
double leeway(const Tolerance& tolerance, double usual);

/// Whether the two are equal, or numbers within the tolerance.
bool alike(const Tolerance& tolerance, const Json& usual, const Json& value);

}  // namespace cluster_check::fleet
