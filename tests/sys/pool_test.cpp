#include "sys/pool.h"

#include <unistd.h>

#include <set>

#include "sys/child.h"
#include "sys/custody.h"
#include "tests/support/emulation.h"
#include "tests/support/support.h"

namespace cluster_check::pool_test {
namespace {

using End = sys::Outcome::End;

std::string own_pid(sys::Deadline) { return std::to_string(::getpid()); }

std::string hang(sys::Deadline) {
    for (;;) ::pause();
}

TEST_CASE("pool: a hang, a crash and an exit each cost one task") {
    const std::vector<sys::Task> tasks{
        {hang, 200ms},
        {[](sys::Deadline) { return std::to_string(std::raise(SIGKILL)); }, 60s},
        {[](sys::Deadline) -> std::string { ::_exit(7); }, 60s},
        {[](sys::Deadline) { return std::string(3 * MiB, 'x'); }, 60s},
    };
    const auto outcomes = sys::run_isolated(tasks);
    CHECK(outcomes[0].end == End::timed_out);
    CHECK(outcomes[1].output == "it was killed by signal 9 (Killed)");
    CHECK(outcomes[2].output == "it exited with status 7");
    CHECK(outcomes[3].output.size() == 3 * MiB);
}

TEST_CASE("pool: workers are reused, unless a task wants its own") {
    const auto workers = [](sys::Placement placement) {
        std::set<std::string> pids;
        for (const auto& outcome :
             sys::run_isolated(std::vector<sys::Task>(40, {own_pid, 60s, placement}))) {
            pids.insert(outcome.output);
        }
        return pids.size();
    };
    CHECK(workers(sys::Placement::shared) < 10);
    CHECK(workers(sys::Placement::own) == 40);
}

TEST_CASE("pool: a hundred hung tasks do not keep the last from its turn") {
    std::vector<sys::Task> tasks(100, {hang, 60s});
    tasks.push_back({own_pid, 60s});
    const auto outcomes = sys::run_isolated(tasks, sys::now() + 3s);
    CHECK(outcomes.front().end == End::timed_out);
    CHECK(outcomes.back().end == End::done);
}

TEST_CASE("pool: a task that runs alone waits for the others, and can miss the deadline") {
    const std::vector<sys::Task> tasks{{hang, 60s}, {own_pid, 60s, sys::Placement::alone}};
    CHECK(sys::run_isolated(tasks, sys::now() + 100ms)[1].end == End::no_time);
}

TEST_CASE("custody: a child that detaches is still killed") {
    if (skip_if_emulated()) return;  // qemu 7 keeps PR_SET_CHILD_SUBREAPER from the kernel.
    const auto detach = [](sys::Deadline) {
        const pid_t pid = ::fork();
        if (pid == 0 && ::setsid() > 0) hang({});
        while (::getsid(pid) != pid) ::usleep(100);
        return std::to_string(pid);
    };
    pid_t pid = 0;
    {
        const sys::Custody custody;
        pid = static_cast<pid_t>(
            *to_signed(sys::run_isolated(std::vector<sys::Task>{{detach, 60s}})[0].output));
        CHECK(::kill(pid, 0) == 0);
    }
    sys::reap(pid, sys::now() + 20s);
    CHECK(::kill(pid, 0) != 0);
}

}  // namespace
}  // namespace cluster_check::pool_test
