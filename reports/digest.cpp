#include "reports/digest.h"

#include <fmt/core.h>

#include "core/escape.h"
#include "reports/layout.h"

namespace cluster_check {

StatusCounts::StatusCounts(const Report& report) {
    for (const Result& result : report.results) ++counts[static_cast<int>(result.status())];
}

StatusCounts::StatusCounts(const Fleet& fleet) {
    for (const FleetNode& node : fleet.nodes) {
        ++(node.unanswered ? unanswered : counts[static_cast<int>(node.status)]);
    }
}

std::string headline(std::string_view check, std::string_view name, const Finding& finding) {
    std::string text = label_of(check, name);
    if (!finding.subject.empty() && finding.subject != name) {
        text += " " + shortened(finding.subject, 200);
    }
    return text + ": " + shortened(finding.title.empty() ? finding.code : finding.title, 200);
}

std::string headline(const Outlier& outlier) {
    return label_of(outlier.check, outlier.instance) + ": " + describe(outlier);
}

std::string markup_text(std::string_view text) {
    // The last two are U+FFFE and U+FFFF, which XML forbids.
    static constexpr std::pair<std::string_view, std::string_view> escapes[] = {
        {"&", "&amp;"},
        {"<", "&lt;"},
        {">", "&gt;"},
        {"\"", "&quot;"},
        {"\xef\xbf\xbe", R"(\xef\xbf\xbe)"},
        {"\xef\xbf\xbf", R"(\xef\xbf\xbf)"},
    };
    Strings safe;
    for (const auto line : split(text, '\n')) safe.push_back(printable(line));
    std::string out = join(safe, "\n");
    for (const auto& [raw, escaped] : escapes) out = replaced(out, raw, escaped);
    return out;
}

}  // namespace cluster_check
