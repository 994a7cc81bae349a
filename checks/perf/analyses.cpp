#include "checks/perf/analyses.h"

#include "checks/perf/access.h"
#include "checks/perf/tools.h"

namespace cluster_check {
namespace {

using namespace perf;

/// The perf checks' results. One that did not run has no facts and no findings.
class Evidence {
public:
    explicit Evidence(std::span<const Result> results) : results_{results} {}

    const Result& operator[](std::string_view id) const {
        const auto found = std::find_if(results_.begin(), results_.end(),
                                        [&](const Result& result) { return result.check == id; });
        return found == results_.end() ? absent_ : *found;
    }

    /// The first warning or failure of a check with this code.
    [[nodiscard]] const Finding* finding(std::string_view id, std::string_view code) const {
        for (const Finding& finding : (*this)[id].findings) {
            if (finding.status != Status::error && finding.code == code) return &finding;
        }
        return nullptr;
    }

private:
    std::span<const Result> results_;
    Result absent_{.summary = "it was not checked"};
};

/// From a fact that is true or false, and its companion FACT.why.
Analysis from_fact(std::string kind, const Result& result, std::string_view fact) {
    const Json& works = result.facts[fact];
    const Json& why = result.facts[fmt::format("{}.why", fact)];
    if (works.kind() != Json::Kind::flag) return {std::move(kind), {}, why.text_or(result.summary)};
    return {std::move(kind), works.flag(), why.text_or("")};
}

/// The first reason why something does not work is the one to give.
void rule_out(Analysis& analysis, const std::string& why) {
    if (analysis.works == false) return;
    analysis.works = false;
    analysis.why = why;
}

void rule_in(Analysis& analysis, std::string how) {
    analysis.works = true;
    analysis.why = std::move(how);
}

struct Table {
    Analysis user, kernel, counters, wide, attach;
};

/// What keeps samples from arriving although the events open.
void apply_sampling(const Evidence& evidence, const Job& job, Table& table) {
    for (const Finding& finding : evidence["perf.sample"].findings) {
        if (finding.status == Status::error) continue;
        const std::string why = fmt::format("{}: {}", finding.title, finding.observed);
        // perf record prefers cycles, but samples well enough when told to use the clock.
        if (finding.subject == "cycles") {
            rule_out(table.counters, why);
        } else {
            for (Analysis* analysis : {&table.user, &table.kernel}) rule_out(*analysis, why);
        }
    }
    const Finding* const hidden = evidence.finding("perf.symbols", "symbols-hidden");
    if (hidden != nullptr && table.kernel.works == true) {
        table.kernel.why = "without names: " + hidden->observed;
    }
    const bool no_counters = table.counters.works == false && job.profiling.tool != Profiler::vtune;
    if (table.user.works == true && no_counters) table.user.why = "by timer (cpu-clock)";
}

void apply_vtune(const Evidence& evidence, Table& table) {
    const Json& scope = evidence["perf.ptrace"].facts["tracing.why"];
    const bool traces = scope.is_null();
    if (evidence["perf.vtune"].facts["driver_usable"] == true) {
        for (Analysis* analysis :
             {&table.user, &table.kernel, &table.counters, &table.wide, &table.attach}) {
            rule_in(*analysis, "through VTune's sampling driver");
        }
        return;
    }
    if (table.counters.works == true) return;
    // Without counters, only VTune's own timers are left, and they need ptrace instead of perf.
    if (table.counters.works == false) {
        for (Analysis* analysis : {&table.kernel, &table.wide}) {
            rule_out(*analysis, table.counters.why);
        }
    }
    for (Analysis* analysis : {&table.user, &table.attach}) {
        analysis->works = traces;
        analysis->why = scope.text_or("by VTune's user-mode sampling");
    }
}

}  // namespace

std::vector<Analysis> possible_analyses(std::span<const Result> results, const Job& job) {
    const Evidence evidence{results};
    const Result& events = evidence["perf.events"];
    const Profiler tool = job.profiling.tool;
    Table table{
        from_fact("user sampling", events, user_mode.fact),
        from_fact("kernel sampling", events, kernel_mode.fact),
        from_fact("hardware counters", events, hardware.fact),
        from_fact("system-wide", events, system_wide.fact),
        // Yama has no say over perf events, so whoever may profile may attach.
        from_fact("attach", events, user_mode.fact),
    };
    apply_sampling(evidence, job, table);
    if (tool == Profiler::vtune) apply_vtune(evidence, table);
    if (tool == Profiler::vtune && vtune_mode(job.profiling) == VtuneMode::software) {
        if (const Finding* const barred = evidence.finding("perf.ptrace", "tracing-barred")) {
            for (Analysis* analysis : {&table.user, &table.attach}) {
                rule_out(*analysis, barred->observed);
            }
        }
    }
    if (tool == Profiler::likwid && table.counters.works == false &&
        events.status() == Status::warn) {
        table.counters.works.reset();
        table.counters.why += ", but LIKWID may have its own access daemon";
    }
    for (const auto* code : {"no-process", "not-owner"}) {
        if (const Finding* const finding = evidence.finding("perf.events", code)) {
            rule_out(table.attach, fmt::format("{}: {}", finding->subject, finding->observed));
        }
    }

    std::vector all{table.user, table.kernel, table.counters, table.wide, table.attach};
    if (tool == Profiler::nsight) {
        all.push_back(from_fact("GPU counters", evidence["perf.gpu"], "counters"));
    }
    return all;
}

}  // namespace cluster_check
