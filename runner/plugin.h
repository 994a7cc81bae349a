// A site's executable as a check: a Nagios-style exit status and line, or one JSON result.
#pragma once

#include "checks/check.h"
#include "sys/command.h"

namespace cluster_check {

/// What every plugin's declaration has in common.
extern const Check plugin_template;

/// Writes down what a plugin's run means.
void judge_plugin(const std::string& program, const sys::Finished& finished, Verdict& verdict);

}  // namespace cluster_check
