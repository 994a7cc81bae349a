#include "sys/command.h"

#include "tests/support/support.h"

namespace cluster_check::command_test {
namespace {

Finished shell(const char* script, Duration allowed = 60s) {
    return sys::run_command({{"sh", "-c", script}, {"GREETING=a b", "HOME"}, "/"},
                            sys::now() + allowed);
}

TEST_CASE("commands: output, status, environment and folder") {
    const Finished finished =
        shell("echo $GREETING ${HOME-none} $(pwd); cat; echo oops >&2; exit 3");
    CHECK(finished.out == "a b none /\n");
    CHECK(finished.complaint() == "exited with status 3: oops");
}

TEST_CASE("commands: each way of going wrong has its own end") {
    CHECK(sys::run_command({{"/no/such"}}, sys::now() + 60s).how_it_ended() ==
          "could not be started: No such file or directory");
    CHECK(shell("kill -SEGV $$").end == Finished::End::signalled);
    CHECK(shell("trap '' TERM; sleep 60", 200ms).end == Finished::End::timed_out);
    CHECK(shell("yes").end == Finished::End::flooded);
    CHECK(shell("head -c 1048576 /dev/zero").succeeded());
}

TEST_CASE("commands: a child that keeps the pipe open does not hold up the answer") {
    const Finished finished = shell("sleep 600 & echo done");
    CHECK(finished.succeeded());
    CHECK(finished.out == "done\n");
}

}  // namespace
}  // namespace cluster_check::command_test
