#include <random>

#include "core/result_json.h"
#include "node/state.h"
#include "tests/support/support.h"

namespace cluster_check::kernel_log {
namespace {

constexpr auto id = "kernel.log";
constexpr auto gsp_timeout = "NVRM: Xid (PCI:0000:9b:00): 119, pid=1, name=a, Timeout";
constexpr auto gsp_verdict = "fail xid-fatal(0000:9b:00.0)";
constexpr std::uint64_t day = 86400;

/// A node whose clock can be moved on, and whose log can be added to and overwritten.
struct Logged {
    Logged& say(std::string_view text) {
        ring += fmt::format("3,{},{},-;{}\n SUBSYSTEM=pci\n", next++, now * 1'000'000, text);
        return *this;
    }
    Logged& wait(std::uint64_t seconds) {
        now += seconds;
        return *this;
    }
    Logged& overwrite() {
        ring.clear();
        return say("chatter");
    }
    Result run(const Strings& settings = {}) {
        return run_check(id, node.file("/dev/kmsg", ring).file("/proc/uptime", std::to_string(now)),
                         settings);
    }
    std::string judge(const Strings& settings = {}) { return verdict(run(settings)); }

    FakeNode node = FakeNode::typical();
    std::string ring = "6,0,0,-;Linux version 6.1\n";
    std::uint64_t next = 1;
    std::uint64_t now = 1000;
};

TEST_CASE("log: each kind of message gets its verdict") {
    const std::pair<const char*, const char*> cases[] = {
        {gsp_timeout, gsp_verdict},
        {"I/O error, dev mtdblock0, sector 0 op 0x0:(READ) flags 0x80700", "pass"},
        {"NVRM: Xid (0000:03:00): 48, a double bit error", "fail xid-fatal(0000:03:00.0)"},
        {"NVRM: Xid (PCI:0000:03:00): 63, pid=1, Row Remapper", "warn xid(0000:03:00.0)"},
        {"NVRM: Xid (PCI:0000:03:00): 999, new", "warn xid(0000:03:00.0)"},
        {"NVRM: Xid (PCI:0000:03:00): 31, pid=1, name= Fatal XC, MMU Fault", "pass"},
        {"NVRM: Xid (PCI:0000:03:00): 149, NETIR Fatal XC0 i0 Link 08",
         "fail xid-fatal(0000:03:00.0)"},
        {"NVRM: Xid (PCI:0000:03:00): 145, RLW_CTRL Nonfatal XC0 i0", "warn xid(0000:03:00.0)"},
        {"nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 3",
         "fail xid-fatal(0000:05:00.0)"},
        {"nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 3", "pass"},
        {"mce: [Hardware Error]: Machine check events logged", "warn machine-check-corrected"},
        {"mce: [Hardware Error]: CPU 3: Machine Check Exception: 5 Bank 1: bd80",
         "fail machine-check"},
        {"mce: CPU0: Thermal monitoring enabled (TM1)", "pass"},
        {"{1}[Hardware Error]: event severity: fatal", "fail machine-check"},
        {"[Hardware Error]: event severity: fatal", "warn machine-check-corrected"},
        {"Memory failure: 0x1a2b: recovery action for dirty LRU page: Recovered",
         "fail machine-check"},
        {"EDAC MC0: 1 UE memory read error on DIMM#0 (channel:0 page:0x1)", "fail machine-check"},
        {"EDAC MC0: Giving out device to module skx_edac", "pass"},
        {"Out of memory: Killed process 7 (a.out) total-vm:1kB", "warn oom-kill"},
        {"Out of memory: Kill process 7 (a.out) score 900 or sacrifice child", "warn oom-kill"},
        {"Memory cgroup out of memory: Killed process 7 (a.out) total-vm:1kB", "pass"},
        {"I/O error, dev nvme0n1, sector 8 op 0x1:(WRITE) flags 0x0", "fail io-error(nvme0n1)"},
        {"blk_update_request: critical medium error, dev sda, sector 8", "fail io-error(sda)"},
        {"critical target error, dev sda, sector 8 op 0x3:(DISCARD) flags 0x0", "pass"},
        {"blk_update_request: I/O error, dev fd0, sector 0", "pass"},
        {"I/O error, dev loop3, sector 0 op 0x0:(READ)", "pass"},
        {"EXT4-fs error (device sda1): ext4_lookup:1: inode #2", "fail fs-error(sda1)"},
        {"XFS (dm-0): Unmount and run xfs_repair", "fail fs-error(dm-0)"},
        {"XFS (dm-0): Ending clean mount", "pass"},
        {"INFO: task kworker/0:1:77 blocked for more than 120 seconds.", "warn hung-task"},
        {"watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [a.out:7]", "warn lockup"},
        {"NMI watchdog: Enabled. Permanently consumes one hw-PMU counter.", "pass"},
        {"BUG: kernel NULL pointer dereference, address: 0000", "warn oops"},
    };
    for (const auto& each : cases) {
        INFO(std::string{each.first});
        CHECK(Logged{}.say(each.first).judge() == each.second);
    }
}

TEST_CASE("log: a program's name or path cannot pass for a fault") {
    for (const char* text :
         {"NVRM: [7]: segfault at 0 ip 1 sp 2 error 4 in fallen off the bus[1+2]",
          "XFS (sda): [7]: segfault at 0 in Shutting down filesystem[1+2]"}) {
        CHECK(Logged{}.say(text).judge() == "pass");
    }
    for (const std::string_view text :
         {gsp_timeout, "NVRM: Xid (): 79,", "Memory failure: 0x1", "I/O error, dev sda",
          "EXT4-fs error (device", "kernel BUG at x"}) {
        CHECK(Logged{}
                  .say(fmt::format("{}[7]: segfault at 0 ip 1 sp 2 error 4 in a.out[1+2]",
                                   text.substr(0, 15)))
                  .judge() == "pass");
        CHECK(Logged{}.say(fmt::format("audit: type=1400 name=\"/tmp/{}\"", text)).judge() ==
              "pass");
    }
}

TEST_CASE("log: incident 30, a GPU falls off the bus, with or without an Xid") {
    const Result result =
        Logged{}
            .say("NVRM: Xid (PCI:0000:b3:00): 79, pid=0, GPU has fallen off the bus.")
            .say("NVRM: GPU 0000:b3:00.0: GPU has fallen off the bus.")
            .run();
    REQUIRE(verdict(result) == "fail xid-fatal(0000:b3:00.0)");
    CHECK(result.findings[0].action == Action::hold);
    CHECK_HAS(advice(result), "reboot");

    const Strings three{"NVRM: The NVIDIA GPU 0000:b3:00.0",
                        "NVRM: (PCI ID: 10de:26b5) installed in this system has",
                        "NVRM: fallen off the bus and is not responding to commands."};
    CHECK(Logged{}.say(join(three, "\\x0a")).judge() == verdict(result));
    const FakeNode saved =
        FakeNode::typical().file("/log", "[99999.308145] " + join(three, "\r\n               "));
    CHECK(verdict(run_check(id, saved, {"file=/log"})) == verdict(result));
}

TEST_CASE("log: incident 31, harmless Xids take no GPU out") {
    Logged log;
    for (int i = 0; i < 3000; ++i) log.say("NVRM: Xid (PCI:0000:9b:00): 45, pid=1, Ch 00000010");
    const Result result = log.run();
    CHECK(verdict(result) == "pass");
    CHECK_HAS(result.notes.at(0), "3000 messages");
    CHECK(log.say("NVRM: Xid (PCI:0000:9b:00): 94, pid=1, Contained: SM").judge() ==
          "warn xid(0000:9b:00.0)");
    CHECK(log.judge({"ignore_xids=94"}) == "pass");
    CHECK(log.judge({"fatal_xids=94"}) == gsp_verdict);
}

TEST_CASE("log: a fault is reported for its window, and then no more") {
    Logged log;
    CHECK(log.judge() == "pass");
    CHECK(log.say(gsp_timeout).judge() == gsp_verdict);
    CHECK(log.wait(day).judge() == gsp_verdict);
    CHECK(log.wait(1).judge() == "pass");
    CHECK(log.say(gsp_timeout).judge({"window=1m"}) == gsp_verdict);
    CHECK(log.wait(61).judge({"window=1m"}) == "pass");
}

TEST_CASE("log: an old event is a note on the first run, and news after a run that preceded it") {
    const Result first = Logged{}.say(gsp_timeout).wait(30 * day).run();
    CHECK(verdict(first) == "pass");
    CHECK_HAS(first.notes.at(0), "Xid 119");
    Logged log;
    log.run();
    CHECK(log.say(gsp_timeout).wait(30 * day).judge() == gsp_verdict);
    CHECK(log.wait(60).judge() == gsp_verdict);
}

TEST_CASE("log: overwriting hides neither what was seen nor that something was not") {
    Logged log;
    log.say(gsp_timeout).run();
    CHECK(log.overwrite().judge() == gsp_verdict);
    const Result result = log.wait(2 * day).say("one").say("two").overwrite().run();
    REQUIRE(verdict(result) == "warn overwritten");
    CHECK_HAS(result.findings[0].observed, "2 messages");
}

TEST_CASE("log: a first run claims no more time than the log still covers") {
    CHECK(Logged{}.wait(3 * day).run().summary == "no fault logged in 24 h");
    CHECK(Logged{}.wait(3 * day).overwrite().wait(600).run().summary ==
          "no fault logged in 10 min");
}

TEST_CASE("log: acknowledging clears what is past, and nothing that follows") {
    Logged log;
    CHECK(log.say(gsp_timeout).judge({"acknowledge=true"}) == "pass");
    CHECK(log.judge() == "pass");
    CHECK(log.say(gsp_timeout).judge() == gsp_verdict);
}

TEST_CASE("log: without a state folder it goes by the messages' times, and says so") {
    Logged log;
    log.node.answer(recall_probe_name, Reply{"no state folder", EROFS});
    const Result result = log.say(gsp_timeout).run();
    CHECK(verdict(result) == gsp_verdict);
    CHECK_HAS(result.notes.at(0), "no state folder");
    CHECK(log.judge({"acknowledge=true"}) == "error unreadable");
    CHECK(log.wait(2 * day).judge() == "pass");
}

TEST_CASE("log: a damaged record costs a note, and no verdict") {
    Logged log;
    log.node.answer(recall_probe_name,
                    Reply{Json::object({{"next", 9}, {"events", Json::array({1})}})});
    const Result result = log.say(gsp_timeout).run();
    CHECK(verdict(result) == gsp_verdict);
    CHECK_HAS(result.notes.at(0), "damaged");
}

TEST_CASE("log: running out of memory") {
    constexpr auto killed = "Out of memory: Killed process 7 (a.out) total-vm:1kB";
    CHECK(Logged{}
              .say("oom-kill:constraint=CONSTRAINT_CPUSET,nodemask=0")
              .say(killed)
              .judge({"max_oom_kills=0"}) == "pass");
    Logged log;
    CHECK(log.say(killed).judge({"max_oom_kills=1"}) == "pass");
    CHECK(log.say(killed).judge({"max_oom_kills=1"}) == "fail oom-kill");
}

TEST_CASE("log: one failed path of several does not fail the node") {
    Logged log;
    log.node.folder("/sys/block/sdc/holders/dm-2").file("/sys/block/dm-2/dm/uuid", "mpath-3600");
    CHECK(log.say("I/O error, dev sdc, sector 8").judge() == "warn io-error(sdc)");
}

TEST_CASE("log: a site's patterns, and nothing else of the text") {
    Logged log;
    log.say("LustreError: 11-0: evicted").say("hunter2").say(gsp_timeout);
    const Result result = log.run({"fail_on=/evicted/", "ignore=NVRM*"});
    CHECK(verdict(result) == "fail pattern(/evicted/)");
    CHECK_HAS(to_json(result).dump(), "LustreError: 11-0");
    CHECK(!contains(to_json(result).dump(), "hunter2"));
    CHECK(log.judge({"warn_on=Lustre*", "ignore=NVRM*"}) == "warn pattern(Lustre*)");
    CHECK_HAS(refusal([&] { log.run({"fail_on=!/evicted/"}); }), "without its !");
}

TEST_CASE("log: saved files") {
    FakeNode node = FakeNode::typical();
    const auto judge = [&](const std::string& text) {
        return verdict(run_check(id, node.file("/log", text), {"file=/log"}));
    };
    CHECK(judge("") == "pass");
    CHECK(judge("[Fri Dec 25 10:00:00 2026] a\n") == "error unreadable");
    CHECK(judge("A title\n\n<6>[99000.000001] a\n") == "pass");
    // A shorter file has replaced that one.
    CHECK(judge(fmt::format("Dec 25 10:00:00 cn1 kernel: [    5.000001][ T12] {}", gsp_timeout)) ==
          gsp_verdict);
}

TEST_CASE("log: a caller who may not read it gets a skip, unless the config asks for it") {
    FakeNode node = FakeNode::typical();
    CHECK(verdict(run_check(id, node)) == "skip");
    node.broken("/dev/kmsg", EPERM).file("/proc/sys/kernel/dmesg_restrict", "1");
    CHECK(verdict(run_check(id, node)) == "skip");
    CHECK_HAS(run_check(id, node).summary, "dmesg_restrict");
    CHECK(verdict(run_check(id, node, {"enabled=true"})) == "error unreadable");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured(), {"window=1h"})) == "skip");
}

TEST_CASE("log: a message that is cut or garbled anywhere is never an error") {
    std::mt19937 random{1};
    Logged log;
    for (const std::string whole :
         {gsp_timeout, "INFO: task a:1 blocked for more than 1",
          "NVRM: GPU at 0:1 fallen off the bus", "I/O error, dev a, sector 1",
          "Out of memory: Killed process 1 (a)", "{1}[Hardware Error]: x"}) {
        for (std::size_t size = 0; size <= whole.size(); ++size) {
            std::string garbled = whole;
            garbled[random() % whole.size()] = static_cast<char>(random() % 224 + 32);
            log.say(whole.substr(0, size)).say(garbled);
        }
    }
    CHECK(!contains(log.judge(), "unreadable"));
}

}  // namespace
}  // namespace cluster_check::kernel_log
