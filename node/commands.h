// Finding and running the node's programs.
#pragma once

#include "node/node.h"
#include "sys/command.h"

namespace cluster_check {

using sys::Command;
using sys::Finished;

/// Runs a program until it ends, `timeout` passes, or the check's time is nearly up. Throws Skip
/// on a captured tree, and Unreadable if no process can be started.
///
/// All of its output is evidence. Where that may hold a secret, or the command needs temporary
/// files, write a probe that calls sys::run_command and replies with less.
Finished run_program(const Node& node, const Command& command,
                     std::optional<Duration> timeout = {});

/// The same for several that start at once.
std::vector<Finished> run_programs(const Node& node, std::span<const Command> commands,
                                   std::optional<Duration> timeout = {});

/// Where the shell would find `name`. A captured tree has no programs.
std::optional<std::string> find_program(const Node& node, const std::string& name);

// How a command and its end cross the seam, for the tests' fake.
inline constexpr std::string_view command_probe_name = "command";
Strings command_arguments(const Command& command);
Reply reply_of(const Finished& finished);

}  // namespace cluster_check
