#include "core/result_json.h"
#include "node/live.h"
#include "tests/support/support.h"

namespace cluster_check::command_run {
namespace {

constexpr auto id = "command.run";

Result ran(const std::string& script, Strings settings = {}) {
    settings.insert(settings.begin(), "argv=sh -c " + shell_quote(script));
    return run_check(id, LiveNode{}, settings);
}

TEST_CASE("command: its exit status") {
    CHECK(verdict(ran("true")) == "pass");
    const Result failed = ran("echo broken >&2; exit 3", {"remedy=Call Bob."});
    REQUIRE(verdict(failed) == "fail wrong-exit");
    CHECK(failed.findings[0].observed == "exited with status 3: broken");
    CHECK_HAS(advice(failed), "Call Bob.");
    CHECK(verdict(ran("exit 3", {"exit=0,3"})) == "pass");
    CHECK(verdict(ran("true", {"exit=3"})) == "fail wrong-exit");
    CHECK(verdict(ran("exit 3", {"exit=any"})) == "pass");
    CHECK(verdict(ran("kill -9 $$", {"exit=any"})) == "fail wrong-exit");
}

TEST_CASE("command: its output") {
    const std::string script = "printf 'one\\ntwo'; echo three >&2";
    CHECK(verdict(ran(script, {R"(output=["/^on/", "two", "!three"])"})) == "pass");
    CHECK(verdict(ran(script, {"output=three"})) == "fail output-missing");
    CHECK(verdict(ran(script, {R"(output=["two", "three"])", "stream=both"})) == "pass");
    CHECK(verdict(ran(script, {"output=one", "stream=stderr"})) == "fail output-missing");
    CHECK(ran(script, {"output=!t*"}).findings.at(0).observed == "line 2: two");
}

TEST_CASE("command: output that no finding needs stays out of the report") {
    const Result result = ran("echo $((6 * 7))secret; echo bad", {R"(output=["!bad", "good"])"});
    CHECK(result.findings.size() == 2);
    CHECK(!contains(to_json(result).dump(), "42secret"));
}

TEST_CASE("command: one that cannot start, or floods, is an error") {
    CHECK(verdict(run_check(id, LiveNode{}, {"argv=/no/such/program"})) == "error unreadable");
    CHECK_HAS(ran("yes").findings.at(0).observed, "1 MiB");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured(), {"argv=true"})) == "skip");
}

TEST_CASE("command: one that cannot be killed fails after some minutes") {
    const auto after = [](const Reply& reply) {
        return verdict(run_check(id, FakeNode{}.answer("command.run", reply), {"argv=df"}));
    };
    CHECK(after(Reply::expiry(1min, 77)) == "error unreadable");
    CHECK(after(Reply::expiry(10min)) == "error unreadable");
    CHECK(after(Reply::expiry(10min, 77)) == "fail stuck");
}

}  // namespace
}  // namespace cluster_check::command_run
