#include "core/result_json.h"
#include "tests/support/support.h"

namespace cluster_check::file_contents {
namespace {

constexpr auto id = "file.contents";

std::string judged(std::string_view text, const std::string& pattern) {
    return verdict(
        run_check(id, FakeNode::typical().file("/f", text), {"path=/f", "match=" + pattern}));
}

TEST_CASE("contents: lines that must and must not be there") {
    CHECK(judged("a\nroot:x:0\n", "root:*") == "pass");
    CHECK(judged("a\nroot:x:0\n", "root") == "fail line-missing(/f)");
    CHECK(judged("a\nroot:x:0\n", "/x:0/") == "pass");
    CHECK(judged("a\nroot:x:0\n", "!/^root/") == "fail line-forbidden(/f)");
    CHECK(judged("a\nroot:x:0\n", R"(["a", "!b", "c"])") == "fail line-missing(/f)");
    CHECK(judged("", "*") == "fail line-missing(/f)");
}

TEST_CASE("contents: a file reads the same however it was saved") {
    CHECK(judged("\xEF\xBB\xBF  first \r\nlast", R"(["first", "last"])") == "pass");
    CHECK(judged("first\nlast", "!last") == "fail line-forbidden(/f)");
}

TEST_CASE("contents: a file that cannot be read does not pass a negative pattern") {
    const Strings settings{"path=/f", "match=!bad"};
    CHECK(verdict(run_check(id, FakeNode::typical(), settings)) == "fail missing(/f)");
    CHECK(verdict(run_check(id, FakeNode::typical().broken("/f", EACCES), settings)) ==
          "error unreadable(/f)");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured(), settings)) == "skip");
    CHECK_HAS(
        run_check(id, FakeNode::typical().broken("/f", EFBIG), settings).findings.at(0).observed,
        "64 MiB");
}

TEST_CASE("contents: the text stays out of the report") {
    for (const char* path : {"/etc/key", "/proc/sys/net/ipv4/tcp_fastopen_key"}) {
        const FakeNode node = FakeNode::typical().file(path, "key=hunter2\n", 0600);
        const Result result =
            run_check(id, node, {std::string{"path="} + path, R"(match=["!key=*", "x"])"});
        CHECK(result.findings.size() == 2);
        CHECK(!contains(to_json(result).dump(), "hunter2"));
    }
}

TEST_CASE("contents: a sysctl shows its value, and the command that sets it") {
    FakeNode node = FakeNode::typical();
    node.file("/proc/sys/vm/swappiness", "60\n")
        .file("/proc/sys/kernel/paranoid", "-1\n")
        .file("/proc/sys/net/eth0.5/rmem", "1\t2\n");
    const Result result = run_check(id, node, {"sysctl=vm.swappiness", "match=10"});
    REQUIRE(result.status() == Status::fail);
    CHECK(result.findings[0].observed == "'60'");
    CHECK(result.findings[0].remedies[0].command == "echo 10 | sudo tee /proc/sys/vm/swappiness");
    const auto status = [&](const Strings& settings) {
        return run_check(id, node, settings).status();
    };
    CHECK(status({"sysctl=vm.swappiness", "min=60", "max=60"}) == Status::pass);
    CHECK(status({"sysctl=vm.swappiness", "max=59"}) == Status::fail);
    CHECK(status({"sysctl=kernel.paranoid", "max=2"}) == Status::pass);
    CHECK(status({"sysctl=kernel.paranoid", "min=0"}) == Status::fail);
    CHECK(status({"sysctl=net.eth0/5.rmem", "match=1 2"}) == Status::pass);
    CHECK(status({"sysctl=net/eth0.5/rmem", "min=1"}) == Status::error);
}

TEST_CASE("contents: an entry that could never fail is refused") {
    CHECK_HAS(refusal([] { run_check(id, FakeNode{}, {"path=/f"}); }), "what it must hold");
    CHECK_HAS(refusal([] { run_check(id, FakeNode{}, {"match=a"}); }), "without 'path'");
}

}  // namespace
}  // namespace cluster_check::file_contents
