#include "cli/output.h"

#include <unistd.h>

#include <cstdlib>

#include "runner/errand.h"
#include "sys/fd.h"
#include "sys/system.h"

namespace cluster_check {

void complain(std::string_view message) {
    sys::write_all(STDERR_FILENO, fmt::format("cluster-check: {}\n", printable(message)));
}

int emit(const Options& options, std::string_view text, int status) {
    const std::string trouble = deliver(options.output, text, options.request.patience());
    if (trouble.empty()) return status;
    complain(trouble);
    return status == exit_ok ? exit_untold : status;
}

int emit_report(const Options& options, const Report& report) {
    const Format& format = *options.format;
    return emit(options, format.render(report, style_for(options)),
                format.exit_status != nullptr ? format.exit_status(report.status())
                                              : exit_status_of(report, options.strict));
}

Style style_for(const Options& options) {
    const auto fd = options.output.empty() ? STDOUT_FILENO : sys::descriptor_named(options.output);
    const bool terminal = fd && ::isatty(*fd) == 1 && sys::own_variable("TERM") != "dumb";
    return {options.detail,
            options.color.value_or(terminal && sys::own_variable("NO_COLOR").empty()),
            options.strict};
}

int exit_status_of(const Report& report, bool strict) {
    const auto warns = [](const Result& result) {
        return std::any_of(result.findings.begin(), result.findings.end(),
                           [](const Finding& finding) {
                               return finding.status == Status::warn && finding.waived.empty();
                           });
    };
    return exit_status_of(report.status(), strict && std::any_of(report.results.begin(),
                                                                 report.results.end(), warns));
}

int exit_status_of(Status status, bool warning_counts) {
    if (status == Status::fail || warning_counts) return exit_failure;
    return status == Status::error ? exit_untold : exit_ok;
}

}  // namespace cluster_check
