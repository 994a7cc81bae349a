#include "reports/format.h"

#include "core/input.h"

namespace cluster_check {

const Format& find_format(std::string_view name) {
    static constexpr Format formats[] = {
        {"text", render_text, render_fleet_text},
        {"json", render_json, render_fleet_json},
        {"junit", render_junit, render_fleet_junit},
        {"nagios", render_nagios, render_fleet_nagios, false, nagios_exit_status},
        {"prometheus", render_prometheus, render_fleet_prometheus},
        {"html", render_html, render_fleet_html, true},
    };
    Strings known;
    for (const Format& format : formats) {
        if (format.name == lowercase(name)) return format;
        known.emplace_back(format.name);
    }
    throw unknown_name("format", name, known);
}

}  // namespace cluster_check
