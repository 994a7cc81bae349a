#include "node/state.h"

#include <fmt/core.h>

#include "node/files.h"
#include "sys/state_folder.h"

namespace cluster_check {
namespace {

Reply state_trouble(const ProbeCall& call, int error) {
    if (call.state.path().empty()) return {"the state folder does not answer", error};
    return {fmt::format("the state folder {} cannot be used: {}", call.state.path(),
                        error == EPERM ? "it is not this user's alone" : error_text(error)),
            error};
}

Reply read_state(const ProbeCall& call) {
    Reply reply;
    const int error = call.state.read(call.args[0], reply.value);
    return error == 0 || error == ENOENT ? reply : state_trouble(call, error);
}

Reply write_state(const ProbeCall& call) {
    const int error = call.state.write(call.args[0], Json::parse(call.args[1]));
    return error == 0 ? Reply{} : state_trouble(call, error);
}

constexpr Probe recall_probe{recall_probe_name, Probe::Runs::here, read_state};
constexpr Probe remember_probe{remember_probe_name, Probe::Runs::here, write_state};

constexpr const char* no_earlier_run = "a captured tree has no earlier run";

}  // namespace

Recalled recall(const Node& node, const std::string& name) {
    if (node.captured()) return {.trouble = no_earlier_run};
    Reply reply = node.probe(recall_probe, {name});
    if (reply.error == EBADMSG) return {.damaged = true};
    if (reply.error != 0) return {.trouble = reply.why()};
    return {std::move(reply.value)};
}

std::string remember(const Node& node, const std::string& name, const Json& value) {
    if (node.captured()) return no_earlier_run;
    const Reply reply = node.probe(remember_probe, {name, value.dump()});
    return reply.error == 0 ? "" : reply.why();
}

Duration read_uptime(const Node& node) {
    const std::string text = read_text(node, "/proc/uptime");
    const auto seconds = to_double(cut(text, ' ').first);
    if (!seconds || *seconds < 0 || *seconds > 1e10)
        throw malformed("/proc/uptime", text, "seconds");
    return Duration{static_cast<std::int64_t>(*seconds * 1e6)};
}

}  // namespace cluster_check
