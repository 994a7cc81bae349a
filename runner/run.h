// One run on one node, from what was asked to the report.
#pragma once

#include "runner/site.h"

namespace cluster_check {

struct Request {
    SiteRequest site;
    Selection selection;
    Job job;
    std::optional<Duration> deadline;
    bool repair = false;
    bool lenient = false;  ///< What is not understood in the config is an `error`, not the end.

    /// How long to wait for a file of our own, such as the config or the output.
    [[nodiscard]] Duration patience() const;
};

class Run {
public:
    /// Reads and validates the config, and runs nothing. Throws BadInput.
    /// `adjust` may change the request by what the config says, before the plan is made.
    explicit Run(Request request, const std::function<void(const Config&, Request&)>& adjust = {});

    [[nodiscard]] const Catalog& catalog() const { return catalog_; }
    [[nodiscard]] const Config& config() const { return config_; }
    [[nodiscard]] const Site& site() const { return site_; }
    /// The machine that is judged: this one, a captured tree or a snapshot.
    [[nodiscard]] std::shared_ptr<Node> node(const Instance* asker = nullptr) const;

    /// Replaces the plan by the checks that matter for `job`.
    void plan_for(const Job& job);

    /// Runs the plan. Throws BadInput if it is empty: no check at all must not look like a pass.
    Report report();

    /// The same, and the text of a snapshot of that run.
    std::pair<Report, std::string> record();

    /// Runs `work` in a worker for each instance of the plan whose check is `wanted`.
    std::vector<Done> for_each_check(bool (*wanted)(const Check&),
                                     const std::function<Done(const Context&)>& work);

private:
    [[nodiscard]] Supervision supervision() const;
    [[nodiscard]] Done judge(const Instance& instance, sys::Deadline deadline,
                             bool recording) const;
    [[nodiscard]] std::vector<Done> judge_all(std::span<const Instance> plan, bool recording) const;
    [[nodiscard]] std::vector<Result> results_of(std::span<const Instance> plan,
                                                 std::span<const Done> done) const;
    [[nodiscard]] Report report_of(std::vector<Result> results) const;

    sys::Deadline started_ = sys::now();
    Request request_;
    Site site_;
    std::string time_;
    Catalog catalog_;
    Config config_;
    std::vector<Instance> plan_;
    std::shared_ptr<Node> machine_;  ///< Unless a snapshot stands in for it.
    bool same_question_ = false;     ///< A replay with the recorded config, settings and job.
};

std::string_view program_version();

}  // namespace cluster_check
