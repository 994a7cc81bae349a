#include "node/commands.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "node/caller.h"

namespace cluster_check {
namespace {

Reply run_command_probe(const ProbeCall& call) {
    const auto dashes = std::find(call.args.begin() + 1, call.args.end(), "--");
    const Command command{
        {dashes + 1, call.args.end()}, {call.args.begin() + 1, dashes}, call.args[0]};
    const Duration margin = std::min<Duration>(sys::time_left(call.deadline) / 16, 50ms);
    return reply_of(sys::run_command(command, call.deadline - margin));
}

constexpr Probe command_probe{command_probe_name, Probe::Runs::together, run_command_probe};

Finished finished_of(const Reply& reply, const Command& command) {
    const bool expired = reply.error == Reply::expired;
    const Json& json = expired ? reply.value : reply.require("running " + command.argv.at(0));
    if (json["end"].is_null()) return {.end = Finished::End::timed_out, .took = reply.waited()};
    return {
        .end = static_cast<Finished::End>(json["end"].integer()),
        .code = static_cast<int>(json["code"].integer()),
        .out = json["out"].text(),
        .err = json["err"].text(),
        .took = Duration{json["waited_us"].integer()},
        .cpu = Duration{json["cpu_us"].integer()},
    };
}

}  // namespace

Strings command_arguments(const Command& command) {
    Strings arguments{command.folder};
    arguments.insert(arguments.end(), command.environment.begin(), command.environment.end());
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), command.argv.begin(), command.argv.end());
    return arguments;
}

Reply reply_of(const Finished& finished) {
    Reply reply = Reply::expiry(finished.took);
    if (finished.end != Finished::End::timed_out) reply.error = 0;
    reply.value.add("end", static_cast<int>(finished.end));
    reply.value.add("code", finished.code);
    reply.value.add("out", finished.out);
    reply.value.add("err", finished.err);
    reply.value.add("cpu_us", finished.cpu.count());
    return reply;
}

Finished run_program(const Node& node, const Command& command, std::optional<Duration> timeout) {
    return std::move(run_programs(node, {&command, 1}, timeout).front());
}

std::vector<Finished> run_programs(const Node& node, std::span<const Command> commands,
                                   std::optional<Duration> timeout) {
    std::vector<Strings> calls;
    for (const Command& command : commands) calls.push_back(command_arguments(command));
    const auto replies = node.probe_each(command_probe, calls, timeout);
    std::vector<Finished> ends;
    for (std::size_t i = 0; i < replies.size(); ++i)
        ends.push_back(finished_of(replies[i], commands[i]));
    return ends;
}

std::optional<std::string> find_program(const Node& node, const std::string& name) {
    if (node.captured() || name.empty()) return std::nullopt;
    const auto runnable = [&](const std::string& path) {
        const FileInfo info = node.stat(path);
        return info.error == 0 && S_ISREG(info.mode) && (info.mode & 0111) != 0;
    };
    if (contains(name, "/")) return runnable(name) ? std::optional{name} : std::nullopt;
    const std::string search = find_variable(node, "PATH").value_or(sys::default_path);
    for (const auto folder : split(search, ':')) {
        std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
        if (runnable(path)) return path;
    }
    return std::nullopt;
}

}  // namespace cluster_check
