// JUnit XML, for CI servers. A test is a check of one node, or a node of a fleet, so that tests
// keep their names from run to run.
#include <fmt/core.h>

#include "core/escape.h"
#include "reports/digest.h"
#include "reports/format.h"
#include "reports/layout.h"

namespace cluster_check {
namespace {

struct TestCase {
    std::string name;
    Duration duration{};
    Status status = Status::pass;
    std::string message;  ///< Of the gravest problem; without one, why it was skipped.
    std::string type;
    std::string text;
    Status gravest = Status::pass;
    bool warns = false;

    void add(Status gravity, std::string_view word, std::string_view code, std::string line) {
        text += fmt::format("{} {}\n", word, printable(line));
        warns |= gravity == Status::warn;
        if (gravity <= gravest) return;
        gravest = gravity;
        type = code;
        message = std::move(line);
    }

    void add(std::string_view check, std::string_view instance, const Finding& finding) {
        const bool waived = !finding.waived.empty();
        add(waived ? Status::pass : finding.status,
            waived ? "waived" : uppercase(name_of(finding.status)), finding.code,
            headline(check, instance, finding));
        text += labelled_field(2, "found", finding.observed) + render_advice(finding, 2, false);
    }

    /// The element that says how it ended; none if it passed.
    [[nodiscard]] std::string_view outcome(bool strict) const {
        if (status == Status::fail || (strict && warns)) return "failure";
        if (status == Status::error) return "error";
        return status == Status::skip ? "skipped" : "";
    }
};

std::string attribute(std::string_view name, std::string_view value) {
    return fmt::format(" {}=\"{}\"", name, markup_text(printable(value)));
}

std::string time_attribute(Duration duration) {
    return fmt::format(" time=\"{:.3f}\"", to_seconds(duration));
}

std::string xml_of(const TestCase& test, std::string_view suite, std::string_view outcome) {
    std::string inner;
    if (outcome == "skipped") {
        inner = fmt::format("<skipped{}/>", attribute("message", test.message));
    } else if (!outcome.empty()) {
        inner = fmt::format("<{0}{1}{2}>{3}</{0}>", outcome, attribute("message", test.message),
                            attribute("type", test.type), markup_text(test.text));
    } else if (!test.text.empty()) {
        inner = fmt::format("<system-out>{}</system-out>", markup_text(test.text));
    }
    return fmt::format("    <testcase{}{}{}{}\n", attribute("classname", suite),
                       attribute("name", test.name), time_attribute(test.duration),
                       inner.empty() ? "/>" : ">\n      " + inner + "\n    </testcase>");
}

std::string xml_of(const std::vector<TestCase>& tests, std::string_view suite,
                   std::string_view time, Duration duration, bool strict) {
    std::string body;
    for (const TestCase& test : tests) body += xml_of(test, suite, test.outcome(strict));
    const auto count = [&](std::string_view outcome) {
        return std::count_if(tests.begin(), tests.end(),
                             [&](const TestCase& test) { return test.outcome(strict) == outcome; });
    };
    const auto totals = fmt::format(R"( tests="{}" failures="{}" errors="{}"{})", tests.size(),
                                    count("failure"), count("error"), time_attribute(duration));
    // Ant's schema has no time zone.
    if (time.ends_with('Z')) time.remove_suffix(1);
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="cluster-check"{0}>
  <testsuite{1}{0} skipped="{2}"{3}>
{4}  </testsuite>
</testsuites>
)",
                       totals, attribute("name", suite), count("skipped"),
                       time.empty() ? "" : attribute("timestamp", time), body);
}

TestCase test_of(const Fleet& fleet, const FleetNode& node) {
    TestCase test{node.name, node.duration, node.status, "no check applies"};
    if (node.unanswered) {
        test.add(Status::error, "NO ANSWER", "no-answer",
                 fleet.unanswered[*node.unanswered].reason);
    }
    for (const auto& [index, variant] : node.problems) {
        const FleetProblem& problem = fleet.problems[index];
        Finding finding = problem.finding;
        finding.observed = problem.cases[variant].observed;
        finding.expected = problem.cases[variant].expected;
        test.add(problem.check, problem.name, finding);
        if (variant == 0 || !finding.waived.empty()) continue;
        test.text += labelled_field(2, "note", "The advice is worded for " + problem.example + ".");
    }
    for (const auto index : node.outliers) {
        test.add(Status::warn, "DIFFERS", "outlier", headline(fleet.outliers[index]));
    }
    return test;
}

}  // namespace

std::string render_junit(const Report& report, const Style& style) {
    std::vector<TestCase> tests;
    for (const Result& result : report.results) {
        TestCase test{label_of(result.check, result.name), result.duration, result.status(),
                      result.summary};
        if (!result.summary.empty()) test.text = printable(result.summary) + "\n";
        for (const Finding& finding : result.findings) test.add(result.check, result.name, finding);
        for (const auto& note : result.notes) test.text += labelled_field(2, "note", note);
        tests.push_back(std::move(test));
    }
    return xml_of(tests, report.host, report.time, report.duration, style.strict);
}

std::string render_fleet_junit(const Fleet& fleet, const Style& style) {
    std::vector<TestCase> tests;
    Duration longest{};
    for (const FleetNode& node : fleet.nodes) {
        tests.push_back(test_of(fleet, node));
        longest = std::max(longest, node.duration);
    }
    TestCase input{.name = "(input)", .status = Status::error};
    for (const BadLine& bad : fleet.bad_lines) {
        input.add(Status::error, "BAD INPUT", "bad-input", describe(bad));
    }
    if (fleet.nodes.empty()) input.add(Status::error, "BAD INPUT", "bad-input", "no node reported");
    if (!input.text.empty()) tests.push_back(std::move(input));
    return xml_of(tests, "fleet", fleet.time, longest, style.strict);
}

}  // namespace cluster_check
