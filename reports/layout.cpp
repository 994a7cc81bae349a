#include "reports/layout.h"

#include <fmt/core.h>

#include "core/escape.h"

namespace cluster_check {

std::string hanging(std::string_view head, std::size_t indent, std::string_view text,
                    std::size_t width) {
    const std::string safe = printable(text);
    const std::size_t room = width > indent + 30 ? width - indent : 30;
    std::string out{head};
    std::string_view rest = safe;
    while (rest.size() > room) {
        auto end = rest.rfind(' ', room);
        if (end == std::string_view::npos || end == 0) end = rest.find(' ', room);
        if (end == std::string_view::npos) break;
        out.append(trim(rest.substr(0, end))).append("\n").append(indent, ' ');
        rest = trim(rest.substr(end));
    }
    out.append(rest);
    out.erase(out.find_last_not_of(' ') + 1);
    return out + "\n";
}

std::string painted(std::string_view text, Status status, bool color) {
    constexpr std::string_view codes[] = {"2", "32", "1;33", "1;35", "1;31"};  // By Status.
    if (!color) return std::string{text};
    return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<int>(status)], text);
}

}  // namespace cluster_check
