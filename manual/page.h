// A page of the manual, written once and given out as Markdown or as a man page.
#pragma once

#include "core/text.h"

namespace cluster_check::manual {

/// An entry of a list: an option, a parameter, a finding.
struct Term {
    std::string name;
    std::string text;
    std::string detail;    ///< A few words beside the name, such as its kind.
    bool section = false;  ///< The name is also that of a section, to link to.
};

/// Everything given to a page is plain text; the page escapes it.
class Page {
public:
    virtual ~Page() = default;

    virtual void section(std::string_view title) = 0;
    virtual void subsection(std::string_view title) = 0;
    /// `columns` head the name, the text and, if there are three, the detail.
    virtual void terms(const Strings& columns, const std::vector<Term>& terms) = 0;
    /// Paragraphs and indented examples, as in a check's Manual.
    void prose(std::string_view body);

    [[nodiscard]] const std::string& text() const { return out_; }

protected:
    virtual void paragraph(std::string_view text) = 0;
    virtual void example(const Strings& rows) = 0;

    std::string out_;
};

class MarkdownPage final : public Page {
public:
    /// `comment` is for those who would edit the file.
    MarkdownPage(std::string_view title, std::string_view comment);

    void section(std::string_view title) override;
    void subsection(std::string_view title) override;
    void terms(const Strings& columns, const std::vector<Term>& terms) override;

private:
    void paragraph(std::string_view text) override;
    void example(const Strings& rows) override;
};

class ManPage final : public Page {
public:
    ManPage(std::string_view name, int chapter, std::string_view purpose, std::string_view date);

    void section(std::string_view title) override;
    void subsection(std::string_view title) override;
    void terms(const Strings& columns, const std::vector<Term>& terms) override;

private:
    void paragraph(std::string_view text) override;
    void example(const Strings& rows) override;
    void start_block();

    bool after_heading_ = false;
};

}  // namespace cluster_check::manual
