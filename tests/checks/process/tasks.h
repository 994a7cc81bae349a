// A fake process table with parents, times and sizes.
#pragma once

#include "tests/support/support.h"

namespace cluster_check {

struct FakeTask {
    int pid;
    std::string name;
    std::uint64_t uid = 0;
    int parent = 1;
    char state = 'S';
    std::uint64_t started = 1;  ///< In seconds since boot; FakeNode::typical is up for 100000.
    std::uint64_t cpu_seconds = 0;
    std::uint64_t pages = 1;
    std::uint64_t switches = 5;
    std::uint64_t threads = 1;
    bool kernel = false;
};

/// `folder` is for a thread.
inline FakeNode& add_task(FakeNode& node, const FakeTask& task, std::string folder = {}) {
    if (folder.empty()) folder = fmt::format("/proc/{}", task.pid);
    return node
        .file(folder + "/stat",
              fmt::format("{} ({}) {} {} 0 0 0 -1 {} 0 0 0 0 {} 0 0 0 20 0 {} 0 {} {} {} 0",
                          task.pid, task.name.substr(0, 15), task.state, task.parent,
                          task.kernel ? 0x200000 : 0, task.cpu_seconds * 100, task.threads,
                          task.started * 100, task.pages * MiB, task.pages))
        .file(folder + "/status",
              fmt::format("State:\t{0}\nUid:\t{1}\t{1}\t{1}\t{1}\nvoluntary_ctxt_switches:\t{2}\n",
                          task.state, task.uid, task.switches))
        .file(folder + "/cmdline", task.name + '\0' + "--token=hunter2" + '\0');
}

inline FakeNode running(std::initializer_list<FakeTask> tasks) {
    FakeNode node = FakeNode::typical();
    node.file("/etc/passwd", "root:x:0:0::/:\nalice:x:1001:1::/:\nbob:x:1002:1::/:\n");
    for (const FakeTask& task : tasks) add_task(node, task);
    return node;
}

/// Makes a process of the table the one that asks.
inline FakeNode& as_task(FakeNode& node, int pid) {
    return node.file("/proc/self/stat", node.read(fmt::format("/proc/{}/stat", pid)).text);
}

}  // namespace cluster_check
