// Everything a check file needs. Keep it light: every check pays for each include.
#pragma once

#include <fmt/core.h>

#include "checks/settings.h"
#include "core/escape.h"
#include "core/job.h"
#include "core/result.h"
#include "node/files.h"

namespace cluster_check {

/// A kind of problem that a check can report.
struct Code {
    std::string_view name;   ///< Stable: waivers, tests and fleet grouping key on it.
    std::string_view title;  ///< The report's headline for it.
};

/// One remedy or more. It has no default, so a Problem without a remedy does not compile.
struct Remedies {
    Remedies(Who who, std::string text, std::string command = {})
        : list{Remedy{who, std::move(text), std::move(command)}} {}
    template <class... More>
    Remedies(Remedy first, More... more) : list{std::move(first), std::move(more)...} {}

    std::vector<Remedy> list;
};

struct Problem {
    Code code;
    std::string subject;  ///< Which port, mount or limit; empty if there is only the one thing.
    std::string observed;
    std::string expected;
    std::string source;  ///< The file or call that showed it.
    Remedies remedies;
    std::optional<Action> action;  ///< If a failure should not do what its scope implies.
};

/// Where a check writes what it finds. A check that records no problem has passed.
class Verdict {
public:
    explicit Verdict(Result& result) : result_{result} {}

    /// A few words on what was seen, for the report's line of this area.
    void summary(std::string text) { result_.summary = std::move(text); }
    /// Something that equal nodes share.
    void fact(std::string_view name, Json value) { result_.facts.set(name, std::move(value)); }
    /// A number that varies.
    void metric(std::string_view name, Json value) { result_.metrics.set(name, std::move(value)); }
    void note(std::string text) { result_.notes.push_back(std::move(text)); }

    void warn(Problem problem) { report(Status::warn, std::move(problem)); }
    void fail(Problem problem) { report(Status::fail, std::move(problem)); }
    void report(Status status, Problem problem);

    /// Could not tell about `subject`: an `error` that leaves the other subjects their verdicts.
    void unknown(std::string subject, std::string why);

    /// Calls `judge`, and keeps evidence that it finds unreadable from affecting other subjects.
    template <class Judge>
    void about(const std::string& subject, Judge&& judge) {
        try {
            judge();
        } catch (const Unreadable& error) {
            unknown(subject, error.what());
        } catch (const Skip& skip) {
            note(fmt::format("{}: {}", subject, skip.what()));
        }
    }

    [[nodiscard]] Result& result() { return result_; }

private:
    Result& result_;
};

struct Check;

/// All that a check may know.
struct Context {
    const Check& check;
    const Node& node;
    const Settings& settings;
    const Job& job;

    /// A variable as the job will see it: from its command line, or else from the environment.
    [[nodiscard]] std::optional<std::string> variable(const std::string& name) const;
    /// The names of those variables that match a glob.
    [[nodiscard]] Strings variables(const std::string& glob) const;
};

/// Which profiles include a check without being asked.
enum class Cost {
    prolog,   ///< All. It takes microseconds and loads no library.
    passive,  ///< `default` and `full`.
    active,   ///< Only `full`. It starts programs or loads the node, and runs with no other check.
};

/// What `explain` prints, wrapped anew. A blank line ends a paragraph; an indented one is kept.
struct Manual {
    std::string_view symptoms;  ///< What users see when this is wrong.
    std::string_view cause;
    std::string_view reads;  ///< What the check looks at, and how it decides.
    std::string_view cures;
};

/// A config entry that expects what this node has now.
struct Pin {
    std::string comment;
    Json parameters;
};

/// How a fact or a metric is compared between nodes. Peers are the nodes of one kind.
enum class Compare {
    // For facts.
    majority,    ///< With what more than half of the peers have.
    agreed,      ///< With the commonest value among the peers, however few have it.
    everywhere,  ///< Likewise, but among all nodes, whatever their kind.
    model,       ///< As `majority`, and it tells kinds apart: it names hardware.
    capacity,    ///< Likewise, but it counts hardware, of which a broken node has less.
    never,       ///< It differs between equal nodes, or a finding says the same.
    // For metrics.
    low,     ///< Far below the peers' median is odd.
    high,    ///< Far above it is odd.
    either,  ///< Both are.
    clock,   ///< The node's time, in seconds since 1970.
};

/// How far a fact or a metric may differ, between nodes or between runs: by `share` of the usual
/// value or by `amount`, whichever is more. A fact without a tolerance must equal the majority's,
/// and a metric without one is not compared.
struct Tolerance {
    std::string_view name;  ///< A glob. The first that matches counts.
    Compare compare;
    double share = 0;
    double amount = 0;
};

/// A check is constant data and one function.
struct Check {
    std::string_view id;
    std::string_view summary;
    Scope scope;
    Cost cost;
    Manual manual;
    std::span<const ParamInfo> params;
    std::span<const Code> codes;
    /// Throws Skip if it does not apply, and Unreadable if it cannot tell.
    void (*run)(const Context&, Verdict&);

    /// Throws BadInput on parameters that make no sense together.
    void (*validate)(const Settings&) = nullptr;
    /// Whether `preflight` runs it for this job.
    bool (*preflight)(const Job&) = nullptr;
    /// What `baseline` pins.
    std::vector<Pin> (*baseline)(const Context&) = nullptr;
    Duration timeout{};  ///< If it needs more than the usual.
    bool waits = false;  ///< It waits for another process, so others should not queue behind it.
    std::string_view program;  ///< A plugin's executable.
    std::span<const Tolerance> tolerances;
};

// For `Check::preflight`.
inline bool for_any_job(const Job&) { return true; }
inline bool for_mpi_jobs(const Job& job) { return job.uses_mpi(); }
inline bool for_profiled_jobs(const Job& job) { return job.profiled(); }

/// Runs a check in this process. Time-outs and crashes are the supervisor's business.
Result evaluate(const Context& context);

/// The `error` finding for whatever keeps a check from telling.
Finding cannot_tell(const Code& code, std::string subject, std::string why, Remedy remedy);

/// Every check can report this one.
inline constexpr Code unreadable{"unreadable", "could not tell"};

}  // namespace cluster_check
