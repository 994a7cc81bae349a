// cluster-check [CHECK...]
#include "cli/output.h"

namespace cluster_check {

int check_command(const Options& options) {
    Request request = options.request;
    request.selection.checks = options.operands;
    const Report report = Run{std::move(request)}.report();
    return emit(options, options.format->render(report, style_for(options)),
                exit_status_of(report, options.strict));
}

}  // namespace cluster_check
