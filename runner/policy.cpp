#include "runner/policy.h"

#include "core/lists.h"

namespace cluster_check {
namespace {

bool covers(const Waiver& waiver, const Result& result, const Finding& finding) {
    const auto allows = [](const std::optional<Pattern>& pattern, const std::string& text) {
        return !pattern || pattern->matches(text);
    };
    return names_check(waiver.check, result.check) && allows(waiver.name, result.name) &&
           allows(waiver.code, finding.code) && allows(waiver.subject, finding.subject);
}

}  // namespace

void apply_policy(Result& result, const Handling& handling, std::span<const Waiver> waivers,
                  std::string_view today) {
    for (Finding& finding : result.findings) {
        // "Could not tell" is never a pass, so nothing here softens it.
        if (finding.status == Status::error) continue;
        finding.status = std::min(finding.status, handling.severity.value_or(Status::fail));
        if (handling.action) finding.action = handling.action;
        if (finding.status != Status::fail) finding.action.reset();

        std::string expired;
        for (const Waiver& waiver : waivers) {
            if (!covers(waiver, result, finding)) continue;
            if (waiver.until.empty() || today <= waiver.until) {
                finding.waived = waiver.reason;
            } else {
                expired = fmt::format("the waiver at {} ended on {}", waiver.origin, waiver.until);
            }
        }
        if (finding.waived.empty() && !expired.empty() && !is_among(expired, result.notes)) {
            result.notes.push_back(expired);
        }
    }
}

}  // namespace cluster_check
