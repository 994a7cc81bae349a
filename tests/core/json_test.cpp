#include <random>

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

TEST_CASE("json: the quick reader and the library agree on damaged text") {
    const std::string sound =
        R"({"a": [0, -0, -12, 1.50, 2e+3, 1E-40, 18446744073709551615, -9223372036854775808],)"
        "\r\n\t"
        R"("": {"b\n": "é\u00e9\ud83d\ude00\"\\", "c": [true, false, null, [], {}]}, "a": "x"})";
    constexpr char bytes[] = "{}[]\",:\\ 019.-+eEutn\n\x7f\xc3\xff";  // And the NUL.
    const auto read = [](const std::string& text) {
        std::string read_back = "refused";
        refusal([&] { read_back = Json::parse(text).dump(); });
        return read_back;
    };
    std::mt19937 random{5};
    int accepted = 0;
    for (int round = 0; round < 4000; ++round) {
        std::string text = sound;
        const auto at = random() % text.size();
        text.replace(at, round % 7 == 0 ? text.size() : random() % 3, random() % 2,
                     bytes[random() % sizeof bytes]);
        // Only the library reads a byte order mark.
        const std::string wanted = read("\xef\xbb\xbf" + text);
        REQUIRE_MESSAGE(read(text) == wanted, text);
        accepted += wanted != "refused";
    }
    CHECK(accepted > 500);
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
