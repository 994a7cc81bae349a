#include "core/nodeset.h"

#include <random>
#include <set>

#include "tests/support/support.h"

namespace cluster_check::nodeset_test {
namespace {

TEST_CASE("node sets: ranges, padding, steps and several brackets") {
    CHECK(NodeSet{"cn[08-10,3],login"}.names() == Strings{"cn08", "cn09", "cn10", "cn3", "login"});
    CHECK(NodeSet{"r[1-2]n[1-3/2]"}.names() == Strings{"r1n1", "r1n3", "r2n1", "r2n3"});
    CHECK(NodeSet{"cn[001-512]"}.contains("cn217"));
    CHECK_FALSE(NodeSet{"cn[001-512]"}.contains("cn17"));
    CHECK_FALSE(NodeSet{"cn[1-20]"}.contains("cn07"));
}

TEST_CASE("node sets: mistakes and excess are refused at once") {
    for (const auto* text : {"", "cn[1-", "cn[5-1]", "cn[]", "cn[1-9/0]", "cn1]", "a;b",
                             "cn[1-99999999999999999999]"}) {
        CHECK_THROWS_AS(NodeSet{text}, BadInput);
    }
    CHECK_NOTHROW(NodeSet{"cn[1-1000000]"});
    CHECK_HAS(refusal([] { NodeSet{"a[1-1000]b[0-1000]"}; }), "1,000,000");
}

TEST_CASE("node sets: folding loses and invents no name") {
    CHECK(fold_names({"cn218", "cn001", "cn002", "cn003", "cn002", "head"}) ==
          "cn[001-003,218],head");
    std::mt19937 random{2};
    for (int round = 0; round < 200; ++round) {
        std::set<std::string> names;
        for (auto n = 1 + random() % 40; n > 0; --n) {
            names.insert(fmt::format("{}{:0{}}{}", random() % 2 == 0 ? "cn" : "r1n", random() % 120,
                                     1 + random() % 3, random() % 4 == 0 ? "-ib" : ""));
        }
        const NodeSet folded{fold_names({names.begin(), names.end()})};
        Strings again = folded.names();
        std::sort(again.begin(), again.end());
        REQUIRE(again == Strings(names.begin(), names.end()));
        REQUIRE(folded.contains(*names.begin()));
    }
}

TEST_CASE("host patterns: a set, a glob or a regex, with or without the domain") {
    const auto matches = [](const char* pattern) {
        return HostPattern{pattern}.matches("CN017.example.org");
    };
    for (const auto* pattern : {"cn[001-512]", "cn*", "gpu*,cn0[10-19]", "/^cn0[0-9]+$/", "!login*",
                                "c[mn]*", "*.example.org"}) {
        CHECK_MESSAGE(matches(pattern), pattern);
    }
    for (const auto* pattern : {"cn[018-512]", "!cn*", "cn01", "/^gpu/", "!/org$/"})
        CHECK_MESSAGE(!matches(pattern), pattern);
    CHECK_THROWS_AS(HostPattern{"/(/"}, BadInput);
}

TEST_CASE("patterns: a literal one matches only its text") {
    for (const auto* text : {"a*[b]", "!x", "/home/", "back\\slash"}) {
        CHECK(Pattern{literal_pattern(text)}.matches(text));
        CHECK_FALSE(Pattern{literal_pattern(text)}.matches("my/home/ab"));
    }
}

}  // namespace
}  // namespace cluster_check::nodeset_test
