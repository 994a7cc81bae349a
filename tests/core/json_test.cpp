#include "core/job_json.h"
#include "core/result_json.h"
#include "tests/support/support.h"

namespace cluster_check::json_test {
namespace {

TEST_CASE("json: what is written is read back") {
    const Json json = Json::object({{"big", unlimited},
                                    {"low", -3},
                                    {"real", 0.1},
                                    {"whole", 200.0},
                                    {"text", "é\n\"\\"},
                                    {"list", Json::array({true, Json{}, Json::object()})}});
    CHECK(Json::parse(json.dump()) == json);
    CHECK(json["absent"].is_null());
}

TEST_CASE("json: the output is valid whatever the bytes") {
    CHECK(Json{"a\xff\x1b"}.dump() == R"("a\ufffd\u001b")");
    CHECK(Json{std::numeric_limits<double>::infinity()}.dump() == "null");
}

TEST_CASE("json: bad text, deep nesting and the wrong kind are refused") {
    for (const auto* text : {"", "{", "{} x", "[1,]"}) CHECK_THROWS_AS(Json::parse(text), BadInput);
    CHECK_NOTHROW(Json::parse(std::string(32, '[') + std::string(32, ']')));
    CHECK_HAS(refusal([] { Json::parse(std::string(1'000'000, '[')); }), "limit of 32");
    CHECK(refusal([] { std::ignore = Json{"7"}.count(); }) == "expected a count, found \"7\"");
}

TEST_CASE("json: a result and a job survive the trip from a worker") {
    Result result{.check = "a.b",
                  .name = "n",
                  .scope = Scope::process,
                  .summary = "s",
                  .duration = 1234us,
                  .notes = {"note"}};
    result.facts.set("f", "x");
    result.metrics.set("m", 1.5);
    result.findings.push_back({"c",
                               Status::fail,
                               "t",
                               "sub",
                               "o",
                               "e",
                               "src",
                               {{Who::user, "do", "it"}},
                               Action::hold,
                               "why"});
    result.findings[0].remedies[0].verified = true;
    CHECK(to_json(result_from_json(to_json(result))) == to_json(result));
    CHECK(to_json(result)["status"] == "pass");

    const Job job{
        .ranks = 2,
        .profiling = {.tool = Profiler::vtune, .events = 0, .kernel = true, .attach = {7}},
        .program = {"a"}};
    CHECK(
        to_json(job_from_json(to_json(job))).dump() ==
        R"({"ranks":2,"program":["a"],"profiler":"vtune","events":0,"kernel":true,"attach":[7]})");
}

}  // namespace
}  // namespace cluster_check::json_test
