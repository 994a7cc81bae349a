#include "tests/support/support.h"

namespace cluster_check::net_socket {
namespace {

FakeNode listening() {
    return FakeNode::typical()
        .file("/etc/passwd", "root:x:0:0\nmunge:x:101:101\n")
        .file(
            "/proc/net/tcp",
            "  sl  local_address rem_address   st\n"
            "   0: 00000000:0016 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 71 1\n"
            "   1: 0A00000A:0016 0A01010A:C000 01 00000000:00000000 00:00000000 00000000 101 0 72 "
            "1\n")
        .file(
            "/proc/net/udp6",
            "  sl\n 5: 00000000000000000000000000000000:007B 00000000000000000000000000000000:0000 "
            "07 00000000:00000000 00:00000000 00000000 0 0 73 2\n")
        .file("/proc/net/unix",
              "Num RefCount Protocol Flags Type St Inode Path\n"
              "0000: 00000002 00000000 00010000 0001 01 74 /run/my munge\nand more\n")
        .process(40, "sshd")
        .link("/proc/40/fd/3", "socket:[71]");
}

std::string judged(const Strings& settings, const FakeNode& node = listening()) {
    return verdict(run_check("net.socket", node, settings));
}

TEST_CASE("socket: one socket must meet every pattern") {
    CHECK(judged({}) == "skip");
    CHECK(judged({"local=0.0.0.0:22", "state=LISTEN", "protocol=tcp", "user=root"}) == "pass");
    CHECK(judged({"remote=10.1.1.10:*", "state=ESTABLISHED", "user=munge"}) == "pass");
    CHECK(judged({"remote=10.1.1.10:*", "state=LISTEN"}) == "fail no-socket(10.1.1.10:*)");
    CHECK(judged({"local=*:22", "state=LISTEN", "user=!root"}) == "fail no-socket(*:22)");
    CHECK(judged({"local=:::123", "protocol=udp*"}) == "pass");
    CHECK(judged({"local=*:123", "protocol=udp"}) == "fail no-socket(*:123)");
    CHECK(judged({"local=/run/my munge", "state=LISTENING", "type=STREAM"}) == "pass");
    CHECK(judged({"local=/run/my munge", "type=DGRAM"}) == "fail no-socket(/run/my munge)");
}

TEST_CASE("socket: one that must not be there, and who has it") {
    CHECK(judged({"local=*:23", "exists=false"}) == "pass");
    CHECK(judged({"local=*:22", "exists=false"}) == "fail forbidden(*:22)");
    CHECK(judged({"process=sshd", "state=LISTEN"}) == "pass");
    CHECK(judged({"process=sshd", "protocol=udp6"}) == "fail no-socket(sshd)");
}

TEST_CASE("socket: what cannot be seen is no verdict") {
    CHECK(judged({"process=sshd"}, listening().broken("/proc/40/fd", EACCES)) ==
          "error unreadable");
    CHECK(judged({"local=*:23", "exists=false"}, FakeNode::typical()) == "error unreadable");
    CHECK(judged({"local=*:23", "exists=false"},
                 listening().file("/proc/net/tcp", "sl\nnonsense\n")) == "error unreadable");
    CHECK_HAS(refusal([] { judged({"protocol=tpc"}); }), "unknown protocol 'tpc'");
    CHECK_HAS(refusal([] { judged({"exists=false"}); }), "say which socket");
}

}  // namespace
}  // namespace cluster_check::net_socket
