#include "manual/page.h"

#include <cctype>

#include "cli/manual.h"
#include "reports/layout.h"

namespace cluster_check::manual {
namespace {

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

std::string markdown_escaped(std::string_view text) {
    std::string out;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool inside_word = i > 0 && i + 1 < text.size() && is_word_character(text[i - 1]) &&
                                 is_word_character(text[i + 1]);
        if (contains("\\`*<[|~$&", text.substr(i, 1)) || (text[i] == '_' && !inside_word))
            out += '\\';
        out += text[i];
    }
    return out;
}

/// Keeps a line of a paragraph from starting a list, a heading or a quotation.
std::string markdown_line(std::string_view line) {
    const std::string_view first = cut(line, ' ').first;
    const std::size_t digits = std::min(first.find_first_not_of("0123456789"), first.size());
    const std::string_view mark = first.substr(digits);
    const bool special = digits > 0 ? mark == "." || mark == ")"
                                    : mark.find_first_not_of("-+#=") == std::string_view::npos ||
                                          mark.starts_with('>');
    return fmt::format("{}{}{}\n", line.substr(0, digits), special ? "\\" : "",
                       line.substr(digits));
}

std::string markdown_name(const Term& term) {
    if (!term.section) return fmt::format("`{}`", term.name);
    std::string anchor = term.name;
    std::erase(anchor, '.');
    return fmt::format("[`{}`](#{})", term.name, anchor);
}

/// Quotes and dashes stay ASCII, so that they can be pasted into a shell.
std::string roff_escaped(std::string_view text) {
    constexpr std::string_view special = "\\-'`\"~^";
    constexpr std::string_view spelled[] = {"e", "-", "(aq", "(ga", "(dq", "(ti", "(ha"};
    std::string out = text.starts_with('.') ? "\\&" : "";
    for (const char c : text) {
        const auto place = special.find(c);
        out +=
            place == std::string_view::npos ? std::string{c} : fmt::format("\\{}", spelled[place]);
    }
    return out;
}

}  // namespace

void Page::prose(std::string_view body) {
    const std::string text = unwrapped(body);
    Strings rows;
    std::size_t indent = 0;
    const auto end_example = [&] {
        if (!rows.empty()) example(std::exchange(rows, {}));
    };
    for (const auto line : lines(text)) {
        if (line.starts_with(' ') && !trim(line).empty()) {
            if (rows.empty()) indent = line.find_first_not_of(' ');
            rows.emplace_back(line.substr(std::min(indent, line.find_first_not_of(' '))));
            continue;
        }
        end_example();
        if (!trim(line).empty()) paragraph(line);
    }
    end_example();
}

MarkdownPage::MarkdownPage(std::string_view title, std::string_view comment) {
    out_ = fmt::format("<!-- {} -->\n# {}\n", comment, markdown_escaped(title));
}

void MarkdownPage::section(std::string_view title) {
    out_ += fmt::format("\n## {}\n", markdown_escaped(title));
}

void MarkdownPage::subsection(std::string_view title) {
    out_ += fmt::format("\n### {}\n", markdown_escaped(title));
}

void MarkdownPage::terms(const Strings& columns, const std::vector<Term>& terms) {
    const bool detailed = columns.size() > 2;
    const auto row = [&](std::string_view name, std::string_view text, std::string_view detail) {
        out_ += detailed ? fmt::format("| {} | {} | {} |\n", name, detail, text)
                         : fmt::format("| {} | {} |\n", name, text);
    };
    out_ += '\n';
    row(columns[0], columns[1], columns.back());
    row("---", "---", "---");
    for (const Term& term : terms)
        row(markdown_name(term), markdown_escaped(term.text), markdown_escaped(term.detail));
}

void MarkdownPage::paragraph(std::string_view text) {
    const std::string wrapped = hanging("", 0, markdown_escaped(text));
    out_ += '\n';
    for (const auto line : lines(wrapped)) out_ += markdown_line(line);
}

void MarkdownPage::example(const Strings& rows) {
    out_ += fmt::format("\n```\n{}\n```\n", join(rows, "\n"));
}

ManPage::ManPage(std::string_view name, int chapter, std::string_view purpose,
                 std::string_view date) {
    // Neither hyphens nor padding: paths and options must read as they are typed.
    out_ = fmt::format(
        ".\\\" -*- coding: UTF-8 -*-\n.TH {} {} {} \"cluster\\-check {}\"\n.nh\n.ad l\n"
        ".SH NAME\n{} \\- {}\n",
        roff_escaped(uppercase(name)), chapter, date, CLUSTER_CHECK_VERSION, roff_escaped(name),
        roff_escaped(purpose));
}

void ManPage::section(std::string_view title) {
    out_ += fmt::format(".SH \"{}\"\n", roff_escaped(title));
    after_heading_ = true;
}

void ManPage::subsection(std::string_view title) {
    out_ += fmt::format(".SS \"{}\"\n", roff_escaped(title));
    after_heading_ = true;
}

void ManPage::terms(const Strings&, const std::vector<Term>& terms) {
    for (const Term& term : terms) {
        out_ += fmt::format(".TP\n\\fB{}\\fR", roff_escaped(term.name));
        if (!term.detail.empty()) out_ += fmt::format(" ({})", roff_escaped(term.detail));
        out_ += fmt::format("\n{}\n", roff_escaped(term.text));
    }
    after_heading_ = false;
}

void ManPage::start_block() {
    if (!std::exchange(after_heading_, false)) out_ += ".PP\n";
}

void ManPage::paragraph(std::string_view text) {
    start_block();
    out_ += roff_escaped(text) + "\n";
}

void ManPage::example(const Strings& rows) {
    start_block();
    out_ += ".RS 4\n.nf\n";
    for (const auto& row : rows) out_ += roff_escaped(row) + "\n";
    out_ += ".fi\n.RE\n";
}

}  // namespace cluster_check::manual
