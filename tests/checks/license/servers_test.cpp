#include "checks/license/seats.h"
#include "core/result_json.h"
#include "node/network.h"
#include "tests/support/support.h"

namespace cluster_check::license_servers {
namespace {

constexpr auto id = "license.servers";

/// Hosts named up* listen on 27000 and 27003, and the others fail as their names say.
FakeNode with_path(const std::string& path) {
    return FakeNode{}.variable("LM_LICENSE_FILE", path).answer("contact", [](const Strings& args) {
        using End = Contact::End;
        const Address address = Address::parse(args[0]);
        const bool open = address.port == "27000" || address.port == "27003";
        const End end = address.host.starts_with("up") && open ? End::answered
                        : address.host == "silent"             ? End::timed_out
                        : address.host == "far"                ? End::unreachable
                        : address.host == "typo"               ? End::unknown_name
                        : address.host == "untold"             ? End::untold
                                                               : End::refused;
        return reply_of(Contact{end, "how it ended"});
    });
}

std::string verdict_on(const std::string& path) { return verdict(run_check(id, with_path(path))); }

Result run_on_file(std::string_view text) {
    return run_check(id, with_path("/a.lic").file("/a.lic", text));
}

TEST_CASE("licences: each way of not answering is its own finding") {
    CHECK(verdict(run_check(id, FakeNode{})) == "skip");
    CHECK(verdict_on("27000@up:@up2:") == "pass");
    CHECK(verdict_on("1717@up") == "warn refused(1717@up)");
    CHECK(verdict_on("@down") == "warn refused(@down)");
    CHECK(verdict_on("1@far:1@silent:1@typo") ==
          "warn unreachable(1@far) timed-out(1@silent) unknown-name(1@typo)");
    CHECK(verdict_on("1@untold") == "error unreadable(1@untold)");
}

TEST_CASE("licences: an empty file is no licence") {
    CHECK(verdict(run_on_file("\r\n")) == "warn malformed(LM_LICENSE_FILE)");
}

TEST_CASE("licences: a set of three needs two") {
    CHECK(verdict_on("27000@up1,27000@down,27000@up3") == "pass");
    CHECK(verdict_on("27000@up1,1@down,1@far") == "warn no-quorum(27000@up1,1@down,1@far)");
    CHECK(run_check(id, with_path("27000@up1,1@down,1@untold")).status() == Status::error);
    CHECK(run_on_file("SERVER up1 a 27000\nSERVER down b 27000\nSERVER up3 c 27000\n").status() ==
          Status::pass);
}

TEST_CASE("licences: incident 28, a path of a folder and two files whose server is down") {
    FakeNode node = with_path("/licenses:/opt/license.dat:/opt/network.lic");
    node.file("/licenses/trial.lic", "FEATURE x acme 1.0 permanent uncounted SIGN=SECRET\n")
        .file("/licenses/notes.txt", "SERVER typo 0 1\n")
        .file("/opt/network.lic", "SERVER silent 00aa11bb22cc 27000\nUSE_SERVER\n");
    const Result result = run_check(id, node);
    REQUIRE(verdict(result) == "warn timed-out(27000@silent)");
    CHECK(result.findings[0].source == "/opt/network.lic:1");
    CHECK_HAS(advice(result), "compute nodes");
    CHECK(run_check(id, node, {"required=true"}).status() == Status::fail);
    CHECK(run_check(id, node, {"path=/opt/network.lic"}).status() == Status::fail);
    CHECK(verdict(run_check(id, FakeNode{}, {"required=true"})) == "fail missing");
}

TEST_CASE("licences: a file reads the same however it was saved") {
    for (const std::string text : {
             "SERVER up 00aa11bb22cc 27003\nVENDOR acme /opt/acme PORT=27000\n",
             "\xef\xbb\xbfSERVER UP 00aa11bb22cc 27003\r\n\r\nUSE_SERVER\r\n",
             "Server licence for Acme\n\n  server\tup\xc2\xa0"
             "ANY 27003 # main\n",
             "# SERVER old 0 1\nSERVER up \"00aa 11bb\" \\\n  27003 HEARTBEAT_INTERVAL=60\n",
             "SERVER up ANY 27003\nFEATURE a b NOTICE=\"a \\\nSERVER licence\"\nSERVER up ANY "
             "27003\n",
         }) {
        const Result result = run_on_file(text);
        CHECK_MESSAGE(verdict(result) == "pass", text);
        CHECK(result.facts["servers"] == Strings{"27003@up"});
    }
    CHECK(run_on_file("SERVER this_host ANY\n").summary == "licence files that name no server");
}

TEST_CASE("licences: what is malformed or missing is named, and no key is quoted") {
    const Result result =
        run_on_file("# ours\nSERVER up SECRET1 SECRET2\nFEATURE x SIGN=SECRET3\n");
    REQUIRE(verdict(result) == "warn malformed(LM_LICENSE_FILE)");
    CHECK_HAS(result.findings[0].observed, "/a.lic:2: the port");
    CHECK(!contains(to_json(result).dump(), "SECRET"));
    CHECK(verdict_on("27000@up;27000@up2") == "warn malformed(LM_LICENSE_FILE)");
    CHECK(verdict_on("/nowhere") == "warn missing(LM_LICENSE_FILE)");
    CHECK(verdict_on("/nowhere:27000@up") == "pass");
    CHECK(verdict(run_check(id, with_path("/a.lic:@up").broken("/a.lic", EACCES))) ==
          "warn missing(LM_LICENSE_FILE)");
}

TEST_CASE("licences: the vendor daemon has a port of its own") {
    CHECK(verdict(run_on_file("SERVER up ANY 27000\nVENDOR acme port=5000\n")) ==
          "warn vendor-down(27000@up)");
}

TEST_CASE("licences: seats, where lmstat is installed") {
    const Reply seats = flexlm::reduce_lmstat(
        "Users of solver:  (Total of 2 licenses issued;  Total of 2 licenses in use)\n"
        "    ada cn1 /dev/pts/1 (v1.0) (up/27000 101), start Mon 1/2 8:09\n"
        "Users of mesher:  (Total of 5 licenses issued;  Total of 1 license in use)\n"
        "Users of viewer:  (Uncounted, node-locked)\n");
    CHECK(!contains(seats.value.dump(), "ada"));
    FakeNode node = with_path("27000@up").answer(flexlm::seats_probe_name, seats);
    CHECK(verdict(run_check(id, node)) == "pass");
    CHECK(verdict(run_check(id, node, {"features=mesher"})) == "error unreadable(seats)");

    node.file("/usr/bin/lmstat", "", 0755);
    CHECK(run_check(id, node).findings.at(0).observed == "no free seat of solver");
    const Result named = run_check(id, node, {"features=mesher,viewer"});
    CHECK(verdict(named) == "pass");
    CHECK(named.metrics["mesher.free"] == 4);
    CHECK(verdict(run_check(id, node, {"features=other", "required=true"})) == "fail no-seats");
}

}  // namespace
}  // namespace cluster_check::license_servers
