#include "tests/support/support.h"

namespace cluster_check::net_hostname {
namespace {

constexpr auto id = "net.hostname";

/// Its name service has no answer ready, so a look-up shows as "no-answer".
FakeNode with_hosts(std::string_view hosts, std::string_view order = "files dns") {
    return FakeNode::typical()
        .file("/etc/nsswitch.conf", fmt::format("passwd: files\nhosts:  {}\n", order))
        .file("/etc/hosts", hosts);
}

TEST_CASE("host name: /etc/hosts settles it without a look-up") {
    const Result result = run_check(
        id, with_hosts("127.0.0.1 localhost # cn001\n10.0.0.9 cn0011\n10.0.0.1\tcn001.site CN001"));
    CHECK(verdict(result) == "pass");
    CHECK(result.summary == "cn001 is 10.0.0.1");
}

TEST_CASE("host name: incident 23, the name on loopback") {
    const FakeNode node = with_hosts("127.0.0.1 localhost\n127.0.1.1 cn001\n::1 cn001\n");
    const Result alone = run_check(id, node, {}, {.ranks = 4, .total_ranks = 4});
    REQUIRE(verdict(alone) == "warn loopback");
    CHECK(alone.findings[0].source == "/etc/hosts:2");

    const Result several = run_check(id, node, {}, {.nodes = 2});
    REQUIRE(verdict(several) == "fail loopback");
    CHECK(several.findings[0].action == Action::none);
    CHECK(verdict(run_check(id, FakeNode{node}.file("/hosts", "cn001\ncn002\n"), {},
                            {.hostfile = "/hosts"})) == "fail loopback");
}

TEST_CASE("host name: a real address beside loopback passes, with a note") {
    const Result result = run_check(id, with_hosts("127.0.1.1 cn001\n10.0.0.1 cn001\n"));
    CHECK(verdict(result) == "pass");
    CHECK(result.notes.size() == 1);
}

TEST_CASE("host name: the name service is asked if it comes first or the file is silent") {
    const Reply real{Strings{"10.0.0.1"}};
    CHECK(verdict(run_check(
              id, with_hosts("127.0.1.1 cn001\n", "dns files").answer("resolve", real))) == "pass");
    CHECK(verdict(run_check(id, with_hosts("").answer("resolve", Reply{Strings{}}))) ==
          "warn unknown-name");
    CHECK(verdict(run_check(id, with_hosts("").answer("resolve", Reply::expiry(500ms)))) ==
          "warn no-answer");
    CHECK(verdict(run_check(id, with_hosts("").as_captured())) == "skip");
}

}  // namespace
}  // namespace cluster_check::net_hostname
