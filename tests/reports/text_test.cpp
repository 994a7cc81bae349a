#include "reports/format.h"
#include "tests/support/support.h"

namespace cluster_check::text_test {
namespace {

Result failing(const std::string& subject) {
    return {.check = "limits.files",
            .findings = {{"soft-too-low",
                          Status::fail,
                          "too few open files",
                          subject,
                          "soft limit 1024",
                          "1354",
                          "",
                          {{Who::user, "Raise it.", "ulimit -Sn 2048"}}}}};
}

Report report_of(std::vector<Result> results) {
    return {"1", "cn217", "", 9ms, std::move(results)};
}

TEST_CASE("text: sound areas, then problems, then the verdict") {
    const Report report =
        report_of({{.check = "cpu.a", .summary = "2 sockets"},
                   {.check = "cpu.b", .summary = "performance governor"},
                   {.check = "gpu.a", .skipped = true, .summary = "no NVIDIA device"},
                   failing("")});
    CHECK(render_text(report, {}) == R"(cn217
  ok    cpu      2 sockets; performance governor
  skip  gpu      no NVIDIA device

FAIL  limits.files: too few open files
      found     soft limit 1024
      expected  1354
      you       Raise it.
                  ulimit -Sn 2048

FAIL: 2 passed, 1 failed, 1 skipped (9 ms). More: cluster-check explain limits.files
)");
}

TEST_CASE("text: its length grows with distinct problems, not with checks") {
    std::vector<Result> results;
    for (int i = 0; i < 500; ++i) {
        results.push_back(failing(fmt::format("s{}", i)));
        results.push_back({.check = "fs.mounts", .summary = fmt::format("/m{} mounted", i)});
    }
    const std::string text = render_text(report_of(results), {});
    CHECK(lines(text).size() < 20);
    CHECK_HAS(text, "487 more");
    CHECK_HAS(render_text(report_of(results), {Style::Detail::verbose}), "s499");
}

TEST_CASE("text: nothing from a node reaches the terminal as a control") {
    const std::string hostile = "\x1b]0;x\a\r";
    Result result{hostile, hostile, Scope::node, false, hostile};
    result.notes = {hostile};
    result.facts.set(hostile, hostile);
    result.findings.push_back({hostile,
                               Status::fail,
                               hostile,
                               hostile,
                               hostile,
                               hostile,
                               hostile,
                               {{Who::user, hostile, hostile}}});
    Report report = report_of({result, {hostile + "2", "", Scope::node, false, hostile}});
    report.host = hostile;
    for (const auto detail : {Style::Detail::usual, Style::Detail::verbose}) {
        CHECK(render_text(report, {detail}).find_first_of("\x1b\a\r") == std::string::npos);
    }
}

TEST_CASE("text: quiet says nothing of a sound node, and a waived finding stays in sight") {
    Result waived = failing("");
    waived.findings[0].waived = "on order";
    CHECK(render_text(report_of({waived}), {Style::Detail::quiet}).empty());
    CHECK_HAS(render_text(report_of({waived}), {}), "on order");
    CHECK_HAS(render_text(report_of({waived}), {.color = true}), "\x1b[32mPASS");
}

}  // namespace
}  // namespace cluster_check::text_test
