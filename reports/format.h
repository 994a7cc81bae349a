// The formats that a report can take. Each is two functions: for one node, and for a fleet.
#pragma once

#include "core/fleet.h"

namespace cluster_check {

struct Style {
    enum class Detail { quiet, usual, verbose };
    Detail detail = Detail::usual;
    bool color = false;
};

struct Format {
    std::string_view name;
    std::string (*render)(const Report&, const Style&);
    std::string (*render_fleet)(const Fleet&, const Style&);
    /// Whether it needs every node's checks and metrics, which cost memory.
    bool detailed = false;
};

/// Throws BadInput.
const Format& find_format(std::string_view name);

std::string render_text(const Report& report, const Style& style);
std::string render_fleet_text(const Fleet& fleet, const Style& style);
std::string render_json(const Report& report, const Style& style);
std::string render_fleet_json(const Fleet& fleet, const Style& style);

}  // namespace cluster_check
