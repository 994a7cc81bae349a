#include "checks/kernel/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checks/kernel/records.h"
#include "core/escape.h"
#include "core/input.h"
#include "core/pattern.h"
#include "node/files.h"
#include "node/paths.h"
#include "node/state.h"
#include "sys/state_folder.h"

namespace cluster_check::kernel_log {
namespace {

/// Events, with those of a kind about a subject folded into one.
class Tally {
public:
    Tally() = default;
    /// Throws BadInput.
    explicit Tally(const Json& json) {
        for (const Json& item : json.items()) {
            if (item["kind"].count() > static_cast<std::uint64_t>(Kind::overwritten)) {
                throw BadInput{"unknown event"};
            }
            add({{static_cast<Kind>(item["kind"].count()), item["subject"].text(),
                  item["detail"].text(), item["severe"].flag(), item["xid"].count()},
                 item["count"].count(),
                 Duration{item["happened"].integer()},
                 Duration{item["noticed"].integer()}});
        }
    }

    void add(Event event) {
        const Message& message = event.message;
        const auto [place, added] = events_.try_emplace(
            {message.kind, message.subject, message.xid, message.severe}, event);
        if (added) return;
        event.count += place->second.count;
        place->second = std::move(event);
    }

    [[nodiscard]] std::vector<Event> events() const {
        std::vector<Event> list;
        for (const auto& [key, event] : events_) list.push_back(event);
        return list;
    }

    [[nodiscard]] Json json() const {
        Json list = Json::array();
        for (const auto& [message, count, happened, noticed] : events()) {
            list.push(Json::object({{"kind", static_cast<int>(message.kind)},
                                    {"subject", message.subject},
                                    {"detail", message.detail},
                                    {"severe", message.severe},
                                    {"xid", message.xid},
                                    {"count", count},
                                    {"happened", happened.count()},
                                    {"noticed", noticed.count()}}));
        }
        return list;
    }

private:
    std::map<std::tuple<Kind, std::string, std::uint64_t, bool>, Event> events_;
};

std::vector<Pattern> patterns_of(const Json& texts) {
    std::vector<Pattern> patterns;
    for (const Json& text : texts.items()) patterns.emplace_back(text.text());
    return patterns;
}

/// Takes the path and an object: the site's `patterns` and `ignored`, the position to read `from`,
/// and the time before which events are `old`.
Reply scan(const ProbeCall& call) {
    const Json order = Json::parse(call.args[1]);
    const auto patterns = patterns_of(order["patterns"]);
    const auto ignored = patterns_of(order["ignored"]);
    const std::uint64_t from = order["from"].count();
    const Duration old_before{order["old"].integer()};
    const bool ring = call.args[0] == ring_path;
    Recogniser recogniser;
    Tally recent;
    Tally old;
    std::uint64_t next = 0;
    Duration reach{};  // The time of the oldest record, if it is not the first since boot.
    const int error = read_records(call, call.args[0], [&](const Record& record) {
        if (next == 0 && record.numbered && record.position != 0) reach = record.time;
        const std::uint64_t expected = std::max(next, from);
        // A saved log may have been filtered, so only its start can show a loss.
        if (record.numbered && record.position > expected && from != 0 && (ring || next == 0)) {
            recent.add({{Kind::overwritten}, record.position - expected, record.time});
        }
        next = std::max(next, capped_sum(record.position, 1));
        if (record.position < from) return;
        const auto matches = [&](const Pattern& pattern) { return pattern.matches(record.text); };
        auto message = recogniser.recognise(record.text);
        Tally& tally = record.time < old_before ? old : recent;
        const bool of_interest = message || std::any_of(patterns.begin(), patterns.end(), matches);
        if (!of_interest || std::any_of(ignored.begin(), ignored.end(), matches)) return;
        if (message) tally.add({std::move(*message), 1, record.time});
        for (const Pattern& pattern : patterns) {
            if (!matches(pattern)) continue;
            tally.add({{Kind::site_pattern, pattern.text(), shortened(record.text, 200)},
                       1,
                       record.time});
        }
    });
    if (error != 0) return {.error = error};
    return {Json::object({{"next", next},
                          {"reach", reach.count()},
                          {"recent", recent.json()},
                          {"old", old.json()}})};
}

constexpr Probe log_probe{"kernel.log", Probe::Runs::isolated, scan, true};

/// What the last run left.
struct Bookmark {
    std::optional<std::uint64_t> next;
    Tally tally;
};

Bookmark bookmark_of(Recalled& earlier) {
    try {
        if (!earlier.value.is_null()) {
            return {earlier.value["next"].count(), Tally{earlier.value["events"]}};
        }
    } catch (const BadInput&) {
        earlier.damaged = true;
    }
    return {};
}

Reply scan_from(const Node& node, const Search& search, std::optional<std::uint64_t> next,
                Duration now) {
    // Whatever has come since the last run is news, however long ago that run was.
    const Duration old_before = next ? Duration{} : std::max(now - search.window, Duration{});
    const Json order = Json::object({{"patterns", search.patterns},
                                     {"ignored", search.ignored},
                                     {"from", next.value_or(0)},
                                     {"old", old_before.count()}});
    const Strings args{search.path, order.dump()};
    return std::move(probe_paths(node, log_probe, {&args, 1}).front());
}

}  // namespace

History update_history(const Node& node, const Search& search) {
    History history;
    if (!node.captured() || exists(node, "/proc/uptime")) history.now = read_uptime(node);
    const std::string record = sys::record_name(
        "kernel.log", Json::array({search.path, search.patterns, search.ignored}).dump());
    Recalled earlier = recall(node, record);
    Bookmark bookmark = bookmark_of(earlier);
    Reply reply = scan_from(node, search, bookmark.next, history.now);
    // A file that ends before the bookmark has been replaced.
    if (reply.error == 0 && reply.value["next"].count() < bookmark.next) {
        reply = scan_from(node, search, 0, history.now);
    }
    if (reply.error != 0) return {std::move(reply)};

    Tally tally;
    for (Event& event : bookmark.tally.events()) {
        if (history.now - event.noticed <= search.window) tally.add(std::move(event));
    }
    for (Event& event : Tally{reply.value["recent"]}.events()) {
        event.noticed = bookmark.next ? history.now : std::min(event.happened, history.now);
        tally.add(std::move(event));
    }
    if (search.forget) {
        history.notes.push_back(plural(tally.events().size(), "event") + " acknowledged");
        tally = {};
    }
    history.recent = tally.events();
    history.old = Tally{reply.value["old"]}.events();

    const Json state = Json::object({{"next", reply.value["next"]}, {"events", tally.json()}});
    if (earlier.damaged) {
        history.notes.emplace_back("the record of earlier runs was damaged, and is replaced");
    }
    const std::string trouble = earlier.trouble.empty() && state != earlier.value
                                    ? remember(node, record, state)
                                    : earlier.trouble;
    if (!trouble.empty()) {
        if (search.forget) throw Unreadable{"nothing can be acknowledged, because " + trouble};
        history.notes.push_back("cannot tell of messages that have been overwritten, because " +
                                trouble);
    }
    const Duration reach{reply.value["reach"].integer()};
    const bool short_log =
        !bookmark.next && reach > Duration{} && history.now - reach < search.window;
    history.span = short_log ? std::max<Duration>(history.now - reach, 1s) : search.window;
    if (short_log) {
        history.notes.push_back("the log has been overwritten up to " +
                                format_duration(history.span) + " ago");
    }
    return history;
}

}  // namespace cluster_check::kernel_log
