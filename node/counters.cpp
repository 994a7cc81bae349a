#include "node/counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/input.h"
#include "node/files.h"
#include "node/state.h"

namespace cluster_check {
namespace {

/// A record's date says when the counters that it leaves out were still zero. It need not be exact,
/// so most runs write nothing.
constexpr Duration refresh_record_after = 10min;

/// A captured tree may not say for how long its machine had been up. Few are captured sooner.
constexpr Duration assumed_uptime = 24h;

/// Runs that are further apart than the period allow for as much more.
bool beyond(Allowance allowance, std::uint64_t count, Duration within) {
    const double periods = std::max(1.0, to_seconds(within) / to_seconds(allowance.period));
    return static_cast<double>(count) > static_cast<double>(allowance.count) * periods;
}

}  // namespace

std::string Growth::when() const {
    std::string text =
        within == Duration{} ? "since the counter began" : "within " + format_duration(within);
    if (ago >= 1s) text += fmt::format(", last seen {} ago", format_duration(ago));
    return text;
}

Counters::Counters(const Node& node, std::string name, Duration keep)
    : node_{node}, name_{std::move(name)}, keep_{keep} {
    const Recalled recalled = recall(node, name_);
    trouble_ = recalled.trouble;
    damaged_ = recalled.damaged;
    if (!node.captured() || exists(node, "/proc/uptime")) now_ = read_uptime(node);
    try {
        if (!recalled.value.is_null()) load(recalled.value);
    } catch (const BadInput&) {
        damaged_ = true;
        tracks_.clear();
    }
}

void Counters::load(const Json& record) {
    // A time namespace can make an earlier run's clock the later one.
    const auto time_of = [&](const Json& time) {
        return std::clamp(Duration{time.integer()}, Duration{}, now_);
    };
    for (const auto& [key, value] : record["counters"].members()) {
        const auto& row = value.items();
        if (row.size() != 5) throw BadInput{"not a counter"};
        tracks_[key] = {row[0].count(), time_of(row[1]), row[2].count(), time_of(row[3]),
                        time_of(row[4])};
    }
    saved_ = time_of(record["saved"]);
}

Counters::Track* Counters::find(const std::string& key) {
    const auto track = tracks_.find(key);
    return track == tracks_.end() ? nullptr : &track->second;
}

std::optional<Growth> Counters::since_first_seen(const std::string& key, std::uint64_t total,
                                                 Allowance allowance) {
    if (Track* const track = find(key)) return advance(*track, total, allowance);
    tracks_[key] = {total, now_};
    changed_ = true;
    return std::nullopt;
}

std::optional<Growth> Counters::since_zero(const std::string& key, std::uint64_t total,
                                           Allowance allowance, std::optional<Duration> age) {
    const Duration began = now_ - age.value_or(now_);
    if (Track* const track = find(key)) {
        // A counter that was reset may have come back to the very same total.
        if (began > track->marked + 1s && track->mark != 0) {
            track->mark = 0;
            track->marked = began;
            changed_ = true;
        }
        return advance(*track, total, allowance);
    }
    if (total == 0) return std::nullopt;
    Track& track = tracks_[key] = {0, std::max(began, saved_.value_or(began))};
    changed_ = true;
    return advance(track, total, allowance);
}

std::optional<Growth> Counters::advance(Track& track, std::uint64_t total, Allowance allowance) {
    if (total < track.mark) {
        track.mark = 0;
        changed_ = true;
    }
    const std::uint64_t grown = total - track.mark;
    const bool undated = now_ == Duration{} && track.marked == now_;
    const bool too_fast = beyond(allowance, grown, undated ? assumed_uptime : now_ - track.marked);
    if (too_fast) {
        if (track.excess == 0 || now_ - track.excess_seen > keep_) {
            track.excess = 0;
            track.excess_from = track.marked;
        }
        track.excess = capped_sum(track.excess, grown);
        track.excess_seen = now_;
    }
    // Until then the mark stays, so that a steady trickle adds up over frequent runs.
    if (too_fast || now_ - track.marked >= allowance.period) {
        track.mark = total;
        track.marked = now_;
        changed_ = true;
    }
    // The run that saw the excess may have had a stricter allowance than this one.
    if (track.excess <= allowance.count || now_ - track.excess_seen > keep_) return std::nullopt;
    return Growth{track.excess, track.excess_seen - track.excess_from, now_ - track.excess_seen};
}

Strings Counters::save() const {
    std::string trouble = trouble_;
    if (trouble.empty() && (changed_ || !saved_ || now_ - *saved_ >= refresh_record_after)) {
        Json counters = Json::object();
        for (const auto& [key, track] : tracks_) {
            counters.add(key, Json::array({track.mark, track.marked.count(), track.excess,
                                           track.excess_from.count(), track.excess_seen.count()}));
        }
        const Json record = Json::object({{"saved", now_.count()}, {"counters", counters}});
        trouble = remember(node_, name_, record);
    }
    if (!trouble.empty()) return {"cannot tell new events from old ones: " + trouble};
    if (damaged_) return {"the record of earlier runs was damaged, and has been replaced"};
    return {};
}

}  // namespace cluster_check
