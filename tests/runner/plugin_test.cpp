#include "runner/plugin.h"

#include "tests/support/support.h"

namespace cluster_check::plugin_test {
namespace {

Result judged(int status, const std::string& out, const std::string& err = "") {
    Result result{.check = "plugin.x"};
    Verdict verdict{result};
    judge_plugin("/p/x", exited(status, out, err), verdict);
    return result;
}

TEST_CASE("plugins: Nagios's statuses, line and performance data") {
    CHECK(verdict(judged(0, "")) == "pass");
    CHECK(verdict(judged(1, "WARNING\n")) == "warn plugin-warn");
    CHECK(verdict(judged(3, "UNKNOWN\n")) == "error plugin-error");
    const Result result = judged(2, "DISK CRITICAL | '/ used'=97%;80;90 t=0.5s\nmore\n");
    REQUIRE(verdict(result) == "fail plugin-fail");
    CHECK(result.findings[0].observed == "DISK CRITICAL");
    CHECK(result.findings[0].action == Action::none);
    CHECK(result.metrics.dump() == R"({"/ used":97,"t":0.5})");
}

TEST_CASE("plugins: a failing exit with nothing on stdout, or an unknown one, is an error") {
    const Result result = judged(2, "", "sh: 3: Syntax error\n");
    CHECK(result.status() == Status::error);
    CHECK_HAS(result.summary, "Syntax error");
    CHECK(judged(127, "not found").status() == Status::error);
}

TEST_CASE(
    "plugins: a result object is taken over, but cannot speak for another check or waive itself") {
    const Result result =
        judged(0, R"({"check": "fabric.ports", "status": "fail", "summary": "s", "facts": {"n": 1},
        "findings": [{"code": "mine", "observed": "o", "waived": "trust me"}]})");
    REQUIRE(verdict(result) == "fail mine");
    CHECK(result.check == "plugin.x");
    CHECK(result.facts["n"] == 1);
    CHECK(result.findings[0].remedies.size() == 1);
}

TEST_CASE("plugins: the worst of exit status, status and findings counts") {
    CHECK(judged(0, R"({"status": "skip"})").status() == Status::skip);
    CHECK(judged(0, R"({"status": "warn"})").status() == Status::warn);
    CHECK(judged(2, R"({"status": "pass"})").status() == Status::fail);
    CHECK(judged(0, R"({"status": "pass", "findings": [{"status": "fail"}]})").status() ==
          Status::fail);
    for (const auto* text :
         {"{", "{}", R"({"status": "fine"})", R"({"status": "pass", "metrics": {"a": "b"}})"}) {
        CHECK_MESSAGE(judged(0, text).status() == Status::error, text);
    }
}

}  // namespace
}  // namespace cluster_check::plugin_test
