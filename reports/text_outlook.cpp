#include "reports/text_outlook.h"

#include <fmt/core.h>

#include "core/escape.h"
#include "reports/layout.h"

namespace cluster_check {
namespace {

std::string labelled(std::string_view label, const Strings& items) {
    std::string out;
    for (const auto& item : items)
        out += hanging(fmt::format("  {:<16}", out.empty() ? label : ""), 18, item);
    return out;
}

}  // namespace

std::string render_job(const Outlook& outlook) {
    std::string out = fmt::format("Preflight on {}\n", printable(outlook.machine));
    out += labelled("understood", outlook.understood);
    out += labelled("assumed", outlook.assumed);
    out += labelled("not understood", outlook.not_understood);
    for (const auto& budget : outlook.budgets) {
        const auto at = budget.find(" needed: ");
        out += labelled(printable(budget.substr(0, at)),
                        {budget.substr(std::min(at + 9, budget.size()))});
    }
    return out + "\n";
}

std::string render_prospects(const Outlook& outlook, bool color) {
    std::string out;
    if (!outlook.not_tried.empty()) {
        out += "\n" + hanging("", 0,
                              fmt::format("Not tried, because they start programs: {}. Add "
                                          "--profile full, or --with CHECK.",
                                          join(outlook.not_tried, ", ")));
    }
    if (!outlook.ask_elsewhere.empty()) {
        out += fmt::format(
            "\nA job on a compute node has other limits and settings than this shell. To ask "
            "there:\n  {}\n",
            printable(outlook.ask_elsewhere));
    }
    if (!outlook.analyses.empty()) out += "\nKinds of analysis\n";
    for (const auto& [kind, works, why] : outlook.analyses) {
        const Status status = !works ? Status::error : *works ? Status::pass : Status::warn;
        const auto word = fmt::format("{:<7}", !works ? "unknown" : *works ? "works" : "no");
        out += hanging(fmt::format("  {:<18} {}  ", printable(kind), painted(word, status, color)),
                       30, why);
    }
    return out;
}

}  // namespace cluster_check
