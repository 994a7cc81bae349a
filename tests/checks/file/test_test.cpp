#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include "node/live.h"
#include "tests/support/support.h"

namespace cluster_check::file_test {
namespace {

constexpr auto id = "file.test";

/// The verdict on a real file, without its subject.
std::string judged(const std::string& path, Strings settings) {
    settings.insert(settings.begin(), "path=" + path);
    return std::string{cut(verdict(run_check(id, LiveNode{}, settings)), '(').first};
}

TEST_CASE("file test: each test holds and fails on a real file") {
    const Scratch scratch;
    const std::string file = scratch.write("file", "12345");
    const utimbuf hour_ago{0, std::time(nullptr) - 3600};
    REQUIRE(::chmod(file.c_str(), 0640) == 0);
    REQUIRE(::utime(file.c_str(), &hour_ago) == 0);
    const std::string cases[][3] = {
        {"kind=file", "kind=directory", "wrong-kind"},
        {"mode=640", "mode=0644", "wrong-mode"},
        {"mode_has=0440", "mode_has=1000", "wrong-mode"},
        {"mode_lacks=0027", "mode_lacks=0044", "wrong-mode"},
        {fmt::format("user={}", ::geteuid()), "user=54321", "wrong-owner"},
        {fmt::format("group={}", ::getegid()), "group=54321", "wrong-owner"},
        {"readable=true", "readable=false", "wrong-access"},
        {"executable=false", "executable=true", "wrong-access"},
        {"min_size=5", "min_size=6", "wrong-size"},
        {"max_size=5", "max_size=4", "wrong-size"},
        {"min_age=59m", "min_age=2h", "wrong-age"},
        {"max_age=2h", "max_age=59m", "wrong-age"},
        {"exists=true", "exists=false", "present"},
    };
    for (const auto& [holds, fails, code] : cases) {
        CHECK(judged(file, {holds}) == "pass");
        CHECK(judged(file, {fails}) == "fail " + code);
    }
    CHECK(judged(file, {"max_age=59m", "age_since=changed"}) == "pass");
    CHECK(judged(file, {"negate=true", "kind=file", "executable=true"}) == "pass");
    CHECK(judged(file, {"negate=true", "kind=file"}) == "fail present");
}

TEST_CASE("file test: devices, links and what is missing") {
    CHECK(judged("/dev/null", {"kind=character", "major=1", "minor=3", "writable=true"}) == "pass");
    CHECK(judged("/dev/zero", {"minor=3"}) == "fail wrong-device");
    const Scratch scratch;
    const std::string link = scratch.path("link");
    REQUIRE(::symlink("nowhere", link.c_str()) == 0);
    CHECK(judged(link, {}) == "fail missing");
    CHECK(judged(link, {"exists=false"}) == "pass");
    CHECK(judged(link, {"exists=false", "follow=false"}) == "fail present");
    CHECK(judged(link, {"kind=link"}) == "pass");
}

TEST_CASE("file test: not being able to look is no proof of absence") {
    const FakeNode node = FakeNode::typical().answer("file.test", Reply{.error = EACCES});
    CHECK(verdict(run_check(id, node, {"path=/a", "exists=false"})) == "error unreadable(/a)");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured(), {"path=/a"})) == "skip");
    CHECK(verdict(run_check(id, node)) == "skip");
}

TEST_CASE("file test: settings that make no sense are refused") {
    const auto why = [](const Strings& settings) {
        return refusal([&] { run_check(id, FakeNode{}, settings); });
    };
    CHECK_HAS(why({"mode=644"}), "without 'path'");
    CHECK_HAS(why({"path=/a", "mode=rwx"}), "octal");
    CHECK_HAS(why({"path=/a", "mode=689"}), "octal");
    CHECK_HAS(why({"path=/a", "exists=false", "kind=file"}), "contradicts");
    CHECK_HAS(why({"path=/a", "min_age=2h", "max_age=1h"}), "above");
}

}  // namespace
}  // namespace cluster_check::file_test
