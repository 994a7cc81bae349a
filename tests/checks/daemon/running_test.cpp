#include "tests/support/support.h"

namespace cluster_check::daemon_running {
namespace {

constexpr auto id = "daemon.running";

FakeNode with_process(const std::string& name, std::string line = "", char state = 'S') {
    FakeNode node = FakeNode::typical()
                        .process(40, name, 0, state)
                        .file("/etc/passwd", "root:x:0:0\nmunge:x:101:101\n");
    std::replace(line.begin(), line.end(), '|', '\0');
    return line.empty() ? node : node.file("/proc/40/cmdline", line);
}

std::string judged(const FakeNode& node, const Strings& settings) {
    return verdict(run_check(id, node, settings));
}

TEST_CASE("running: there, gone, a zombie, or stopped") {
    CHECK(judged(with_process("slurmd"), {}) == "skip");
    CHECK(judged(with_process("slurmd"), {"process=slurmd", "user=root"}) == "pass");
    CHECK(judged(with_process("slurmdbd"), {"process=slurmd"}) == "fail not-running(slurmd)");
    CHECK(judged(with_process("less", "less|/var/log/slurmd"), {"process=slurmd"}) ==
          "fail not-running(slurmd)");
    CHECK(judged(with_process("slurmd", "", 'Z'), {"process=slurmd"}) ==
          "fail not-running(slurmd)");
    CHECK(judged(with_process("slurmd", "", 'T'), {"process=slurmd"}) == "fail stopped(slurmd)");
}

TEST_CASE("running: the wrong user, or one that does not exist") {
    const Result result = run_check(id, with_process("munged"), {"process=munged", "user=munge"});
    CHECK(verdict(result) == "fail wrong-user(munged)");
    CHECK_HAS(advice(result), "systemctl restart munge\n");
    CHECK(judged(with_process("munged").answer("user", Reply{}),
                 {"process=munged", "user=mnuge"}) == "error unreadable");
}

TEST_CASE("running: retitled daemons, long names, paths and scripts") {
    const FakeNode sshd =
        with_process("sshd", "sshd: /usr/sbin/sshd -D [listener] 0 of 10-100 startups");
    CHECK(judged(sshd, {"process=sshd"}) == "pass");
    CHECK(judged(sshd, {"process=/usr/sbin/sshd"}) == "pass");
    CHECK(judged(with_process("sshd", "sshd: alice@pts/0"), {"process=sshd"}) ==
          "fail not-running(sshd)");
    CHECK(judged(with_process("nvidia-persistenced"), {"process=nvidia-persistenced"}) == "pass");
    const FakeNode script = with_process("python3", "/usr/bin/python3|-Es|/usr/sbin/tuned|-l");
    CHECK(judged(script, {"process=tuned", "args=* -l"}) == "pass");
    CHECK(judged(script, {"process=tuned", "args=* -P"}) == "fail not-running(tuned)");
}

TEST_CASE("running: the first of that name does not speak for the rest") {
    FakeNode node = with_process("munged").process(50, "munged", 101);
    CHECK(judged(node, {"process=munged", "user=munge"}) == "pass");
    CHECK(judged(with_process("slurmd", "", 'T').process(50, "slurmd"), {"process=slurmd"}) ==
          "pass");
}

TEST_CASE("running: one that must not") {
    CHECK(judged(with_process("xmrig"), {"process=xmrig", "running=false"}) ==
          "fail forbidden(xmrig)");
    CHECK(judged(with_process("bash"), {"process=xmrig", "running=false"}) == "pass");
}

TEST_CASE("running: by its arguments alone, and by a pattern for the user") {
    const FakeNode java = with_process("java", "java|-jar|/opt/agent.jar");
    CHECK(judged(java, {"process=*", "args=*agent.jar*", "user=ro*"}) == "pass");
    CHECK(judged(java, {"process=*", "args=*java -jar*"}) == "pass");
    CHECK(judged(java, {"process=*", "args=*other*"}) == "fail not-running(other)");
    CHECK(judged(java, {"process=*", "args=*agent*", "running=false"}) == "fail forbidden(agent)");
    CHECK(judged(java, {"process=*java", "user=!root"}) == "fail wrong-user(java)");
    CHECK(judged(java, {"process=java", "user=!root", "running=false"}) == "pass");
}

TEST_CASE("running: where /proc hides other users, not seeing it is no verdict") {
    FakeNode node = with_process("bash").mount("/proc", "proc", "proc", "rw,hidepid=invisible");
    CHECK(judged(node, {"process=slurmd"}) == "error unreadable");
    CHECK(judged(node, {"process=xmrig", "running=false"}) == "error unreadable");
    CHECK(judged(node.root(), {"process=slurmd"}) == "fail not-running(slurmd)");
}

}  // namespace
}  // namespace cluster_check::daemon_running
