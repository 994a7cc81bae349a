#include "hooks/evidence.h"

#include "core/lists.h"

namespace cluster_check::hooks {
namespace {

/// The codes with which checks say that a server or mount gave no answer in time. A server that is
/// rebooting on the node's own subnet shows as "no-route".
constexpr std::string_view silences[] = {"hung", "timed-out", "no-answer", "no-route"};

std::string detail_of(const Result& result, const Finding& finding) {
    const std::string& subject = finding.subject.empty() ? result.name : finding.subject;
    std::string text = fmt::format("{}{}: {}", subject.empty() ? "" : " ", subject,
                                   finding.observed.empty() ? finding.title : finding.observed);
    // After two blanks comes where the expectation is from.
    const std::string expected = finding.expected.substr(0, finding.expected.find("  ("));
    if (finding.status != Status::error && !expected.empty())
        text += fmt::format(" (expected {})", expected);
    return text;
}

/// Why a failure drains nothing; empty if it does.
std::string_view excuse_for(const Result& result, const Finding& finding,
                            std::span<const Flaw> flaws) {
    if (result.scope == Scope::process) return "it concerns only this process";
    if (finding.action.value_or(Action::none) == Action::none) return "its action is none";
    for (const Flaw& flaw : flaws) {
        if (!flaw.doubts.empty() && names_check(flaw.doubts, result.check))
            return "the broken part of the config may have excused it";
    }
    return "";
}

}  // namespace

std::string Fault::text() const { return key.first + detail; }

std::string describe(const Result& result, const Finding& finding) {
    return result.check + detail_of(result, finding);
}

Evidence weigh(const Report& report, std::span<const Flaw> flaws, const Journal& journal) {
    Evidence evidence;
    std::vector<Flaw> all_flaws(flaws.begin(), flaws.end());
    for (const Result& result : report.results) {
        if (result.check == "setup.config") all_flaws.push_back({result.summary, "*"});
    }
    for (const Flaw& flaw : all_flaws) journal(Level::error, "broken config: " + flaw.message);
    if (!all_flaws.empty()) evidence.broken_config = all_flaws[0].message;

    for (const Result& result : report.results) {
        if (result.check == "setup.config" || result.check == "setup.entry") continue;
        const CheckKey key{result.check, result.name};
        if (result.scope == Scope::node) evidence.statuses[key] = result.status();
        if (const auto& repair = result.repair) {
            journal(Level::notice, fmt::format("repair of {} ({}): {} {}; {}", result.check,
                                               repair->before, repair->command, repair->outcome,
                                               repair->cured ? "cured" : "not cured"));
        }
        for (const Finding& finding : result.findings) {
            if (finding.status < Status::error || !finding.waived.empty()) continue;
            const std::string text = describe(result, finding);
            if (finding.status == Status::error) {
                const bool crashed = finding.code == "crash";
                if (crashed && evidence.crash.empty()) evidence.crash = text;
                journal(crashed ? Level::error : Level::warning, "could not tell: " + text);
            } else if (const auto why = excuse_for(result, finding, all_flaws); !why.empty()) {
                journal(Level::warning, fmt::format("only reported, as {}: {}", why, text));
            } else {
                evidence.faults.push_back({key, detail_of(result, finding),
                                           finding.action == Action::hold,
                                           is_among(finding.code, silences)});
            }
        }
    }
    return evidence;
}

}  // namespace cluster_check::hooks
