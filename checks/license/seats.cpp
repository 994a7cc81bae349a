#include "checks/license/seats.h"

#include "node/commands.h"

namespace cluster_check::flexlm {
namespace {

Reply run_lmstat(const ProbeCall& call) {
    const Finished finished = sys::run_command({call.args}, sys::well_before(call.deadline));
    Reply reply = reduce_lmstat(finished.out);
    const bool told =
        !reply.value["features"].items().empty() || !reply.value["vendors_down"].items().empty();
    if (finished.end == Finished::End::exited && (told || finished.succeeded())) return reply;
    return {"lmstat " + finished.how_it_ended(), EIO};
}

constexpr Probe seats_probe{seats_probe_name, Probe::Runs::isolated, run_lmstat};

}  // namespace

Reply reduce_lmstat(std::string_view output) {
    Json features = Json::array();
    Strings vendors_down;
    for (const auto line : lines(output)) {
        const auto [label, rest] = cut(trim(line), ':');
        if (contains(rest, "vendor daemon is down")) vendors_down.emplace_back(label);
        // "Users of NAME:  (Total of 5 licenses issued;  Total of 1 license in use)"
        if (!label.starts_with("Users of ")) continue;
        std::vector<std::uint64_t> counts;
        for (const auto word : words(rest)) {
            if (const auto count = to_unsigned(word)) counts.push_back(*count);
        }
        if (contains(rest, "Uncounted")) counts = {unlimited, 0};
        if (counts.size() != 2 || contains(rest, "Error")) continue;
        features.push(Json::array({label.substr(9), counts[0], counts[1]}));
    }
    return {Json::object({{"features", features}, {"vendors_down", vendors_down}})};
}

Strings find_lmstat(const Node& node) {
    if (const auto path = find_program(node, "lmstat")) return {*path};
    if (const auto path = find_program(node, "lmutil")) return {*path, "lmstat"};
    return {};
}

std::vector<Seats> ask_seats(const Node& node, const Strings& lmstat, const Strings& services,
                             Duration timeout) {
    std::vector<Strings> calls;
    for (const auto& service : services) {
        Strings& argv = calls.emplace_back(lmstat);
        argv.insert(argv.end(), {"-a", "-c", service});
    }
    std::vector<Seats> all;
    for (const Reply& reply : node.probe_each(seats_probe, calls, timeout)) {
        if (reply.error != 0) {
            all.push_back({.untold = reply.why()});
            continue;
        }
        Seats& seats = all.emplace_back(Seats{.vendors_down = reply.value["vendors_down"].texts()});
        for (const Json& feature : reply.value["features"].items()) {
            const auto& parts = feature.items();
            seats.features.push_back(
                {parts.at(0).text(), parts.at(1).count(), parts.at(2).count()});
        }
    }
    return all;
}

}  // namespace cluster_check::flexlm
