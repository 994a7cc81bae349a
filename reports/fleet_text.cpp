// A fleet's report for people: each distinct problem once, with its nodes, and the verdict last.
#include <fmt/core.h>

#include "core/escape.h"
#include "reports/format.h"
#include "reports/layout.h"
#include "reports/text_outlook.h"

namespace cluster_check {
namespace {

class FleetText {
public:
    FleetText(const Fleet& fleet, const Style& style) : fleet_{fleet}, style_{style} {}

    std::string render() && {
        const bool quiet = style_.detail == Style::Detail::quiet;
        if (quiet && fleet_.status() <= Status::pass) return "";
        if (fleet_.outlook && !quiet) {
            Outlook job = *fleet_.outlook;
            job.machine = plural(fleet_.asked.count, "node");
            out_ = render_job(job);
        }
        write_head();
        write_problems(false);
        write_outliers();
        write_unanswered();
        write_bad_lines();
        if (!quiet) write_problems(true);
        for (const auto& note : fleet_.notes) write_row("note", Status::skip, note);
        write_verdict();
        return std::move(out_);
    }

private:
    static constexpr std::size_t indent = 11;

    [[nodiscard]] bool verbose() const { return style_.detail == Style::Detail::verbose; }
    [[nodiscard]] std::size_t shown_of(std::size_t count, std::size_t most) const {
        return verbose() ? count : std::min(count, most);
    }

    /// Thousands of scattered nodes fold into pages of text.
    [[nodiscard]] std::string list(const NodeGroup& nodes, std::size_t room = 200) const {
        if (verbose() || nodes.names.size() <= room) return nodes.names;
        const auto end = std::min(nodes.names.rfind(',', room), room);
        return fmt::format("{},... ({})", nodes.names.substr(0, end), plural(nodes.count, "node"));
    }

    void write_row(std::string_view word, Status status, std::string_view text) {
        if (!std::exchange(has_rows_, true)) out_ += "\n";
        const auto head = painted(word, status, style_.color).append(indent - word.size(), ' ');
        out_ += hanging(head, indent, text);
    }

    void write_field(std::string_view label, std::string_view text) {
        out_ += labelled_field(indent, label, text);
    }

    void write_head() {
        const std::string asked = list(fleet_.asked);
        out_ += fmt::format("{}{} asked, {} answered, {} healthy\n",
                            asked.empty() ? "" : printable(asked) + "  ", fleet_.asked.count,
                            fleet_.answered, fleet_.healthy.count);
        if (fleet_.kinds.size() < 2 || style_.detail == Style::Detail::quiet) return;
        const std::size_t shown = shown_of(fleet_.kinds.size(), 8);
        for (const auto& [nodes, facts] : std::span{fleet_.kinds}.first(shown)) {
            Strings traits;
            for (const auto& [name, value] : facts.members()) {
                traits.push_back(name + " " + describe_value(name, value));
            }
            out_ += hanging("  kind     ", indent,
                            list(nodes, 60) + "  " + join_some(traits, verbose() ? 20 : 3));
        }
        if (const std::size_t more = fleet_.kinds.size() - shown) {
            out_ += fmt::format("{:{}}and {} more\n", "", indent, more);
        }
    }

    void write_problem(const FleetProblem& problem) {
        const Finding& finding = problem.finding;
        const bool waived = !finding.waived.empty();
        std::string what = label_of(problem.check, problem.name);
        if (!finding.subject.empty() && finding.subject != problem.name) {
            what += "  " + shortened(finding.subject, 200);
        }
        if (!finding.title.empty()) what += ": " + shortened(finding.title, 200);
        write_row(waived ? "waived" : uppercase(name_of(finding.status)),
                  waived ? Status::skip : finding.status, list(problem.nodes) + "  " + what);
        const std::size_t shown = shown_of(problem.cases.size(), 3);
        for (const auto& one : std::span{problem.cases}.first(shown)) {
            const bool alone = problem.cases.size() == 1;
            std::string text = alone ? one.observed : list(one.nodes, 40) + ": " + one.observed;
            if (one.expected != finding.expected) text += " (expected " + one.expected + ")";
            write_field(&one == problem.cases.data() ? "found" : "", text);
        }
        if (const std::size_t more = problem.cases.size() - shown) {
            write_field("", fmt::format("and {} more  (-v shows each)", more));
        }
        out_ += render_advice(finding, indent, verbose());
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
        write_field("likewise", fmt::format("{}  {}  (-v shows each)", list(NodeGroup::of(nodes)),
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
            write_row("DIFFERS", Status::warn, list(all[first].nodes) + "  " + line_of(all[first]));
            for (const Outlier& outlier : std::span{all}.subspan(first + 1, shown - 1)) {
                write_field("also", line_of(outlier));
            }
            if (const std::size_t more = end - first - shown) {
                write_field("", fmt::format("and {} more  (-v shows each)", more));
            }
        }
        if (entries > 30 && !verbose()) {
            write_row("DIFFERS", Status::warn,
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
            write_row("NO ANSWER", Status::error, list(nodes) + "  " + shortened(reason, 500));
        }
        Strings others;
        for (const FleetNode& node : fleet_.nodes) {
            if (node.unanswered >= shown) others.push_back(node.name);
        }
        if (others.empty()) return;
        write_row("NO ANSWER", Status::error,
                  list(NodeGroup::of(others)) + "  for other reasons  (-v shows each)");
    }

    void write_bad_lines() {
        const std::size_t shown = shown_of(fleet_.bad_lines.size(), 10);
        for (const BadLine& bad : std::span{fleet_.bad_lines}.first(shown)) {
            write_row("BAD INPUT", Status::error, describe(bad));
        }
        if (const auto more = fleet_.bad_line_count - shown) {
            write_row("BAD INPUT", Status::error, fmt::format("and {} more", more));
        }
    }

    void write_verdict() {
        Strings parts;
        if (const NodeGroup& nodes = fleet_.attention; nodes.count > 0) {
            parts.push_back(fmt::format("{} attention: {}",
                                        plural(nodes.count, "node needs", "nodes need"),
                                        printable(list(nodes))));
        } else if (fleet_.status() == Status::skip) {
            parts.emplace_back("no check applies to these nodes");
        } else {
            parts.emplace_back(fleet_.nodes.empty() ? "no node reported"
                                                    : "no node needs attention");
        }
        if (const auto bad = fleet_.bad_line_count) {
            parts.push_back(plural(bad, "part") + " of the input could not be read");
        }
        const Status status = fleet_.status();
        out_ += fmt::format("\n{}: {}\n", painted(uppercase(name_of(status)), status, style_.color),
                            join(parts, "; "));
    }

    const Fleet& fleet_;
    const Style& style_;
    std::string out_;
    bool has_rows_ = false;
};

}  // namespace

std::string render_fleet_text(const Fleet& fleet, const Style& style) {
    return FleetText{fleet, style}.render();
}

}  // namespace cluster_check
