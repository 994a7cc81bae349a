// A TOML document as a plain tree that knows its lines. The library stays in toml.cpp.
#pragma once

#include "core/text.h"

namespace cluster_check {

struct Toml {
    enum class Kind { scalar, array, table };

    Kind kind = Kind::table;
    std::string key;             ///< In its table.
    std::string place;           ///< "FILE:LINE".
    std::string text;            ///< A scalar's value, whatever its type: 5, true, 2027-01-31.
    std::vector<Toml> children;  ///< In the order written.
};

/// Throws BadInput with "FILE:LINE: cause".
Toml parse_toml(std::string_view text, const std::string& file);

/// `text` as a TOML string.
std::string toml_quote(std::string_view text);

}  // namespace cluster_check
