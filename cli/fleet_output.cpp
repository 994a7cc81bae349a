#include "cli/fleet_output.h"

#include "core/nodeset.h"

namespace cluster_check {
namespace {

/// A saved report may call its host anything, such as "cn[1-999]", "ALL" or an option.
bool is_plain_host(std::string_view name) {
    return is_alphanumeric(name, "._-:") && !name.starts_with('-') && lowercase(name) != "all";
}

/// Slurm 22.05 takes no text after the last bracket, as in "cn[1-2]-ib", so those stay unfolded.
std::string fold_for_slurm(const Strings& names) {
    Strings terms;
    Strings foldable;
    for (const auto& name : names) {
        const bool suffix =
            contains(name, ".") || name.find_last_of("0123456789") + 1 != name.size();
        (suffix ? terms : foldable).push_back(name);
    }
    if (!foldable.empty()) terms.insert(terms.begin(), fold_names(std::move(foldable)));
    return join(terms, ",");
}

}  // namespace

int emit_fleet(const Options& options, const Fleet& fleet) {
    const int status = options.format->exit_status != nullptr
                           ? options.format->exit_status(fleet.status())
                           : exit_status_of(fleet, options.strict);
    const std::string& which = options.fleet.print;
    if (which.empty()) {
        return emit(options, options.format->render_fleet(fleet, style_for(options)), status);
    }
    Strings names;
    for (const FleetNode& node : fleet.nodes) {
        const bool wanted = which == "failed"    ? node.status == Status::fail
                            : which == "healthy" ? node.healthy()
                                                 : node.unanswered.has_value();
        if (wanted && is_plain_host(node.name)) {
            names.push_back(node.name);
        } else if (wanted) {
            complain(fmt::format("left out '{}', which is no host name", shortened(node.name, 80)));
        }
    }
    for (const BadLine& bad : fleet.bad_lines) complain(describe(bad));
    return emit(options, names.empty() ? "" : fold_for_slurm(names) + "\n", status);
}

int exit_status_of(const Fleet& fleet, bool strict) {
    return exit_status_of(fleet.status(), strict && fleet.warns());
}

}  // namespace cluster_check
