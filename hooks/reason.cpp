#include "hooks/reason.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/escape.h"
#include "sys/state_folder.h"

namespace cluster_check::hooks {
namespace {

constexpr std::string_view hold_mark = "hold: ";
constexpr std::string_view list_mark = "; also ";
constexpr std::size_t least_detail = 24;
constexpr std::size_t digest_length = 3;
constexpr std::size_t seal_length = 2 * digest_length + 3;

/// One line that no scheduler's command alters, and that cannot pose as the list of checks.
std::string tamed(std::string_view text) {
    const auto parts = words(text);
    std::string line = printable(join(Strings(parts.begin(), parts.end()), " "));
    std::replace(line.begin(), line.end(), '"', '\'');
    for (auto at = line.find("; also"); at != std::string::npos; at = line.find("; also", at))
        line[at] = ',';
    return line;
}

/// Only letters and digits count, so it does not matter how a scheduler shows the rest.
std::string sealed(std::string_view text, std::string_view instance) {
    std::string letters{text};
    std::erase_if(letters, [](unsigned char c) { return c >= 128 || std::isalnum(c) == 0; });
    return fmt::format("{} [{}{}]", text, instance, digest(letters));
}

/// The instance in the seal; empty if the seal is missing or broken.
std::string_view sealed_instance(std::string_view text) {
    if (text.size() < seal_length) return {};
    const auto instance = text.substr(text.size() - seal_length + 2, digest_length);
    return sealed(text.substr(0, text.size() - seal_length), instance) == text ? instance : "";
}

}  // namespace

std::string digest(std::string_view text) {
    const std::string hash = sys::record_name("", text);
    return hash.substr(hash.size() - digest_length);
}

std::string format_reason(const Reason& reason, std::size_t longest) {
    longest -= seal_length;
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
    return sealed(shortened(start, longest - tail.size()) + tail, reason.instance);
}

std::optional<Reason> parse_reason(std::string_view text) {
    if (!text.starts_with(reason_prefix)) return std::nullopt;
    Reason reason{.instance = std::string{sealed_instance(text)}};
    text.remove_prefix(reason_prefix.size());
    reason.hold = text.starts_with(hold_mark);
    if (reason.hold) text.remove_prefix(hold_mark.size());
    const auto first_word = [](std::string_view part) {
        return std::string{trim(part).substr(0, trim(part).find_first_of(" :"))};
    };
    reason.checks.push_back(first_word(text));
    if (!contains(reason.checks[0], ".")) return std::nullopt;
    if (const auto at = text.rfind(list_mark); at != std::string_view::npos) {
        for (const auto item : split(text.substr(at + list_mark.size()), ','))
            reason.checks.push_back(first_word(item));
    }
    return reason;
}

}  // namespace cluster_check::hooks
