#include "fleet/merger.h"

#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <map>

#include "core/escape.h"
#include "core/input.h"
#include "core/nodeset.h"
#include "core/result_json.h"
#include "fleet/outliers.h"
#include "fleet/tolerance.h"
#include "runner/run.h"

namespace cluster_check::fleet {
namespace {

bool any_metric(std::string_view, std::string_view) { return true; }

bool compared_metric(std::string_view check, std::string_view name) {
    return tolerance_of_metric(check, name).has_value();
}

std::optional<Timing> timing_from_json(const Json& json) {
    if (json.is_null()) return std::nullopt;
    const auto moment = [&](std::string_view key) {
        const Duration since{std::llround(std::clamp(json[key].number(), 0.0, 9e9) * 1e6)};
        return std::chrono::system_clock::time_point{since};
    };
    return Timing{moment("asked"), moment("received")};
}

std::string iso_time(std::time_t time) {
    std::tm parts{};
    char text[32];
    return {text, std::strftime(text, sizeof text, "%FT%TZ", ::gmtime_r(&time, &parts))};
}

bool outranks_silence(const std::string& time, Status status, const std::string& silent_at) {
    return time == silent_at ? status == Status::fail : time > silent_at;
}

/// The file that a node wrote before it died still says that it is healthy.
void note_old_reports(Fleet& fleet) {
    std::vector<const std::string*> times;
    for (const FleetNode& node : fleet.nodes) {
        if (!node.time.empty()) times.push_back(&node.time);
    }
    if (times.empty()) return;
    const auto middle = times.begin() + std::ssize(times) / 2;
    std::nth_element(times.begin(), middle, times.end(), [](auto* a, auto* b) { return *a < *b; });
    std::tm parts{};
    if (::strptime((*middle)->c_str(), "%FT%T", &parts) == nullptr) return;
    --parts.tm_mday;
    const std::string day_before = iso_time(::timegm(&parts));
    Strings old;
    for (const FleetNode& node : fleet.nodes) {
        if (!node.time.empty() && node.time < day_before) old.push_back(node.name);
    }
    if (old.empty()) return;
    fleet.notes.push_back(fmt::format("what {} reported is dated more than a day before the rest",
                                      fold_names(std::move(old))));
}

void list_nodes(Fleet& fleet) {
    Strings asked;
    Strings healthy;
    Strings failed;
    Strings silent;
    Strings attention;
    for (const FleetNode& node : fleet.nodes) {
        asked.push_back(node.name);
        if (node.healthy()) healthy.push_back(node.name);
        if (node.status == Status::fail) failed.push_back(node.name);
        if (node.unanswered) silent.push_back(node.name);
        if (node.status >= Status::warn) attention.push_back(node.name);
        fleet.time = std::max(fleet.time, node.time);
    }
    fleet.asked = NodeGroup::of(std::move(asked));
    fleet.healthy = NodeGroup::of(std::move(healthy));
    fleet.failed = NodeGroup::of(std::move(failed));
    fleet.silent = NodeGroup::of(std::move(silent));
    fleet.attention = NodeGroup::of(std::move(attention));
    fleet.answered = fleet.asked.count - fleet.silent.count;
}

}  // namespace

Merger::Merger(bool detailed)
    : detailed_{detailed}, ledger_{detailed, detailed ? any_metric : compared_metric} {}

void Merger::expect(const Strings& nodes) {
    for (const auto& node : nodes) entries_.try_emplace(node);
}

bool Merger::answer(const std::string& node, std::string_view line, std::optional<Timing> timing) {
    try {
        if (line.size() > longest_report) throw BadInput{"longer than the limit of 16 MiB"};
        const Json json = Json::parse(line);
        if (const Json& version = json["version"];
            version.is_text() && version.text() != program_version()) {
            no_answer(node, fmt::format("runs version {} of cluster-check, not {}",
                                        shortened(version.text(), 40), program_version()));
            return false;
        }
        if (json["version"].is_null()) throw BadInput{"it names no version"};
        keep(node, report_from_json(json), timing, false);
        return true;
    } catch (const BadInput& error) {
        no_answer(node, fmt::format("its answer is no report: {}", error.what()));
        return false;
    }
}

void Merger::no_answer(const std::string& node, std::string reason) {
    std::string& kept = entries_[node].reason;
    if (kept.empty()) kept = std::move(reason);
}

void Merger::add(const Report& report, const Json& collected) {
    keep(report.host, report, timing_from_json(collected), true);
}

void Merger::add_silence(const Report& report, std::string reason) {
    Entry& entry = entries_[report.host];
    if (entry.record || entry.silent_at) entry.repeated = true;
    if (entry.silent_at && report.time < *entry.silent_at) return;
    if (entry.record) {
        if (outranks_silence(entry.record->time, entry.record->status, report.time)) return;
        entry.record.reset();
        --answered_;
    }
    entry.silent_at = report.time;
    entry.reason = std::move(reason);
}

void Merger::keep(const std::string& node, const Report& report, std::optional<Timing> timing,
                  bool later_wins) {
    Entry& entry = entries_[node];
    if (entry.silent_at) {
        entry.repeated = true;
        if (!outranks_silence(report.time, report.status(), *entry.silent_at)) return;
    }
    if (const auto& kept = entry.record) {
        entry.repeated = true;
        const bool by_time = later_wins && report.time != kept->time;
        if (by_time ? report.time < kept->time : report.status() < kept->status) return;
    } else {
        ++answered_;
    }
    entry.record = ledger_.enter(report);
    entry.record->timing = timing;
    if (report.outlook && (!fleet_.outlook || natural_less(node, outlook_node_))) {
        fleet_.outlook = report.outlook;
        outlook_node_ = node;
    }
}

void Merger::bad_line(BadLine bad) {
    if (++fleet_.bad_line_count <= Fleet::most_bad_lines)
        fleet_.bad_lines.push_back(std::move(bad));
}

const Record* Merger::record_of(const std::string& node) const {
    const auto found = entries_.find(node);
    return found != entries_.end() && found->second.record ? &*found->second.record : nullptr;
}

std::vector<Answer> Merger::answers() const {
    std::vector<Answer> all;
    for (const auto& [node, entry] : entries_) {
        if (entry.record) all.push_back({&node, &*entry.record});
    }
    std::sort(all.begin(), all.end(),
              [](const Answer& a, const Answer& b) { return natural_less(*a.node, *b.node); });
    return all;
}

Fleet Merger::finish(std::string_view silence) && {
    Strings names;
    for (const auto& [node, entry] : entries_) names.push_back(node);
    std::sort(names.begin(), names.end(), natural_less);

    Fleet fleet = std::move(fleet_);
    fleet.version = program_version();
    Records records;
    std::map<std::string_view, std::vector<Id>> reasons;
    Strings repeated;
    fleet.nodes.reserve(names.size());
    for (auto& name : names) {
        const Entry& entry = entries_[name];
        if (entry.repeated) repeated.push_back(name);
        FleetNode& node = fleet.nodes.emplace_back(FleetNode{std::move(name)});
        if (const auto& record = entry.record) {
            node.status = record->status;
            node.time = record->time;
            node.duration = record->duration;
        } else {
            reasons[entry.reason.empty() ? silence : entry.reason].push_back(
                static_cast<Id>(records.size()));
        }
        records.push_back(entry.record ? &*entry.record : nullptr);
    }
    for (const auto& [reason, nodes] : reasons) {
        for (const Id node : nodes) fleet.nodes[node].unanswered = fleet.unanswered.size();
        fleet.unanswered.push_back({group_of(fleet, nodes), std::string{reason}});
    }
    if (!repeated.empty()) {
        fleet.notes.push_back(fmt::format("more than one report of {}; the latest or worst counts",
                                          fold_names(repeated)));
    }
    note_old_reports(fleet);
    add_problems(fleet, ledger_, records);
    add_outliers(fleet, ledger_, records);
    if (detailed_) add_detail(fleet, ledger_, records);
    list_nodes(fleet);
    return fleet;
}

std::string line_to_save(const std::string& node, std::string_view line,
                         std::optional<Timing> timing) {
    Json json = Json::parse(line);
    json.set("host", node);
    if (timing) {
        json.set("collected", Json::object({{"asked", unix_seconds(timing->asked)},
                                            {"received", unix_seconds(timing->received)}}));
    }
    return json.dump();
}

std::string silence_to_save(const Fleet& fleet) {
    Json json = to_json(Report{fleet.version, "", iso_time(std::time(nullptr))});
    json.set("status", name_of(Status::error));
    std::string lines;
    for (const FleetNode& node : fleet.nodes) {
        if (!node.unanswered) continue;
        json.set("host", node.name);
        json.set("unanswered", fleet.unanswered[*node.unanswered].reason);
        lines += json.dump() + "\n";
    }
    return lines;
}

}  // namespace cluster_check::fleet
