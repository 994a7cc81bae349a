#include "hooks/policy.h"

#include "core/lists.h"
#include "hooks/guard.h"

namespace cluster_check::hooks {
namespace {

using State = NodeStanding::State;

constexpr int most_tries = 4;

bool is_clean(Status status) { return status == Status::pass || status == Status::warn; }

/// Whether the run shows that a check's failures have ended. An error or an absence does not.
bool ends_streak(const Evidence& evidence, const CheckKey& key) {
    const auto seen = evidence.statuses.find(key);
    return seen != evidence.statuses.end() && seen->second != Status::error &&
           std::none_of(evidence.faults.begin(), evidence.faults.end(),
                        [&](const Fault& fault) { return fault.key == key; });
}

/// Ours, unless someone has changed it.
std::optional<Reason> our_reason(const NodeStanding& row) {
    auto reason = parse_reason(row.reason);
    return row.state == State::drained && reason && reason->untouched() ? reason : std::nullopt;
}

bool is_about(const Reason& reason, const CheckKey& key) {
    return key.first == reason.checks[0] && digest(key.second) == reason.instance;
}

class Policy {
public:
    Policy(const Evidence& evidence, const Occasion& occasion, Memory& memory,
           Controller* controller)
        : evidence_{evidence},
          occasion_{occasion},
          rules_{occasion.rules},
          memory_{memory},
          controller_{controller},
          outdated_{occasion.began < memory.last_fault} {}

    Decision run() {
        count_failures();
        find_due();
        if (!due_.empty()) decision_.fault = format_reason(reason_for({}));
        if (controller_ == nullptr || (due_.empty() && !occasion_.periodic)) return decision_;
        try {
            act();
        } catch (const Unreachable& error) {
            decision_.trouble = error.what();
            say(Level::error, "cannot ask or tell the scheduler: {}{}", error.what(),
                due_.empty() ? "" : "; the fault is " + due_[0]->text());
        }
        return decision_;
    }

private:
    template <class... Args>
    void say(Level level, fmt::format_string<Args...> format, Args&&... args) const {
        occasion_.journal(level, fmt::format(format, std::forward<Args>(args)...));
    }

    void count_failures() {
        std::erase_if(memory_.failing, [&](const auto& entry) {
            return !outdated_ && ends_streak(evidence_, entry.first);
        });
        std::map<CheckKey, bool> silent;
        for (const Fault& fault : evidence_.faults) silent[fault.key] |= fault.silence;
        for (const auto& [key, is_silent] : silent) {
            Memory::Streak& streak = memory_.failing[key];
            ++streak.runs;
            streak.silent_since = is_silent
                                      ? std::optional{streak.silent_since.value_or(occasion_.now)}
                                      : std::nullopt;
            memory_.clean_runs = 0;
            memory_.last_fault = occasion_.now;
        }
    }

    void find_due() {
        for (const Fault& fault : evidence_.faults) {
            const Memory::Streak& streak = memory_.failing[fault.key];
            const Duration lasted =
                std::max(occasion_.now - streak.silent_since.value_or(occasion_.now), Duration{});
            if (streak.runs < rules_.fail_after) {
                say(Level::warning, "not yet: failing run {} of {}: {}", streak.runs,
                    rules_.fail_after, fault.text());
            } else if (fault.silence && lasted < rules_.timeout_grace) {
                say(Level::warning, "not yet: a time-out must last {}, and has lasted {}: {}",
                    format_duration(rules_.timeout_grace), format_duration(lasted), fault.text());
            } else {
                due_.push_back(&fault);
            }
        }
        std::stable_partition(due_.begin(), due_.end(), [](auto* fault) { return fault->hold; });
    }

    [[nodiscard]] Reason reason_for(const Strings& earlier) const {
        Reason reason{.hold = due_[0]->hold,
                      .detail = due_[0]->detail,
                      .instance = digest(due_[0]->key.second)};
        for (const Fault* fault : due_) add_once(reason.checks, fault->key.first);
        for (const auto& check : earlier) add_once(reason.checks, check);
        return reason;
    }

    [[nodiscard]] NodeStanding own_row(std::span<const NodeStanding> rows) const {
        for (const NodeStanding& row : rows) {
            if (row.node == occasion_.node) return row;
        }
        throw Unreachable{
            fmt::format("it lists no node '{}'; name it with --host", occasion_.node)};
    }

    void forget_drain() {
        memory_.owed.clear();
        memory_.clean_runs = 0;
    }

    void act() {
        const NodeStanding row = own_row(controller_->list(false));
        if (row.state != State::in_service) return act_on_drained(row);
        forget_drain();
        if (!due_.empty()) return drain(row);
        // PBS keeps a comment when a person resumes the node. Their next drain would look like
        // ours.
        const auto stale = parse_reason(row.reason);
        if (!stale || !stale->untouched() || occasion_.observe) return;
        controller_->resume();
        say(Level::notice, "cleared our reason from a node that is in service: {}", row.reason);
    }

    void act_on_drained(const NodeStanding& row) {
        if (row.state == State::spoken_for) {
            if (due_.empty()) return;
            return say(Level::error, "not drained, as that would replace the reason '{}': {}",
                       row.reason, due_[0]->text());
        }
        decision_.out = row.reason.empty() ? row.words : row.reason;
        const auto reason = our_reason(row);
        const std::string fault = due_.empty() ? "" : "; it also fails " + due_[0]->text();
        if (!reason) {
            say(due_.empty() ? Level::info : Level::warning,
                "left alone: the node is {}, which is not ours to change ({}){}", row.words,
                row.reason.empty() ? "no reason" : row.reason, fault);
        } else if (reason->hold) {
            say(Level::notice, "held until a person resumes it: {}", row.reason);
        } else if (!due_.empty()) {
            restate(*reason, row);
        } else {
            consider_resuming(*reason, row);
        }
    }

    void tell_drain(const std::string& text, bool again) {
        controller_->drain(text, again);
        decision_.out = text;
        for (const Fault* fault : due_) memory_.owed.insert(fault->key);
    }

    void drain(const NodeStanding& before) {
        std::erase_if(memory_.drains,
                      [&](auto time) { return occasion_.now - time > rules_.hold_window; });
        Reason reason = reason_for({});
        if (!reason.hold && memory_.drains.size() + 1 >= rules_.hold_after) {
            reason.hold = true;
            reason.detail += fmt::format(", drain {} within {}", memory_.drains.size() + 1,
                                         format_duration(rules_.hold_window));
        }
        const std::string text = format_reason(reason, controller_->longest_reason());
        if (!drain_within_guard(text)) return;
        memory_.drains.push_back(occasion_.now);
        if (reason.hold) memory_.drains.clear();
        say(Level::warning, "drained: {}{}", text,
            before.reason.empty() ? "" : "; this replaces the old comment: " + before.reason);
    }

    /// No scheduler offers "drain unless too many are". So we count, wait for a random time, count
    /// again, drain, and count once more; a node that then finds itself too many steps back.
    bool drain_within_guard(const std::string& text) {
        auto rows = controller_->list(true);
        Room room = room_for(occasion_.node, rows, rules_);
        if (occasion_.observe && !room.full()) {
            say(Level::warning, "would drain: {}", text);
            return false;
        }
        for (int tries = 0; tries < most_tries && !(tries == 0 && room.full()); ++tries) {
            if (!room.boundless()) {
                if (!occasion_.stagger()) break;
                room = room_for(occasion_.node, rows = controller_->list(true), rules_);
            }
            if (const NodeStanding row = own_row(rows); row.state != State::in_service) {
                act_on_drained(row);
                return false;
            }
            if (room.full()) break;
            tell_drain(text, false);
            if (room.boundless() || !steps_back(room)) return true;
        }
        say(Level::error, "not drained, as {}: {}",
            room.full() ? room.text() : "there was no time left to count the drained nodes", text);
        return false;
    }

    bool steps_back(Room& room) {
        try {
            const auto rows = controller_->list(true);
            room = room_for(occasion_.node, rows, rules_);
            if (!room.full() || !parse_reason(own_row(rows).reason)) return false;
            controller_->resume();
        } catch (const Unreachable& error) {
            say(Level::error, "this drain may go beyond max_drained: {}", error.what());
            return false;
        }
        say(Level::notice, "took a drain back, as other nodes drained at the same moment");
        forget_drain();
        decision_.out.clear();
        return true;
    }

    /// The reason changes only for news: a hold, one more check, or the end of the one it is about.
    void restate(const Reason& old, const NodeStanding& row) {
        for (const Fault* fault : due_) memory_.owed.insert(fault->key);
        const Reason reason = reason_for(old.checks);
        const std::string text = format_reason(reason, controller_->longest_reason());
        const Reason said = parse_reason(text).value_or(reason);
        const bool same = std::is_permutation(said.checks.begin(), said.checks.end(),
                                              old.checks.begin(), old.checks.end()) &&
                          std::any_of(due_.begin(), due_.end(), [&](const Fault* fault) {
                              return is_about(old, fault->key);
                          });
        if (same && !reason.hold) return say(Level::notice, "stays drained: {}", row.reason);
        if (!occasion_.observe) tell_drain(text, true);
        say(Level::warning, "{} the reason: {}", occasion_.observe ? "would change" : "changed",
            text);
    }

    /// What keeps this run from being clean; empty if nothing does.
    [[nodiscard]] std::string blemish(const Reason& reason) const {
        if (!evidence_.broken_config.empty()) return "the config is broken";
        if (!evidence_.faults.empty()) return evidence_.faults[0].key.first + " fails";
        if (outdated_) return "another hook saw a fault while the checks ran";
        for (const auto& check : reason.checks) {
            bool ran = check == unnamed_checks;
            for (const auto& [key, status] : evidence_.statuses) {
                if (key.first != check && check != unnamed_checks) continue;
                if (status >= Status::error)
                    return fmt::format("{} gave {}", key.first, name_of(status));
                ran = ran || is_clean(status);
            }
            if (!ran) return check + " was skipped or is not in this hook's profile";
        }
        bool entry_passed = false;
        for (const auto& [key, status] : evidence_.statuses) {
            entry_passed = entry_passed || (is_about(reason, key) && is_clean(status));
            if (status == Status::error && memory_.failing.contains(key))
                return key.first + " failed before, and now gave error";
        }
        if (!entry_passed)
            return fmt::format("the {} that failed was skipped or has left the config",
                               reason.checks[0]);
        for (const CheckKey& key : memory_.owed) {
            const auto seen = evidence_.statuses.find(key);
            if (seen == evidence_.statuses.end() || !is_clean(seen->second))
                return fmt::format("{} '{}' did not pass in this run", key.first, key.second);
        }
        return "";
    }

    void consider_resuming(const Reason& reason, const NodeStanding& row) {
        if (const std::string why = blemish(reason); !why.empty()) {
            memory_.clean_runs = 0;
            return say(Level::notice, "stays drained, as {}: {}", why, row.reason);
        }
        if (++memory_.clean_runs < rules_.resume_after) {
            return say(Level::notice, "stays drained: clean run {} of {}: {}", memory_.clean_runs,
                       rules_.resume_after, row.reason);
        }
        if (occasion_.observe) return say(Level::notice, "would resume; it was {}", row.reason);
        controller_->resume();
        say(Level::notice, "resumed after {}; it was {}", plural(memory_.clean_runs, "clean run"),
            row.reason);
        forget_drain();
        decision_.out.clear();
    }

    const Evidence& evidence_;
    const Occasion& occasion_;
    const DrainRules& rules_;
    Memory& memory_;
    Controller* controller_;
    bool outdated_;                  ///< Another hook has seen a fault since our checks began.
    std::vector<const Fault*> due_;  ///< Those that have lasted long enough; holds first.
    Decision decision_;
};

}  // namespace

bool is_uneventful(const Evidence& evidence, const Memory& memory) {
    return evidence.faults.empty() &&
           std::none_of(memory.failing.begin(), memory.failing.end(),
                        [&](const auto& entry) { return ends_streak(evidence, entry.first); });
}

Decision decide(const Evidence& evidence, const Occasion& occasion, Memory& memory,
                Controller* controller) {
    return Policy{evidence, occasion, memory, controller}.run();
}

}  // namespace cluster_check::hooks
