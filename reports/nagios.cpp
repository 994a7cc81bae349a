// A monitoring plugin's output, for Nagios, Icinga and their kin: a short first line with the
// performance data, then a line for each problem.
#include <fmt/core.h>

#include <cctype>
#include <cmath>
#include <set>

#include "core/escape.h"
#include "reports/digest.h"
#include "reports/format.h"

namespace cluster_check {
namespace {

// Nagios reads the first 4 KiB.
constexpr std::size_t most_plugin_bytes = 4000;
constexpr std::size_t most_performance_bytes = 2000;

/// A bar would start performance data, and some front ends take what looks like a tag as HTML.
std::string plugin_text(std::string_view text, std::size_t most) {
    const std::string safe = replaced(printable(text), "|", R"(\x7c)");
    std::string out;
    for (std::size_t i = 0; i < safe.size(); ++i) {
        const auto next = static_cast<unsigned char>(safe[i + 1]);
        const bool tag = safe[i] == '<' && (std::isalpha(next) != 0 || next == '/' || next == '!');
        out += tag ? std::string_view{R"(\x3c)"} : std::string_view{&safe[i], 1};
    }
    return shortened(out, most);
}

std::string plugin_output(Status status, std::string_view summary, std::string_view data,
                          const Strings& details) {
    constexpr std::string_view states[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    std::string out = fmt::format("{}: {}{}{}\n", states[nagios_exit_status(status)],
                                  plugin_text(summary, 200), data.empty() ? "" : " |", data);
    for (std::size_t i = 0; i < details.size(); ++i) {
        const std::string line = plugin_text(details[i], 500);
        if (out.size() + line.size() > most_plugin_bytes) {
            return out + fmt::format("and {} more\n", details.size() - i);
        }
        out += line + "\n";
    }
    return out;
}

std::string counts_of(const StatusCounts& tally) {
    std::string data;
    for (const Status status : worst_first) {
        data += fmt::format(" {}={};;;0", name_of(status), tally.of(status));
    }
    return data;
}

/// "12.5ms". No exponent is allowed.
std::string performance_value(std::string_view name, double value) {
    constexpr std::pair<std::string_view, std::string_view> units[] = {
        {"_s", "s"}, {"_ms", "ms"}, {"_us", "us"}, {"_bytes", "B"}, {"_percent", "%"}};
    std::string text = fmt::format("{:.6f}", value);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    for (const auto& [suffix, unit] : units) {
        if (name.ends_with(suffix)) text += unit;
    }
    return text;
}

/// As many whole metrics as fit.
std::string performance_data(const Report& report) {
    const auto unfit = [](unsigned char c) {
        return std::isalnum(c) == 0 && c != '.' && c != '-' && c != '/' && c != ':';
    };
    std::string data = counts_of(StatusCounts{report});
    data += fmt::format(" time={}s;;;0", performance_value("", to_seconds(report.duration)));
    std::set<std::string> labels;
    for (const Result& result : report.results) {
        for (const auto& [name, value] : result.metrics.members()) {
            if (!value.is_number() || !std::isfinite(value.number())) continue;
            auto label = result.check + (result.name.empty() ? "" : "." + result.name) + "." + name;
            std::replace_if(label.begin(), label.end(), unfit, '_');
            const auto item = fmt::format(" {}={}", label, performance_value(name, value.number()));
            if (data.size() + item.size() > most_performance_bytes) continue;
            if (labels.insert(label).second) data += item;
        }
    }
    return data;
}

std::string detail_of(std::string_view where, const Finding& finding) {
    std::string line = fmt::format("{} {}; found {}", uppercase(name_of(finding.status)), where,
                                   shortened(finding.observed, 150));
    if (finding.status != Status::error) line += "; expected " + shortened(finding.expected, 100);
    if (!finding.remedies.empty()) line += ". " + finding.remedies[0].text;
    return line;
}

}  // namespace

int nagios_exit_status(Status status) {
    constexpr int codes[] = {0, 0, 1, 3, 2};  // By Status.
    return codes[static_cast<int>(status)];
}

std::string render_nagios_refusal(std::string_view why) {
    return plugin_output(Status::error, why, "", {});
}

std::string render_nagios(const Report& report, const Style&) {
    Strings details;
    std::string summary;
    for (const Status status : worst_first) {
        for (const Result& result : report.results) {
            for (const Finding& finding : result.findings) {
                if (finding.status != status || !finding.waived.empty()) continue;
                const std::string what = headline(result.check, result.name, finding);
                if (details.empty()) summary = shortened(what, 170);
                details.push_back(detail_of(what, finding));
            }
        }
    }
    if (details.size() > 1) summary += fmt::format(" (and {} more)", details.size() - 1);
    if (details.empty() && report.results.size() == 1) {
        summary = report.results[0].check + ": " + report.results[0].summary;
    } else if (details.empty()) {
        const StatusCounts tally{report};
        summary = fmt::format("{} passed, {} skipped", plural(tally.of(Status::pass), "check"),
                              tally.of(Status::skip));
    }
    return plugin_output(report.status(), summary, performance_data(report), details);
}

std::string render_fleet_nagios(const Fleet& fleet, const Style&) {
    const auto few = [](const NodeGroup& nodes) { return shortened(nodes.names, 80); };
    Strings details;
    const auto add_problems = [&](Status status) {
        for (const FleetProblem& problem : fleet.problems) {
            const Finding& finding = problem.finding;
            if (finding.status != status || !finding.waived.empty()) continue;
            std::string what =
                few(problem.nodes) + " " + headline(problem.check, problem.name, finding);
            if (problem.cases.size() > 1) what += "; for example on " + problem.example;
            details.push_back(detail_of(what, finding));
        }
    };
    add_problems(Status::fail);
    for (const auto& [nodes, reason] : fleet.unanswered) {
        details.push_back(fmt::format("NO ANSWER {} {}", few(nodes), reason));
    }
    add_problems(Status::error);
    for (const BadLine& bad : fleet.bad_lines) details.push_back("BAD INPUT " + describe(bad));
    add_problems(Status::warn);
    for (const Outlier& outlier : fleet.outliers) {
        details.push_back(fmt::format("DIFFERS {} {}", few(outlier.nodes), headline(outlier)));
    }

    std::string summary =
        fmt::format("{} of {} healthy", fleet.healthy.count, plural(fleet.asked.count, "node"));
    if (fleet.nodes.empty()) summary = "no node reported";
    if (const auto bad = fleet.bad_line_count) {
        summary += fmt::format("; {} of the input could not be read", plural(bad, "part"));
    }
    if (const NodeGroup& nodes = fleet.attention; nodes.count > 0) {
        summary +=
            fmt::format("; {} attention: {}", plural(nodes.count, "needs", "need"), few(nodes));
    }
    const StatusCounts tally{fleet};
    const auto data = fmt::format("{} unanswered={};;;0 healthy={};;;0;{}", counts_of(tally),
                                  tally.unanswered, fleet.healthy.count, fleet.asked.count);
    return plugin_output(fleet.status(), summary, data, details);
}

}  // namespace cluster_check
