#include "reports/diff_text.h"

#include <fmt/core.h>

#include "core/escape.h"
#include "reports/rows.h"

namespace cluster_check {
namespace {

std::string describe_step(const Change& change) {
    if (change.type == Change::Type::status) {
        return fmt::format("{} -> {}", change.before.text_or("not run"),
                           change.after.text_or("not run"));
    }
    const std::string name = shortened(change.name, 100);
    if (const auto words = describe_word_changes(change.before, change.after); !words.empty()) {
        return fmt::format("{} now {}", name, words);
    }
    const bool example = change.type == Change::Type::metric && change.nodes.count > 1;
    return fmt::format("{} {} -> {}{}", name, describe_value(name, change.before),
                       describe_value(name, change.after), example ? " on the first" : "");
}

void write_changed_finding(Rows& rows, const Change& change, const Finding& finding) {
    const bool cured = change.type == Change::Type::cured;
    const std::string word = cured ? "CURED"
                             : !finding.waived.empty()
                                 ? "waived"
                                 : "NEW " + uppercase(name_of(finding.status));
    rows.row(word, change.status(),
             rows.list(change.nodes) + "  " + headline_of(change.check, change.instance, finding));
    const std::string first = change.nodes.count > 1 ? " (on the first)" : "";
    rows.field(cured ? "was" : "found", finding.observed + first);
    if (cured) return;
    rows.field("was", change.before.text_or(""));
    rows.advice(finding);
}

void write_change(Rows& rows, const Change& change) {
    const std::string nodes = rows.list(change.nodes);
    if (change.finding) return write_changed_finding(rows, change, *change.finding);
    if (change.type == Change::Type::missing) {
        rows.row("MISSING", change.status(),
                 nodes + "  no report now; was " + change.before.text());
    } else if (change.type == Change::Type::added) {
        rows.row("ADDED", change.status(),
                 nodes + "  no report before; now " + change.after.text());
    } else {
        rows.row("CHANGED", change.status(),
                 fmt::format("{}  {}  {}", nodes, label_of(change.check, change.instance),
                             describe_step(change)));
    }
}

}  // namespace

std::string render_diff_text(const Diff& diff, const Style& style) {
    const bool same = diff.changes.empty() && diff.bad_line_count == 0;
    if (same && style.detail == Style::Detail::quiet) return "";
    Rows rows{style};
    for (const auto& [word, side] : {std::pair{"old", &diff.before}, {"new", &diff.after}}) {
        rows.text += hanging(fmt::format("{}  ", word), 5,
                             rows.list(side->nodes) + "  " + shortened(side->time, 40));
    }
    const std::size_t shown = rows.shown_of(diff.changes.size(), 60);
    for (const Change& change : std::span{diff.changes}.first(shown)) write_change(rows, change);
    rows.more(diff.changes.size() - shown);
    rows.bad_lines(diff.bad_lines, diff.bad_line_count);
    rows.verdict(diff.status(),
                 diff.changes.empty()
                     ? "nothing changed"
                     : fmt::format("{} on {}: {}", plural(diff.changes.size(), "change"),
                                   plural(diff.changed.count, "node"), rows.list(diff.changed)),
                 diff.bad_line_count);
    return std::move(rows.text);
}

}  // namespace cluster_check
