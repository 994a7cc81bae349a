#include "runner/toml_writer.h"

#include <fmt/core.h>

#include "core/escape.h"
#include "runner/toml.h"

namespace cluster_check {

std::string toml_value(const Json& value) {
    Strings parts;
    if (value.kind() == Json::Kind::array) {
        for (const Json& item : value.items()) parts.push_back(toml_value(item));
        std::string line = fmt::format("[{}]", join(parts, ", "));
        return line.size() <= 80 ? line : fmt::format("[\n  {},\n]", join(parts, ",\n  "));
    }
    if (value.kind() == Json::Kind::object) {
        for (const auto& [key, member] : value.members())
            parts.push_back(toml_quote(key) + " = " + toml_value(member));
        return fmt::format("{{ {} }}", join(parts, ", "));
    }
    return value.is_text() ? toml_quote(value.text()) : value.dump();
}

std::string toml_members(const Json& object) {
    std::string text;
    for (const auto& [key, value] : object.members()) {
        text += fmt::format("{} = {}\n", key, toml_value(value));
    }
    return text;
}

std::string toml_comment(std::string_view text) {
    std::string out;
    for (const auto line : lines(text)) out += fmt::format("# {}\n", toml_comment_text(line));
    return out;
}

std::string toml_comment_text(std::string_view line) {
    Strings parts;
    for (const auto part : split(line, '\t')) parts.push_back(printable(part));
    return join(parts, "\t");
}

}  // namespace cluster_check
