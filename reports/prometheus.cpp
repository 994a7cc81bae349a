// Prometheus's text format, for node_exporter's textfile collector. No message or subject is a
// label, so the number of series stays bounded.
#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <map>

#include "core/escape.h"
#include "reports/digest.h"
#include "reports/format.h"

namespace cluster_check {
namespace {

/// The series of one gauge. A series that came twice would spoil the scrape, so they are merged.
class Gauge {
public:
    using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

    Gauge(std::string_view name, std::string help) : name_{name}, help_{std::move(help)} {}

    /// Of two values, the greater stands.
    Gauge& set(Labels labels, double value) {
        if (!std::isfinite(value)) return *this;
        double& kept = series_.try_emplace(spelled(labels), value).first->second;
        kept = std::max(kept, value);
        return *this;
    }

    void count(Labels labels) { ++series_[spelled(labels)]; }

    [[nodiscard]] std::string text() const {
        if (series_.empty()) return "";
        std::string out = fmt::format(
            "# HELP cluster_check_{0} {1}\n# TYPE cluster_check_{0} gauge\n", name_, help_);
        for (const auto& [labels, value] : series_) {
            // Older fmt prints a whole number as "1.0".
            std::string number = fmt::format("{}", value);
            if (number.ends_with(".0")) number.resize(number.size() - 2);
            out += fmt::format("cluster_check_{}{} {}\n", name_, labels, number);
        }
        return out;
    }

private:
    /// To Prometheus, an empty label is none.
    static std::string spelled(Labels labels) {
        Strings pairs;
        for (const auto& [name, value] : labels) {
            if (value.empty()) continue;
            const auto escaped = replaced(replaced(printable(value), "\\", "\\\\"), "\"", "\\\"");
            pairs.push_back(fmt::format("{}=\"{}\"", name, escaped));
        }
        return pairs.empty() ? "" : "{" + join(pairs, ",") + "}";
    }

    std::string_view name_;
    std::string help_;
    std::map<std::string, double> series_;
};

double level_of(Status status) { return static_cast<int>(status) - static_cast<int>(Status::pass); }

Gauge status_gauge(std::string_view name, std::string_view whose) {
    return {name,
            fmt::format("The status of {}: -1 skip, 0 pass, 1 warn, 2 error, 3 fail.", whose)};
}

void count_finding(Gauge& gauge, std::string_view host, std::string_view check,
                   std::string_view name, const Finding& finding) {
    gauge.count({{"host", host},
                 {"check", check},
                 {"name", name},
                 {"code", finding.code},
                 {"status", finding.waived.empty() ? name_of(finding.status) : "waived"}});
}

double timestamp_of(const std::string& time) {
    std::tm parts{};
    if (::strptime(time.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr) return NAN;
    return static_cast<double>(::timegm(&parts));
}

std::string text_of(std::initializer_list<const Gauge*> gauges) {
    std::string out;
    for (const Gauge* gauge : gauges) out += gauge->text();
    return out;
}

}  // namespace

std::string render_prometheus(const Report& report, const Style&) {
    Gauge info{"info", "Always 1; the label has the version that made the report."};
    Gauge when{"run_timestamp_seconds", "When the checks were run."};
    Gauge took{"run_duration_seconds", "How long the whole run took."};
    Gauge overall = status_gauge("status", "the node");
    Gauge statuses = status_gauge("result_status", "one check");
    Gauge durations{"result_duration_seconds", "How long one check took."};
    Gauge findings{"findings", "How many findings of a check have this code and status."};
    Gauge measured{"measurement", "A number that a check measured, in the unit that it names."};

    const std::string& host = report.host;
    info.set({{"host", host}, {"version", report.version}}, 1);
    when.set({{"host", host}}, timestamp_of(report.time));
    took.set({{"host", host}}, to_seconds(report.duration));
    overall.set({{"host", host}}, level_of(report.status()));
    for (const Result& result : report.results) {
        const Gauge::Labels labels{{"host", host}, {"check", result.check}, {"name", result.name}};
        statuses.set(labels, level_of(result.status()));
        durations.set(labels, to_seconds(result.duration));
        for (const Finding& finding : result.findings) {
            count_finding(findings, host, result.check, result.name, finding);
        }
        for (const auto& [name, value] : result.metrics.members()) {
            if (!value.is_number()) continue;
            measured.set(
                {{"host", host}, {"check", result.check}, {"name", result.name}, {"metric", name}},
                value.number());
        }
    }
    return text_of({&info, &when, &took, &overall, &statuses, &durations, &findings, &measured});
}

std::string render_fleet_prometheus(const Fleet& fleet, const Style&) {
    Gauge info{"fleet_info", "Always 1; the label has the version that merged the reports."};
    Gauge when{"fleet_run_timestamp_seconds", "When the latest report was made."};
    Gauge overall = status_gauge("fleet_status", "the fleet");
    Gauge nodes{"fleet_nodes", "How many nodes have this status, or did not answer."};
    Gauge bad{"fleet_bad_lines", "How many parts of the input could not be read."};
    Gauge statuses = status_gauge("fleet_node_status", "one node");
    Gauge answered{"fleet_node_answered", "1 if the node answered, and 0 if it did not."};
    Gauge findings{"fleet_findings", "How many findings on a node have this code and status."};
    Gauge outliers{"fleet_outlier", "Always 1; this fact or metric is unlike that of its peers."};

    info.set({{"version", fleet.version}}, 1);
    when.set({}, timestamp_of(fleet.time));
    overall.set({}, level_of(fleet.status()));
    bad.set({}, static_cast<double>(fleet.bad_line_count));
    const StatusCounts tally{fleet};
    for (const Status status : worst_first) {
        nodes.set({{"status", name_of(status)}}, static_cast<double>(tally.of(status)));
    }
    nodes.set({{"status", "unanswered"}}, static_cast<double>(tally.unanswered));
    for (const FleetNode& node : fleet.nodes) {
        statuses.set({{"host", node.name}}, level_of(node.status));
        answered.set({{"host", node.name}}, node.unanswered ? 0 : 1);
        for (const auto& own : node.problems) {
            const FleetProblem& problem = fleet.problems[own.problem];
            count_finding(findings, node.name, problem.check, problem.name, problem.finding);
        }
        for (const auto index : node.outliers) {
            const Outlier& odd = fleet.outliers[index];
            outliers.set({{"host", node.name},
                          {"check", odd.check},
                          {"name", odd.instance},
                          {odd.metric ? "metric" : "fact", odd.name}},
                         1);
        }
    }
    return text_of(
        {&info, &when, &overall, &nodes, &bad, &statuses, &answered, &findings, &outliers});
}

}  // namespace cluster_check
