#include "hooks/reason.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/escape.h"

namespace cluster_check::hooks {
namespace {

constexpr std::string_view hold_mark = "hold: ";
constexpr std::string_view list_mark = "; also ";
constexpr std::size_t least_detail = 24;

/// One line that no scheduler's command alters, and that cannot pose as the list of checks.
std::string tamed(std::string_view text) {
    const auto parts = words(text);
    std::string line = printable(join(Strings(parts.begin(), parts.end()), " "));
    std::replace(line.begin(), line.end(), '"', '\'');
    for (auto at = line.find("; also"); at != std::string::npos; at = line.find("; also", at))
        line[at] = ',';
    return line;
}

}  // namespace

std::string format_reason(const Reason& reason, std::size_t longest) {
    const std::string head =
        fmt::format("{}{}{}", reason_prefix, reason.hold ? hold_mark : "", tamed(reason.checks[0]));
    std::string tail;
    if (reason.checks.size() > 1) {
        tail = tamed(join(std::span{reason.checks}.subspan(1), ", "));
        if (head.size() + least_detail + list_mark.size() + tail.size() > longest)
            tail = unnamed_checks;
        tail.insert(0, list_mark);
    }
    const std::string detail = tamed(reason.detail);
    const std::string start = head + (detail.starts_with(':') ? "" : " ") + detail;
    return shortened(start, longest - tail.size()) + tail;
}

std::optional<Reason> parse_reason(std::string_view text) {
    if (!text.starts_with(reason_prefix)) return std::nullopt;
    text.remove_prefix(reason_prefix.size());
    Reason reason{.hold = text.starts_with(hold_mark)};
    if (reason.hold) text.remove_prefix(hold_mark.size());
    const auto first_word = [](std::string_view part) {
        return std::string{trim(part).substr(0, trim(part).find_first_of(" :"))};
    };
    reason.checks.push_back(first_word(text));
    if (!contains(reason.checks[0], ".")) return std::nullopt;
    if (const auto at = text.rfind(list_mark); at != std::string_view::npos) {
        // Slurm may have added words of its own, such as " : reboot issued".
        for (const auto item : split(text.substr(at + list_mark.size()), ','))
            reason.checks.push_back(first_word(item));
    }
    return reason;
}

}  // namespace cluster_check::hooks
