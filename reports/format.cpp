#include "reports/format.h"

#include "core/input.h"

namespace cluster_check {

const Format& find_format(std::string_view name) {
    static constexpr Format formats[] = {
        {"text", render_text, render_fleet_text},
        {"json", render_json, render_fleet_json},
    };
    Strings known;
    for (const Format& format : formats) {
        if (format.name == lowercase(name)) return format;
        known.emplace_back(format.name);
    }
    throw unknown_name("format", name, known);
}

}  // namespace cluster_check
