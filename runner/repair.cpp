#include "runner/repair.h"

#include <map>

#include "sys/command.h"
#include "sys/fd.h"

namespace cluster_check {
namespace {

constexpr Duration least_repair_time = 30s;

bool calls_for_repair(const Instance& instance, const Finding& finding) {
    // A failure that the config counts as a warning is still the failure that the repair is for.
    return finding.waived.empty() &&
           finding.status == instance.handling.severity.value_or(Status::fail);
}

}  // namespace

bool wants_repair(const Instance& instance, const Result& result) {
    return instance.handling.repair &&
           std::any_of(result.findings.begin(), result.findings.end(),
                       [&](const Finding& finding) { return calls_for_repair(instance, finding); });
}

void mention_repair(const Instance& instance, Result& result) {
    for (Finding& finding : result.findings) {
        if (!instance.handling.repair || !calls_for_repair(instance, finding)) continue;
        finding.remedies.emplace_back(Who::admin,
                                      "The config has a repair for this, which --repair runs:",
                                      shell_join(*instance.handling.repair));
    }
}

void repair(std::span<const Instance> plan, std::span<Result> results, sys::Deadline deadline,
            const std::function<std::vector<Result>(std::span<const Instance>)>& recheck) {
    std::map<Strings, sys::Finished> ran;
    std::vector<std::size_t> pending;
    for (std::size_t i = 0; i < plan.size(); ++i) {
        if (!wants_repair(plan[i], results[i])) continue;
        const Strings& argv = *plan[i].handling.repair;
        if (!ran.contains(argv)) {
            // Killing a repair half-way does more harm than not starting it.
            if (sys::time_left(deadline) < 100ms) {
                results[i].notes.emplace_back("no time was left for the repair");
                continue;
            }
            const sys::Deadline end =
                sys::now() + std::max(*plan[i].handling.timeout, least_repair_time);
            ran[argv] = sys::run_detached(argv, std::min(end, sys::well_before(deadline)));
        }
        results[i].repair = {shell_join(argv), results[i].summary, ran[argv].how_it_ended()};
        pending.push_back(i);
    }
    // A daemon may need a moment after its starter has returned.
    for (const Duration pause : {0ms, 200ms, 800ms}) {
        if (pending.empty() || sys::time_left(deadline) <= pause) break;
        sys::wait_for({}, sys::now() + pause);
        std::vector<Instance> again;
        for (const std::size_t i : pending) again.push_back(plan[i]);
        std::vector<Result> fresh = recheck(again);
        for (std::size_t n = 0; n < pending.size(); ++n) {
            // A second look that cannot tell does not wipe out the failure that the first one saw.
            if (fresh[n].status() == Status::error) continue;
            Result& result = results[pending[n]];
            fresh[n].repair = result.repair;
            fresh[n].repair->cured = !wants_repair(again[n], fresh[n]);
            result = std::move(fresh[n]);
        }
        std::erase_if(pending, [&](std::size_t i) {
            return results[i].repair->cured || !ran[*plan[i].handling.repair].succeeded();
        });
    }
}

}  // namespace cluster_check
