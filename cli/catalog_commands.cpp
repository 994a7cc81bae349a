// cluster-check list, and cluster-check explain. Neither runs a check.
#include "cli/manual.h"
#include "cli/output.h"
#include "core/lists.h"

namespace cluster_check {
namespace {

std::vector<const Check*> checks_named(const Catalog& catalog, const Strings& names) {
    if (names.empty()) return catalog.all();
    std::vector<const Check*> checks;
    for (const auto& name : names) {
        for (const Check* check : catalog.select(name)) {
            add_once(checks, check);
        }
    }
    return checks;
}

std::string catalog_json(std::span<const Check* const> checks) {
    Json all = Json::array();
    for (const Check* check : checks) all.push(manual_json(*check));
    return Json::object({{"schema", 1}, {"kind", "catalog"}, {"checks", all}}).dump() + "\n";
}

std::string catalog_table(std::span<const Check* const> checks) {
    std::size_t width = 5;
    for (const Check* check : checks) width = std::max(width, check->id.size());
    const auto row = [&](std::string_view id, std::string_view scope, std::string_view profile,
                         std::string_view summary) {
        return fmt::format("{:<{}}  {:<7}  {:<7}  {}\n", printable(id), width, scope, profile,
                           printable(summary));
    };
    std::string out = row("CHECK", "SCOPE", "PROFILE", "PASSES WHEN");
    for (const Check* check : checks)
        out += row(check->id, name_of(check->scope), profile_of(*check), check->summary);
    return out;
}

}  // namespace

int list_command(const Options& options) {
    const Run run{options.request};
    const auto checks = checks_named(run.catalog(), options.operands);
    for (const Result& trouble : run.site().troubles) complain(trouble.summary);
    return emit(options,
                options.format->name == "json" ? catalog_json(checks) : catalog_table(checks),
                run.site().troubles.empty() ? exit_ok : exit_untold);
}

int explain_command(const Options& options) {
    if (options.operands.empty())
        throw BadInput{"explain which check? 'cluster-check list' names them"};
    // The manual is wanted most when the config is wrong.
    Request request{.site = options.request.site};
    request.site.config = "/dev/null";
    const Run run{request};
    const auto checks = checks_named(run.catalog(), options.operands);
    if (options.format->name == "json") return emit(options, catalog_json(checks));
    Strings pages;
    for (const Check* check : checks) pages.push_back(manual_text(*check));
    return emit(options, join(pages, "\n\n"));
}

}  // namespace cluster_check
