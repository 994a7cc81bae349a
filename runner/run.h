// One run on one node, from what was asked to the report.
#pragma once

#include "runner/site.h"
#include "runner/supervisor.h"

namespace cluster_check {

struct Request {
    SiteRequest site;
    Selection selection;
    Job job;
    std::optional<Duration> deadline;

    /// How long to wait for a file of our own, such as the config or the output.
    [[nodiscard]] Duration patience() const;
};

class Run {
public:
    /// Reads and validates the config, and runs nothing. Throws BadInput.
    explicit Run(Request request);

    [[nodiscard]] const Catalog& catalog() const { return catalog_; }
    [[nodiscard]] const Site& site() const { return site_; }
    [[nodiscard]] const std::vector<Instance>& plan() const { return plan_; }

    /// Runs the plan. Throws BadInput if it is empty: no check at all must not look like a pass.
    Report report();

private:
    sys::Deadline started_ = sys::now();
    Request request_;
    Site site_;
    Catalog catalog_;
    Config config_;
    std::vector<Instance> plan_;
};

std::string_view program_version();

}  // namespace cluster_check
