#include "cli/fleet_output.h"

namespace cluster_check {

int emit_fleet(const Options& options, const Fleet& fleet) {
    const int status = options.format->exit_status != nullptr
                           ? options.format->exit_status(fleet.status())
                           : exit_status_of(fleet, options.strict);
    const std::string& which = options.fleet.print;
    if (which.empty()) {
        return emit(options, options.format->render_fleet(fleet, style_for(options)), status);
    }
    const NodeGroup& nodes = which == "failed"    ? fleet.failed
                             : which == "healthy" ? fleet.healthy
                                                  : fleet.silent;
    return emit(options, nodes.count == 0 ? "" : printable(nodes.names) + "\n", status);
}

int exit_status_of(const Fleet& fleet, bool strict) {
    const Status status = fleet.status();
    if (status == Status::fail || (strict && fleet.warns())) return exit_failure;
    return status == Status::error ? exit_untold : exit_ok;
}

}  // namespace cluster_check
