#include "runner/snapshot.h"

#include <sys/stat.h>

#include <set>

#include "core/job_json.h"
#include "core/result_json.h"
#include "node/tape.h"
#include "sys/fd.h"

namespace cluster_check {
namespace {

constexpr std::uint64_t largest_snapshot = 256 * MiB;

Json entry_to_json(const Entry& entry) {
    Json settings = Json::array();
    for (const auto& [name, values, list, origin] : entry.as_given) {
        if (name == "repair") continue;  // A replay runs nothing.
        settings.push(
            Json::object({{"name", name}, {"values", values}, {"list", list}, {"origin", origin}}));
    }
    return Json::object(
        {{"id", entry.check->id}, {"origin", entry.origin}, {"settings", settings}});
}

Entry entry_from_json(const Json& json, const Catalog& catalog) {
    Entry entry{&catalog.get(json["id"].text()), json["origin"].text()};
    for (const Json& setting : json["settings"].items()) {
        const Strings values = setting["values"].texts();
        entry.add({setting["name"].text(), values, setting["list"].flag() || values.size() != 1,
                   setting["origin"].text()});
    }
    return entry;
}

Json waiver_to_json(const Waiver& waiver) {
    const auto text = [](const std::optional<Pattern>& pattern) {
        return pattern ? Json{pattern->text()} : Json{};
    };
    return Json::object({{"check", waiver.check},
                         {"name", text(waiver.name)},
                         {"code", text(waiver.code)},
                         {"subject", text(waiver.subject)},
                         {"until", waiver.until},
                         {"reason", waiver.reason},
                         {"origin", waiver.origin}});
}

Waiver waiver_from_json(const Json& json) {
    const auto pattern = [&](const char* key) {
        return json[key].is_null() ? std::nullopt : std::optional{Pattern{json[key].text()}};
    };
    return {json["check"].text(), pattern("name"),       pattern("code"),      pattern("subject"),
            json["until"].text(), json["reason"].text(), json["origin"].text()};
}

}  // namespace

std::string Snapshot::write(const Recording& recording) {
    const Report& report = recording.report;
    std::set<const Check*> ran;
    for (const Instance& instance : recording.plan) ran.insert(instance.check);
    Json entries = Json::array();
    for (const Entry& entry : recording.config.entries) {
        if (ran.contains(entry.check)) entries.push(entry_to_json(entry));
    }
    Json waivers = Json::array();
    for (const Waiver& waiver : recording.config.waivers) waivers.push(waiver_to_json(waiver));
    Json checks = Json::array();
    for (std::size_t i = 0; i < recording.plan.size(); ++i) {
        const Instance& instance = recording.plan[i];
        const auto& [result, tape] = recording.done[i];
        Json one = Json::object({{"id", instance.check->id}, {"name", instance.name}});
        if (!instance.check->program.empty()) one.add("program", instance.check->program);
        one.add("result", to_json(result));
        if (!tape.is_null()) one.add("tape", tape);
        checks.push(std::move(one));
    }
    Json troubles = Json::array();
    for (const Result& result : std::span{report.results}.subspan(recording.plan.size()))
        troubles.push(to_json(result));

    Json json = Json::object({{"kind", "snapshot"},
                              {"format", format_version},
                              {"version", report.version},
                              {"host", report.host},
                              {"time", report.time},
                              {"captured", recording.captured},
                              {"job", to_json(recording.job)},
                              {"entries", entries},
                              {"overrides", recording.overrides},
                              {"waivers", waivers},
                              {"troubles", troubles}});
    json.add("checks", std::move(checks));
    std::string text = json.dump() + "\n";
    if (text.size() > largest_snapshot)
        throw std::runtime_error{"the snapshot would pass the limit of 256 MiB"};
    return text;
}

Json Snapshot::read(int fd, const std::string& path, sys::Deadline deadline) {
    return at_place(path, [&] {
        if (fd < 0) throw BadInput{error_text(errno)};
        struct stat info {};
        ::fstat(fd, &info);
        // A look at the start spares reading much of what is no snapshot at all.
        std::string text;
        int error = static_cast<std::uint64_t>(info.st_size) > largest_snapshot ? EFBIG : 0;
        if (error == 0 && sys::read_all(fd, text, 4 * KiB, deadline) == EISDIR) error = EISDIR;
        if (text.starts_with("\x1f\x8b")) throw BadInput{"it is compressed; unpack it first"};
        if (error == 0 && !contains(text, "\"snapshot\"")) {
            throw BadInput{text.empty() ? "it is empty" : "not a snapshot of cluster-check's"};
        }
        if (error == 0) error = sys::read_all(fd, text, largest_snapshot, deadline);
        if (error != 0)
            throw BadInput{error == EFBIG ? "larger than the limit of 256 MiB for a snapshot"
                                          : error_text(error)};

        Json json = at_place("a truncated or damaged snapshot", [&] { return Json::parse(text); });
        if (json.kind() != Json::Kind::object || json["kind"] != "snapshot")
            throw BadInput{"not a snapshot of cluster-check's"};
        if (json["format"] != format_version) {
            throw BadInput{fmt::format(
                "a snapshot of format {}, from cluster-check {}; this one reads format {}, so use "
                "a newer one",
                json["format"].to_string(), json["version"].to_string(), format_version)};
        }
        return json;
    });
}

Snapshot::Snapshot(Json json, std::string path)
    : whole_{std::make_shared<const Json>(std::move(json))},
      json_{*whole_},
      path_{std::move(path)} {
    guarded([&] {
        for (const Json& one : json_["checks"].items()) {
            std::ignore = one["tape"].members();  // Refuses what is no tape.
            entries_.try_emplace({one["id"].text(), one["name"].text()}, &one);
            tapes_.push_back(&one["tape"]);
        }
    });
}

std::string Snapshot::host() const {
    return guarded([&] { return json_["host"].text(); });
}

std::string Snapshot::time() const {
    return guarded([&] { return json_["time"].text(); });
}

Job Snapshot::job() const {
    return guarded([&] { return job_from_json(json_["job"]); });
}

Strings Snapshot::overrides() const {
    return guarded([&] { return json_["overrides"].texts(); });
}

Strings Snapshot::checks() const {
    return guarded([&] {
        Strings ids;
        for (const Json& one : json_["checks"].items()) {
            if (ids.empty() || ids.back() != one["id"].text()) ids.push_back(one["id"].text());
        }
        if (ids.empty()) throw BadInput{"it has no checks"};
        return ids;
    });
}

Strings Snapshot::plugins() const {
    return guarded([&] {
        Strings paths;
        for (const Json& one : json_["checks"].items()) {
            const std::string path = one["program"].text_or("");
            if (!path.empty() && (paths.empty() || paths.back() != path)) paths.push_back(path);
        }
        return paths;
    });
}

Config Snapshot::config(const Catalog& catalog) const {
    return guarded([&] {
        Config config;
        for (const Json& entry : json_["entries"].items())
            config.entries.push_back(entry_from_json(entry, catalog));
        for (const Json& waiver : json_["waivers"].items())
            config.waivers.push_back(waiver_from_json(waiver));
        return config;
    });
}

std::vector<Result> Snapshot::troubles() const {
    return guarded([&] {
        std::vector<Result> results;
        for (const Json& result : json_["troubles"].items())
            results.push_back(result_from_json(result));
        return results;
    });
}

const Json* Snapshot::entry_for(const Instance* instance) const {
    if (instance == nullptr) return nullptr;
    const auto found = entries_.find({instance->check->id, instance->name});
    return found == entries_.end() ? nullptr : found->second;
}

std::unique_ptr<Node> Snapshot::node_for(const Instance* instance) const {
    const Json* const own = entry_for(instance);
    return std::make_unique<ReplayNode>(tapes_, json_["captured"] == true,
                                        own == nullptr ? nullptr : &(*own)["tape"]);
}

std::optional<Result> Snapshot::unfinished(const Instance& instance) const {
    const Json* const own = entry_for(&instance);
    if (own == nullptr || !(*own)["tape"].is_null() || (*own)["result"].is_null())
        return std::nullopt;
    return result_from_json((*own)["result"]);
}

Result Snapshot::or_as_recorded(const Instance& instance, Result replayed) const {
    const Json* const own = entry_for(&instance);
    const auto is_error = [](const Finding& finding) { return finding.status == Status::error; };
    if (own == nullptr || (*own)["result"].is_null() || json_["version"] == CLUSTER_CHECK_VERSION ||
        std::none_of(replayed.findings.begin(), replayed.findings.end(), is_error)) {
        return replayed;
    }
    Result recorded = result_from_json((*own)["result"]);
    recorded.notes.push_back(fmt::format("as version {} judged it; this one needs more evidence",
                                         json_["version"].to_string()));
    return recorded;
}

}  // namespace cluster_check
