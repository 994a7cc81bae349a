#include "node/tape.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/escape.h"
#include "node/state.h"

namespace cluster_check {
namespace {

std::string question(std::string_view verb, std::string_view subject) {
    return fmt::format("{} {}", verb, printable(subject));
}

/// JSON holds only UTF-8, so other bytes go as {"hex": "..."}.
Json bytes_to_json(const std::string& bytes) {
    const bool ascii =
        std::all_of(bytes.begin(), bytes.end(), [](unsigned char c) { return c < 0x80; });
    if (ascii || Json::parse(Json{bytes}.dump()) == bytes) return bytes;
    std::string hex;
    for (const char c : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(c));
    return Json::object({{"hex", hex}});
}

std::string bytes_from_json(const Json& json) {
    if (json.is_text()) return json.text();
    const std::string_view hex = json["hex"].text();
    std::string bytes;
    for (std::size_t i = 0; i < hex.size(); i += 2) {
        bytes += static_cast<char>(to_unsigned(hex.substr(i, 2), 16).value_or(0));
    }
    return bytes;
}

/// What is written down is no part of the question, and only bulks out the tape.
std::string probe_question(const Probe& probe, const Strings& args) {
    return probe_key(probe.name, probe.name == remember_probe_name ? Strings{args.at(0)} : args);
}

}  // namespace

void RecordingNode::record(std::string_view verb, std::string_view subject, int error,
                           Json value) const {
    answers_[question(verb, subject)].push(to_json(Reply{std::move(value), error}));
}

Answer RecordingNode::read(const std::string& path) const {
    Answer answer = real_.read(path);
    record("read", path, answer.error, bytes_to_json(answer.text));
    return answer;
}

Listing RecordingNode::list(const std::string& path) const {
    Listing listing = real_.list(path);
    Json names = Json::array();
    for (const auto& name : listing.names) names.push(bytes_to_json(name));
    record("list", path, listing.error, std::move(names));
    return listing;
}

Answer RecordingNode::readlink(const std::string& path) const {
    Answer answer = real_.readlink(path);
    record("readlink", path, answer.error, bytes_to_json(answer.text));
    return answer;
}

FileInfo RecordingNode::stat(const std::string& path) const {
    const FileInfo info = real_.stat(path);
    record("stat", path, info.error,
           Json::array({info.mode, info.uid, info.gid, info.size, info.modified}));
    return info;
}

std::vector<Reply> RecordingNode::probe_each(const Probe& probe, std::span<const Strings> calls,
                                             std::optional<Duration> timeout) const {
    auto replies = real_.probe_each(probe, calls, timeout);
    for (std::size_t i = 0; i < calls.size(); ++i) {
        record("probe", probe_question(probe, calls[i]), replies[i].error, replies[i].value);
    }
    return replies;
}

Json RecordingNode::tape() const {
    Json tape = Json::object();
    for (const auto& [asked, answers] : answers_) tape.add(asked, answers);
    return tape;
}

ReplayNode::ReplayNode(std::span<const Json* const> tapes, bool captured, const Json* own)
    : tapes_{tapes}, captured_{captured} {
    if (own != nullptr) index(*own);
}

void ReplayNode::index(const Json& tape) const {
    for (const auto& [key, answers] : tape.members()) tracks_.emplace(key, Track{&answers});
}

Reply ReplayNode::play(std::string_view verb, std::string_view subject) const {
    const std::string asked = question(verb, subject);
    while (!tracks_.contains(asked) && indexed_ < tapes_.size()) index(*tapes_[indexed_++]);
    const auto found = tracks_.find(asked);
    if (found == tracks_.end() || found->second.answers->items().empty()) {
        throw Unreadable{"the snapshot did not record this: " + shortened(asked, 200)};
    }
    // Past the last answer, the last one holds.
    auto& [answers, next] = found->second;
    return reply_from_json(answers->items()[std::min(next++, answers->items().size() - 1)]);
}

Answer ReplayNode::read(const std::string& path) const {
    const Reply reply = play("read", path);
    return {bytes_from_json(reply.value), reply.error};
}

Listing ReplayNode::list(const std::string& path) const {
    const Reply reply = play("list", path);
    Listing listing{.error = reply.error};
    for (const Json& name : reply.value.items()) listing.names.push_back(bytes_from_json(name));
    return listing;
}

Answer ReplayNode::readlink(const std::string& path) const {
    const Reply reply = play("readlink", path);
    return {bytes_from_json(reply.value), reply.error};
}

FileInfo ReplayNode::stat(const std::string& path) const {
    const Reply reply = play("stat", path);
    const auto& parts = reply.value.items();
    const auto small = [&](std::size_t i) {
        return static_cast<std::uint32_t>(parts.at(i).count());
    };
    return {small(0), small(1), small(2), parts.at(3).count(), parts.at(4).integer(), reply.error};
}

std::vector<Reply> ReplayNode::probe_each(const Probe& probe, std::span<const Strings> calls,
                                          std::optional<Duration>) const {
    std::vector<Reply> replies;
    for (const Strings& args : calls) replies.push_back(play("probe", probe_question(probe, args)));
    return replies;
}

}  // namespace cluster_check
