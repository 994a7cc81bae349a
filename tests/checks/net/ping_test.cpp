#include "tests/support/support.h"

namespace cluster_check::net_ping {
namespace {

TEST_CASE("ping: silence and a missing route fail, and ping's own troubles do not") {
    const FakeNode node =
        FakeNode::typical()
            .command("ping -n -q -c 1 -w 1 up", exited(0))
            .command("ping -n -q -c 3 -w 2 -I ib0 -i 0.250 -s 2000 -t 2 up", exited(0))
            .command("* down",
                     exited(1, "1 packets transmitted, 0 received, 100% packet loss, time 0ms\n"))
            .command("* far", exited(2, "", "ping: connect: Network is unreachable\n"))
            .command("* typo", exited(2, "", "ping: typo: Name or service not known\n"));
    const auto judged = [&](const Strings& settings) {
        return verdict(run_check("net.ping", node, settings));
    };
    CHECK(judged({}) == "skip");
    CHECK(judged({"host=up"}) == "pass");
    CHECK(judged({"host=up", "count=3", "wait=1500ms", "interface=ib0", "interval=250ms",
                  "size=2000", "ttl=2"}) == "pass");
    CHECK(judged({"host=up,down,far"}) == "fail no-answer(down) no-route(far)");
    CHECK(judged({"host=typo"}) == "error unreadable(typo)");
    CHECK_HAS(refusal([&] { judged({"host=-f"}); }), "not a host's name");
}

}  // namespace
}  // namespace cluster_check::net_ping
