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

std::string label_of(std::string_view check, std::string_view name) {
    return name.empty() ? std::string{check} : fmt::format("{} ({})", check, name);
}

std::string labelled_field(std::size_t indent, std::string_view label, std::string_view text) {
    constexpr std::size_t longest_text = 2000;
    if (text.empty()) return "";
    return hanging(fmt::format("{:{}}{:<10}", "", indent, label), indent + 10,
                   shortened(text, longest_text));
}

std::string render_advice(const Finding& finding, std::size_t indent, bool verbose) {
    if (!finding.waived.empty()) return labelled_field(indent, "reason", finding.waived);
    std::string out;
    const auto field = [&](std::string_view label, std::string_view text) {
        out += labelled_field(indent, label, text);
    };
    if (finding.expected != "an answer") field("expected", finding.expected);
    if (verbose) {
        field("source", finding.source);
        field("code", finding.code);
        if (finding.action) field("action", name_of(*finding.action));
    }
    for (const Remedy& remedy : finding.remedies) {
        field(remedy.who == Who::user ? "you" : "admin",
              remedy.text + (remedy.verified ? " (Tried here; it works.)" : ""));
        // On one line however long, so that it can be pasted.
        if (remedy.command.empty()) continue;
        out += fmt::format("{:{}}{}\n", "", indent + 12, printable(remedy.command));
    }
    return out;
}

}  // namespace cluster_check
