// Getting text to the user, and an exit status to the caller.
#pragma once

#include "cli/commands.h"

namespace cluster_check {

/// A line on stderr, under the program's name.
void complain(std::string_view message);

/// Writes to `--output` or stdout. Returns `status`, or a bad one if that fails.
int emit(const Options& options, std::string_view text, int status = exit_ok);

/// Renders and writes a report, and returns the exit status that it calls for.
int emit_report(const Options& options, const Report& report);

Style style_for(const Options& options);

int exit_status_of(const Report& report, bool strict);
/// `warning_counts` if there is a warning, and `--strict` was given.
int exit_status_of(Status status, bool warning_counts);

}  // namespace cluster_check
