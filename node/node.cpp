#include "node/node.h"

#include <fmt/core.h>

#include "core/escape.h"

namespace cluster_check {

Reply Reply::expiry(Duration waited, int stuck_pid) {
    return {Json::object({{"waited_us", waited.count()}, {"stuck_pid", stuck_pid}}), expired};
}

Duration Reply::waited() const {
    const bool known = error == expired && value.kind() == Json::Kind::object;
    return known ? Duration{value["waited_us"].integer()} : Duration{};
}

std::string Reply::why() const {
    if (value.is_text()) return value.text();
    if (error == not_captured) return "not part of a captured tree";
    if (error != expired) return error_text(error);
    if (value.is_null()) return "no answer in time";
    if (value["stuck_pid"] == 0) return "no answer in " + format_duration(waited());
    return fmt::format("no answer for {}; process {} of an earlier run is still waiting",
                       format_duration(waited()), value["stuck_pid"].integer());
}

const Json& Reply::require(std::string_view what) const& {
    if (error == not_captured) throw Skip{"needs a live node"};
    if (error != 0) throw Unreadable{fmt::format("{}: {}", what, why())};
    return value;
}

Json Reply::require(std::string_view what) && { return std::as_const(*this).require(what); }

Reply Node::probe(const Probe& probe, const Strings& args, std::optional<Duration> timeout) const {
    return std::move(probe_each(probe, {&args, 1}, timeout).front());
}

std::string probe_key(std::string_view name, const Strings& args) {
    return args.empty() ? std::string{name} : fmt::format("{} {}", name, shell_join(args));
}

Reply call_probe(const Probe& probe, const ProbeCall& call) {
    try {
        return probe.run(call);
    } catch (const Skip& skip) {
        return {skip.what(), Reply::not_captured};
    } catch (const std::exception& error) {
        return {error.what(), EIO};
    }
}

Json to_json(const Reply& reply) { return Json::array({reply.error, reply.value}); }

Reply reply_from_json(const Json& json) {
    return {json.items().at(1), static_cast<int>(json.items().at(0).integer())};
}

}  // namespace cluster_check
