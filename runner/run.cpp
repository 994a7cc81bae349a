#include "runner/run.h"

#include <ctime>

#include "checks/catalog.h"
#include "node/live.h"
#include "runner/policy.h"
#include "sys/files.h"

namespace cluster_check {
namespace {

std::string utc_now() {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    char text[32];
    std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", ::gmtime_r(&now, &parts));
    return text;
}

}  // namespace

Duration Request::patience() const {
    const Duration wait =
        std::min(selection.timeout.value_or(usual_timeout), deadline.value_or(24h)) / 2;
    return std::max<Duration>(wait, 250ms);
}

Run::Run(Request request)
    : request_{std::move(request)},
      site_{survey_site(request_.site, request_.patience())},
      catalog_{built_in_checks(), site_.plugins},
      config_{parse_config(site_.configs, catalog_, site_.full_host)},
      plan_{make_plan(catalog_, config_, request_.selection)} {}

Report Run::report() {
    if (plan_.empty()) throw BadInput{"no check is left to run"};
    std::unique_ptr<Node> node;
    if (request_.site.sysroot.empty()) {
        node = std::make_unique<LiveNode>(site_.state, site_.stuck);
    } else {
        node = std::make_unique<SysrootNode>(sys::absolute_path(request_.site.sysroot));
    }
    Supervision supervision{*node, request_.job, sys::never, site_.state, site_.stuck};
    if (const auto allowed = request_.deadline ? request_.deadline : config_.deadline) {
        // The rest is for killing what overran, and for the report.
        supervision.deadline = started_ + *allowed - std::min<Duration>(*allowed / 8, 150ms);
    }

    Report report{std::string{program_version()}, site_.host, utc_now()};
    report.results = supervise(plan_, supervision);
    for (std::size_t i = 0; i < plan_.size(); ++i) {
        apply_policy(report.results[i], plan_[i].handling, config_.waivers,
                     cut(report.time, 'T').first);
    }
    report.results.insert(report.results.end(), site_.troubles.begin(), site_.troubles.end());
    report.duration = sys::now() - started_;
    return report;
}

std::string_view program_version() { return CLUSTER_CHECK_VERSION; }

}  // namespace cluster_check
