#include "reports/rows.h"

#include <fmt/core.h>

#include "core/escape.h"

namespace cluster_check {

std::string Rows::list(const NodeGroup& nodes, std::size_t room) const {
    if (verbose() || nodes.names.size() <= room) return nodes.names;
    const auto end = std::min(nodes.names.rfind(',', room), room);
    return fmt::format("{},... ({})", nodes.names.substr(0, end), plural(nodes.count, "node"));
}

void Rows::row(std::string_view word, Status status, std::string_view what) {
    if (!std::exchange(has_rows_, true)) text += "\n";
    text += hanging(painted(word, status, style_.color).append(indent - word.size(), ' '), indent,
                    what);
}

void Rows::field(std::string_view label, std::string_view what) {
    text += labelled_field(indent, label, what);
}

void Rows::advice(const Finding& finding) { text += render_advice(finding, indent, verbose()); }

void Rows::more(std::size_t count) {
    if (count > 0) field("", fmt::format("and {} more  (-v shows each)", count));
}

void Rows::bad_lines(std::span<const BadLine> kept, std::uint64_t count) {
    const std::size_t shown = shown_of(kept.size(), 10);
    for (const BadLine& bad : kept.first(shown)) row("BAD INPUT", Status::error, describe(bad));
    if (count > shown) row("BAD INPUT", Status::error, fmt::format("and {} more", count - shown));
}

void Rows::verdict(Status status, std::string_view what, std::uint64_t bad_line_count) {
    text += fmt::format("\n{}: {}", painted(uppercase(name_of(status)), status, style_.color),
                        printable(what));
    if (bad_line_count > 0) {
        text += fmt::format("; {} of the input could not be read", plural(bad_line_count, "part"));
    }
    text += "\n";
}

std::string headline_of(std::string_view check, std::string_view name, const Finding& finding) {
    std::string what = label_of(check, name);
    if (!finding.subject.empty() && finding.subject != name) {
        what += "  " + shortened(finding.subject, 200);
    }
    if (!finding.title.empty()) what += ": " + shortened(finding.title, 200);
    return what;
}

}  // namespace cluster_check
