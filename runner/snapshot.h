// One file that holds a run: what was asked for, and all that the checks read and probed.
// docs/snapshots.md describes the format.
#pragma once

#include <map>

#include "runner/supervisor.h"

namespace cluster_check {

class Snapshot {
public:
    static constexpr int format_version = 1;

    struct Recording {
        const Report& report;
        std::span<const Instance> plan;
        std::span<const Done> done;  ///< Each with its tape, unless it hung or crashed.
        const Config& config;
        const Strings& overrides;
        const Job& job;
        bool captured;
    };

    static std::string write(const Recording& recording);

    /// The file's JSON. Throws BadInput on one that is truncated, foreign, newer or too large.
    static Json read(int fd, const std::string& path, sys::Deadline deadline);

    Snapshot(Json json, std::string path);

    [[nodiscard]] std::string host() const;
    [[nodiscard]] std::string time() const;
    [[nodiscard]] Job job() const;
    /// The ids of the checks that were recorded.
    [[nodiscard]] Strings checks() const;
    [[nodiscard]] Strings overrides() const;
    [[nodiscard]] Strings plugins() const;
    [[nodiscard]] Config config(const Catalog& catalog) const;
    /// The errors of the recorded run that belong to no check.
    [[nodiscard]] std::vector<Result> troubles() const;

    /// A node that answers from the instance's own tape first, and then from the others.
    [[nodiscard]] std::unique_ptr<Node> node_for(const Instance* instance) const;
    /// The result of an instance that left no tape, because it hung or crashed.
    [[nodiscard]] std::optional<Result> unfinished(const Instance& instance) const;
    /// Another version's check may ask what was never recorded. Then the recorded result stands.
    [[nodiscard]] Result or_as_recorded(const Instance& instance, Result replayed) const;

private:
    [[nodiscard]] const Json* entry_for(const Instance* instance) const;

    /// Calls `read`, and blames the file for a member of the wrong kind.
    template <class Read>
    auto guarded(Read&& read) const {
        return at_place(path_ + ": a damaged snapshot", read);
    }

    std::shared_ptr<const Json> whole_;  ///< Copies share it, so that they can point into it.
    const Json& json_;
    std::string path_;
    std::map<std::pair<std::string_view, std::string_view>, const Json*>
        entries_;  ///< By id and name.
    std::vector<const Json*> tapes_;
};

}  // namespace cluster_check
