#include "node/network.h"
#include "tests/support/support.h"

namespace cluster_check::daemon_reachable {
namespace {

constexpr auto id = "daemon.reachable";
using End = Contact::End;

/// Only `addresses` answer; the others end as `otherwise`.
FakeNode answering(const Strings& addresses, End otherwise = End::refused) {
    return FakeNode::typical().answer("contact", [=](const Strings& args) {
        const bool up = std::count(addresses.begin(), addresses.end(), args[0]) != 0;
        return reply_of(Contact{up ? End::answered : otherwise, "detail", "SSH-2.0-x"});
    });
}

TEST_CASE("reachable: each way of not answering is a finding of its own") {
    const auto ending = [](End end) {
        return verdict(run_check(id, answering({}, end), {"address=h:1"}));
    };
    CHECK(ending(End::answered) == "pass");
    CHECK(ending(End::refused) == "fail refused(h:1)");
    CHECK(ending(End::timed_out) == "fail timed-out(h:1)");
    CHECK(ending(End::unreachable) == "fail no-route(h:1)");
    CHECK(ending(End::unknown_name) == "fail unknown-name(h:1)");
    CHECK(ending(End::untold) == "error unreadable(h:1)");
    CHECK(verdict(run_check(id, answering({"h:1"}), {"address=h:1", "banner=220 *"})) ==
          "fail wrong-banner(h:1)");
}

TEST_CASE("reachable: Slurm's daemons, only on a node that slurm.conf names") {
    const auto on_node = [](FakeNode node, const char* nodes) {
        node.file("/etc/slurm/slurm.conf",
                  "SlurmctldHost=a(192.0.2.1)\nslurmctldhost=b # backup\nInclude nodes.conf\n");
        return run_check(id, node.file("/etc/slurm/nodes.conf", nodes));
    };
    const char* const named =
        "NodeName=DEFAULT CPUs=4\nNodeName=cn[000-009] \\\n Port=[7000-7009]\n";
    const Strings local{"unix:/run/munge/munge.socket.2", "127.0.0.1:7001"};
    CHECK(verdict(on_node(answering({}), "NodeName=gpu[1-4]\n#NodeName=cn001\n")) == "skip");
    CHECK(verdict(on_node(answering({local[0], local[1], "b:6817"}), named)) == "pass");
    CHECK(verdict(on_node(answering({"192.0.2.1:6817"}), named)) ==
          "fail refused(munge) refused(slurmd)");
    const Result alone = on_node(answering(local), named);
    REQUIRE(verdict(alone) == "fail refused(slurmctld)");
    CHECK(alone.findings[0].action == Action::none);
}

TEST_CASE("reachable: an MPI that needs mpd has its console tried") {
    const Job job{.launcher = {"/opt/mpich2/bin/mpiexec"}};
    const auto with_mpd = [](FakeNode node) {
        return node
            .file("/opt/mpich2/bin/mpiexec",
                  "#!/usr/bin/env python\nfrom mpdlib import mpd_print\n", 0755)
            .variable("USER", "ann");
    };
    const Result result = run_check(id, with_mpd(answering({})), {}, job);
    CHECK(verdict(result) == "fail refused(mpd)");
    CHECK(result.findings.at(0).action == Action::none);
    CHECK_HAS(advice(result), "mpdboot");
    CHECK(verdict(run_check(id, with_mpd(answering({"unix:/tmp/mpd2.console_ann"})), {}, job)) ==
          "pass");
    CHECK(verdict(run_check(id, with_mpd(answering({})))) == "skip");
}

}  // namespace
}  // namespace cluster_check::daemon_reachable
