// cluster-check [CHECK...], and cluster-check snapshot, which records the same run.
#include "cli/output.h"

namespace cluster_check {

int check_command(const Options& options) {
    Request request = options.request;
    request.selection.checks = options.operands;
    return emit_report(options, Run{std::move(request)}.report());
}

int snapshot_command(const Options& options) {
    if (options.output.empty()) throw BadInput{"snapshot needs -o FILE, or -o - for stdout"};
    if (options.request.repair)
        throw BadInput{"a snapshot records the node as it is, so it takes no --repair"};
    Request request = options.request;
    request.selection.checks = options.operands;
    const auto [report, text] = Run{std::move(request)}.record();
    // Whatever the node's state, a snapshot that was written is a success.
    const int status = emit(options, text);
    if (status == exit_ok && options.detail != Style::Detail::quiet) {
        complain(fmt::format(
            "recorded {} on {}, with the verdict {}. To see the report: cluster-check --replay {}",
            plural(report.results.size(), "check"), report.host, name_of(report.status()),
            shell_quote(options.output)));
    }
    return status;
}

}  // namespace cluster_check
