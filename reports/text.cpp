// The report for people: a line for each sound area, then each problem, and the verdict last.
// Its length grows with the number of distinct problems, not of checks.
#include <fmt/core.h>

#include <map>

#include "core/escape.h"
#include "reports/format.h"
#include "reports/layout.h"
#include "reports/text_outlook.h"

namespace cluster_check {
namespace {

constexpr std::size_t shown_of_a_kind = 3;
constexpr std::size_t field_indent = 6;

struct Located {
    const Result* result;
    const Finding* finding;
};

std::string members_of(const Json& object) {
    Strings pairs;
    for (const auto& [name, value] : object.members())
        pairs.push_back(name + "=" + value.to_string());
    return join(pairs, ", ");
}

class TextReport {
public:
    TextReport(const Report& report, const Style& style) : report_{report}, style_{style} {}

    std::string render() && {
        const bool quiet = style_.detail == Style::Detail::quiet;
        const bool repaired = std::any_of(report_.results.begin(), report_.results.end(),
                                          [](const Result& result) { return result.repair; });
        if (quiet && report_.status() <= Status::pass && !repaired) return "";
        out_ = (report_.outlook ? "Preflight on " : "") + printable(report_.host) + "\n";
        if (report_.outlook && !quiet) out_ = render_job(*report_.outlook);
        if (verbose()) {
            write_checks();
        } else if (!quiet) {
            write_areas();
        }
        write_repairs();
        write_problems();
        if (report_.outlook && !quiet) out_ += render_prospects(*report_.outlook, style_.color);
        write_verdict();
        return std::move(out_);
    }

private:
    [[nodiscard]] bool verbose() const { return style_.detail == Style::Detail::verbose; }

    void write_row(Status status, std::string_view name, std::size_t width, std::string_view text) {
        const auto word = fmt::format("{:<5}", status == Status::pass ? "ok" : name_of(status));
        const auto head = fmt::format("  {} {:<{}}  ", painted(word, status, style_.color),
                                      printable(name), width);
        out_ += hanging(head, width + 10, text);
    }

    /// An area with a problem has its say below.
    void write_areas() {
        struct Area {
            Status status = Status::skip;
            Strings summaries[2];  // Of the checks that were skipped, and of those that passed.
        };
        std::map<std::string_view, Area> areas;
        for (const Result& result : report_.results) {
            Area& area = areas[area_of(result.check)];
            const Status status = result.status();
            area.status = std::max(area.status, status);
            Strings& summaries = area.summaries[status == Status::pass];
            const std::string summary = shortened(result.summary, 200);
            if (!summary.empty() && (summaries.empty() || summaries.back() != summary)) {
                summaries.push_back(summary);
            }
        }
        std::erase_if(areas, [](const auto& area) { return area.second.status > Status::pass; });
        std::size_t width = 7;
        for (const auto& [name, area] : areas) width = std::max(width, name.size());
        for (const auto& [name, area] : areas) {
            const std::span<const std::string> all = area.summaries[area.status == Status::pass];
            const std::size_t shown =
                std::min<std::size_t>(all.size(), area.status == Status::pass ? 6 : 2);
            std::string text = join(all.first(shown), "; ");
            if (shown < all.size()) text += fmt::format("; and {} more", all.size() - shown);
            write_row(area.status, name, width, text);
        }
    }

    void write_checks() {
        std::size_t width = 0;
        for (const Result& result : report_.results) width = std::max(width, result.check.size());
        for (const Result& result : report_.results) {
            const bool names_itself = result.name.empty() || contains(result.summary, result.name);
            write_row(result.status(), result.check, width,
                      names_itself ? result.summary : result.name + ": " + result.summary);
            const auto detail = [&](std::string_view label, const std::string& text) {
                if (!text.empty())
                    out_ += hanging(fmt::format("{:>{}}  ", label, width + 8), width + 10, text);
            };
            for (const auto& note : result.notes) detail("note", note);
            detail("facts", members_of(result.facts));
            detail("metrics", members_of(result.metrics));
        }
    }

    void write_field(std::string_view label, std::string_view text) {
        out_ += labelled_field(field_indent, label, text);
    }

    void write_finding(const Result& result, const Finding& finding) {
        const bool waived = !finding.waived.empty();
        const auto word =
            fmt::format("{:<5}", waived ? "waived" : uppercase(name_of(finding.status)));
        const bool named = finding.subject.empty() || finding.subject == result.name;
        const std::string what =
            named ? label_of(result.check, result.name) : result.check + " " + finding.subject;
        out_ +=
            "\n" +
            hanging(painted(word, waived ? Status::skip : finding.status, style_.color) + " ", 6,
                    fmt::format("{}: {}", shortened(what, 200), shortened(finding.title, 200)));
        write_field("found", finding.observed);
        out_ += render_advice(finding, field_indent, verbose());
    }

    void write_repairs() {
        for (const Result& result : report_.results) {
            if (!result.repair) continue;
            const auto& [command, before, outcome, cured] = *result.repair;
            out_ += "\n" +
                    hanging(painted(cured ? "FIXED" : "TRIED", cured ? Status::pass : Status::warn,
                                    style_.color) +
                                " ",
                            6, fmt::format("{}: {}", label_of(result.check, result.name), before));
            write_field("ran", command);
            write_field("result", fmt::format("it {}, and the check {}", outcome,
                                              cured ? "no longer fails" : "still fails"));
        }
    }

    /// Findings of one kind stay together, and the gravest kind comes last, next to the verdict.
    void write_problems() {
        using Kind = std::tuple<int, std::string_view, std::string_view>;
        std::map<Kind, std::vector<Located>> kinds;
        for (const Result& result : report_.results) {
            for (const Finding& finding : result.findings) {
                const int gravity = finding.waived.empty() ? static_cast<int>(finding.status) : 0;
                if (gravity == 0 && style_.detail == Style::Detail::quiet) continue;
                kinds[{gravity, result.check, finding.code}].push_back({&result, &finding});
            }
        }
        for (const auto& [kind, all] : kinds) {
            const std::size_t shown = verbose() || all.size() <= shown_of_a_kind ? all.size() : 1;
            Strings others;
            for (const auto& [result, finding] : all) {
                if (others.size() < shown) write_finding(*result, *finding);
                others.push_back(finding->subject.empty() ? label_of(result->check, result->name)
                                                          : finding->subject);
            }
            if (shown == all.size()) continue;
            write_field("likewise",
                        join_some(std::span{others}.subspan(shown), 12) + "  (-v shows each)");
        }
    }

    void write_verdict() {
        std::map<Status, std::size_t> counts;
        const Result* worst = nullptr;
        for (const Result& result : report_.results) {
            ++counts[result.status()];
            if (result.status() > (worst == nullptr ? Status::pass : worst->status()))
                worst = &result;
        }
        Strings parts{fmt::format("{} passed", counts[Status::pass])};
        if (const auto n = counts[Status::fail]) parts.push_back(fmt::format("{} failed", n));
        if (const auto n = counts[Status::error]) parts.push_back(plural(n, "error"));
        if (const auto n = counts[Status::warn]) parts.push_back(fmt::format("{} warned", n));
        if (const auto n = counts[Status::skip]) parts.push_back(fmt::format("{} skipped", n));
        const Status status = report_.status();
        out_ +=
            fmt::format("\n{}: {} ({}).", painted(uppercase(name_of(status)), status, style_.color),
                        join(parts, ", "), format_duration(report_.duration));
        if (worst != nullptr && area_of(worst->check) != "setup") {
            out_ += " More: cluster-check explain " + shell_quote(worst->check);
        }
        out_ += "\n";
    }

    const Report& report_;
    const Style& style_;
    std::string out_;
};

}  // namespace

std::string render_text(const Report& report, const Style& style) {
    return TextReport{report, style}.render();
}

}  // namespace cluster_check
