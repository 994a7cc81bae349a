// The formats that a report can take. Each is two functions: for one node, and for a fleet.
#pragma once

#include "core/fleet.h"

namespace cluster_check {

struct Style {
    enum class Detail { quiet, usual, verbose };
    Detail detail = Detail::usual;
    bool color = false;
    bool strict = false;  ///< A warning counts as a failure.
};

struct Format {
    std::string_view name;
    std::string (*render)(const Report&, const Style&);
    std::string (*render_fleet)(const Fleet&, const Style&);
    /// Whether it needs every node's checks and metrics, which cost memory.
    bool detailed = false;
    /// Set if its consumer has exit codes of its own.
    int (*exit_status)(Status) = nullptr;
};

/// Throws BadInput.
const Format& find_format(std::string_view name);

std::string render_text(const Report& report, const Style& style);
std::string render_fleet_text(const Fleet& fleet, const Style& style);
std::string render_json(const Report& report, const Style& style);
std::string render_fleet_json(const Fleet& fleet, const Style& style);
std::string render_junit(const Report& report, const Style& style);
std::string render_fleet_junit(const Fleet& fleet, const Style& style);
std::string render_nagios(const Report& report, const Style& style);
std::string render_fleet_nagios(const Fleet& fleet, const Style& style);
std::string render_prometheus(const Report& report, const Style& style);
std::string render_fleet_prometheus(const Fleet& fleet, const Style& style);
std::string render_html(const Report& report, const Style& style);
std::string render_fleet_html(const Fleet& fleet, const Style& style);

/// 0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN.
int nagios_exit_status(Status status);
/// What Nagios is told when nothing could be run.
std::string render_nagios_refusal(std::string_view why);

}  // namespace cluster_check
