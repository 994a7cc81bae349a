// The formats that a report can take. Each is one function in a file of its own.
#pragma once

#include "core/result.h"

namespace cluster_check {

struct Style {
    enum class Detail { quiet, usual, verbose };
    Detail detail = Detail::usual;
    bool color = false;
};

struct Format {
    std::string_view name;
    std::string (*render)(const Report&, const Style&);
};

/// Throws BadInput.
const Format& find_format(std::string_view name);

std::string render_text(const Report& report, const Style& style);
std::string render_json(const Report& report, const Style& style);

}  // namespace cluster_check
