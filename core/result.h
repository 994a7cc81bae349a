// What a run found. This is the whole of what reports, hooks and fleets get to see.
#pragma once

#include <algorithm>

#include "core/outlook.h"
#include "core/quantity.h"

namespace cluster_check {

/// Ordered so that the worst of several is their maximum.
enum class Status { skip, pass, warn, error, fail };

/// Whose state a check judges. A `process` verdict depends on the caller's limits, rights or
/// environment, so it says nothing about the node to a prologue.
enum class Scope { node, process };

/// What a hook should do about a failure.
enum class Action { none, drain, hold };

/// Who can apply a remedy.
enum class Who { user, admin };

std::string_view name_of(Status status);
std::string_view name_of(Scope scope);
std::string_view name_of(Action action);
std::string_view name_of(Who who);

// These throw BadInput.
Status parse_status(std::string_view name);
Scope parse_scope(std::string_view name);
Action parse_action(std::string_view name);
Who parse_who(std::string_view name);

struct Remedy {
    Remedy(Who by, std::string advice, std::string to_paste = {})
        : who{by}, text{std::move(advice)}, command{std::move(to_paste)} {}

    Who who;
    std::string text;
    std::string command;    ///< Can be pasted into a shell as it is; may be empty.
    bool verified = false;  ///< This run tried it and saw it work.
};

struct Finding {
    std::string code;  ///< Stable: waivers, tests and fleet grouping key on it.
    Status status = Status::error;
    std::string title;    ///< What the code means, in words.
    std::string subject;  ///< The port, mount or limit concerned; may be empty.
    std::string observed;
    std::string expected;
    std::string source;  ///< Where it was seen; may be empty.
    std::vector<Remedy> remedies;
    std::optional<Action> action;  ///< In a finished result, every `fail` has one.
    std::string waived;            ///< The waiver's reason, if one applies.
};

/// What came of the config's `repair` command.
struct Repair {
    std::string command;
    std::string before;   ///< The summary that called for it.
    std::string outcome;  ///< How the command ended.
    bool cured = false;
};

struct Result {
    std::string check;
    std::string name;  ///< Tells the instances of one check apart; may be empty.
    Scope scope = Scope::node;
    bool skipped = false;
    std::string summary;
    Duration duration{};
    Json facts = Json::object();    ///< What equal nodes share.
    Json metrics = Json::object();  ///< Numbers that vary.
    std::vector<Finding> findings;
    Strings notes;  ///< Worth knowing, but no problem.
    std::optional<Repair> repair;

    /// The worst finding that is not waived; without one, `pass` or `skip`.
    [[nodiscard]] Status status() const;
};

/// One run on one node.
struct Report {
    std::string version;
    std::string host;
    std::string time;  ///< ISO 8601, in UTC.
    Duration duration{};
    std::vector<Result> results;
    std::optional<Outlook> outlook;  ///< From `preflight`.

    [[nodiscard]] Status status() const;
};

/// "fabric" for "fabric.ports".
std::string_view area_of(std::string_view check);

}  // namespace cluster_check
