// A fleet's report for people: each distinct problem once, with its nodes, and the verdict last.
#include <fmt/core.h>

#include "core/escape.h"
#include "reports/rows.h"
#include "reports/text_outlook.h"

namespace cluster_check {
namespace {

class FleetText : Rows {
public:
    FleetText(const Fleet& fleet, const Style& style)
        : Rows{style}, fleet_{fleet}, quiet_{style.detail == Style::Detail::quiet} {}

    std::string render() && {
        if (quiet_ && fleet_.status() <= Status::pass) return "";
        if (fleet_.outlook && !quiet_) {
            Outlook job = *fleet_.outlook;
            job.machine = plural(fleet_.asked.count, "node");
            text = render_job(job);
        }
        write_head();
        write_problems(false);
        write_outliers();
        write_unanswered();
        bad_lines(fleet_.bad_lines, fleet_.bad_line_count);
        if (!quiet_) write_problems(true);
        for (const auto& note : fleet_.notes) row("note", Status::skip, note);
        verdict(fleet_.status(), conclusion(), fleet_.bad_line_count);
        return std::move(text);
    }

private:
    void write_head() {
        const std::string asked = list(fleet_.asked);
        text += fmt::format("{}{} asked, {} answered, {} healthy\n",
                            asked.empty() ? "" : printable(asked) + "  ", fleet_.asked.count,
                            fleet_.answered, fleet_.healthy.count);
        if (fleet_.kinds.size() < 2 || quiet_) return;
        const std::size_t shown = shown_of(fleet_.kinds.size(), 8);
        for (const auto& [nodes, facts] : std::span{fleet_.kinds}.first(shown)) {
            Strings traits;
            for (const auto& [name, value] : facts.members()) {
                traits.push_back(name + " " + describe_value(name, value));
            }
            text += hanging("  kind     ", indent, list(nodes, 60) + "  " + join(traits, ", "));
        }
        if (const std::size_t rest = fleet_.kinds.size() - shown) {
            text += fmt::format("{:{}}and {} more\n", "", indent, rest);
        }
    }

    void write_problem(const FleetProblem& problem) {
        const Finding& finding = problem.finding;
        const bool waived = !finding.waived.empty();
        row(waived ? "waived" : uppercase(name_of(finding.status)),
            waived ? Status::skip : finding.status,
            list(problem.nodes) + "  " + headline_of(problem.check, problem.name, finding));
        const std::size_t shown = shown_of(problem.cases.size(), 3);
        for (const auto& one : std::span{problem.cases}.first(shown)) {
            const bool alone = problem.cases.size() == 1;
            std::string found = alone ? one.observed : list(one.nodes, 40) + ": " + one.observed;
            if (one.expected != finding.expected) found += " (expected " + one.expected + ")";
            field(&one == problem.cases.data() ? "found" : "", found);
        }
        more(problem.cases.size() - shown);
        advice(finding);
    }

    /// Many subjects with one code, such as a process on each node, are one problem to a reader.
    void write_problems(bool waived) {
        const auto alike = [](const FleetProblem& a, const FleetProblem& b) {
            return a.check == b.check && a.finding.code == b.finding.code &&
                   a.finding.status == b.finding.status &&
                   a.finding.waived.empty() == b.finding.waived.empty();
        };
        const auto& all = fleet_.problems;
        for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
            while (end < all.size() && alike(all[first], all[end])) ++end;
            if (all[first].finding.waived.empty() == waived) continue;
            const std::size_t shown = verbose() || end - first <= 3 ? end - first : 1;
            for (const auto& problem : std::span{all}.subspan(first, shown)) write_problem(problem);
            if (first + shown < end) write_likewise(first + shown, end);
        }
    }

    void write_likewise(std::size_t first, std::size_t end) {
        Strings nodes;
        for (const FleetNode& node : fleet_.nodes) {
            const auto among = [&](const auto& own) {
                return own.problem >= first && own.problem < end;
            };
            if (std::any_of(node.problems.begin(), node.problems.end(), among)) {
                nodes.push_back(node.name);
            }
        }
        Strings subjects;
        for (const auto& problem : std::span{fleet_.problems}.subspan(first, end - first)) {
            const std::string& subject = problem.finding.subject;
            subjects.push_back(shortened(subject.empty() ? problem.name : subject, 60));
        }
        field("likewise", fmt::format("{}  {}  (-v shows each)", list(NodeGroup::of(nodes)),
                                      join_some(subjects, 5)));
    }

    /// The outliers of one set of nodes are next to each other, and make one entry.
    void write_outliers() {
        const auto& all = fleet_.outliers;
        std::size_t entries = 0;
        for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
            while (end < all.size() && all[end].nodes.names == all[first].nodes.names) ++end;
            if (++entries > 30 && !verbose()) continue;
            const std::size_t shown = shown_of(end - first, 4);
            row("DIFFERS", Status::warn, list(all[first].nodes) + "  " + line_of(all[first]));
            for (const Outlier& outlier : std::span{all}.subspan(first + 1, shown - 1)) {
                field("also", line_of(outlier));
            }
            more(end - first - shown);
        }
        if (entries > 30 && !verbose()) {
            row("DIFFERS", Status::warn,
                fmt::format("and {} more sets of nodes  (-v shows each)", entries - 30));
        }
    }

    /// An inventory's facts, such as "bios", need no introduction. "soft" does.
    static std::string line_of(const Outlier& outlier) {
        if (outlier.check.ends_with(".inventory")) return describe(outlier);
        return label_of(outlier.check, outlier.instance) + "  " + describe(outlier);
    }

    void write_unanswered() {
        const std::size_t shown = shown_of(fleet_.unanswered.size(), 20);
        for (const auto& [nodes, reason] : std::span{fleet_.unanswered}.first(shown)) {
            row("NO ANSWER", Status::error, list(nodes) + "  " + shortened(reason, 500));
        }
        Strings others;
        for (const FleetNode& node : fleet_.nodes) {
            if (node.unanswered >= shown) others.push_back(node.name);
        }
        if (others.empty()) return;
        row("NO ANSWER", Status::error,
            list(NodeGroup::of(others)) + "  for other reasons  (-v shows each)");
    }

    [[nodiscard]] std::string conclusion() const {
        if (const NodeGroup& nodes = fleet_.attention; nodes.count > 0) {
            return fmt::format("{} attention: {}", plural(nodes.count, "node needs", "nodes need"),
                               list(nodes));
        }
        if (fleet_.status() == Status::skip) return "no check applies to these nodes";
        return fleet_.nodes.empty() ? "no node reported" : "no node needs attention";
    }

    const Fleet& fleet_;
    bool quiet_;
};

}  // namespace

std::string render_fleet_text(const Fleet& fleet, const Style& style) {
    return FleetText{fleet, style}.render();
}

}  // namespace cluster_check
