#include <unistd.h>

#include "node/cgroups.h"
#include "node/live.h"
#include "node/mounts.h"
#include "node/network.h"
#include "sys/child.h"
#include "tests/support/support.h"

namespace cluster_check::parsers_test {
namespace {

TEST_CASE("files: absent, unreadable and zero are three things") {
    const auto node = FakeNode{}
                          .file("/zero", {"0\n\0", 3})
                          .broken("/barred", EACCES)
                          .file("/odd", "N/A (no PMA)");
    CHECK(find_count(node, "/zero") == 0);
    CHECK(find_count(node, "/absent") == std::nullopt);
    CHECK_THROWS_AS(read_count(node, "/absent"), Unreadable);
    CHECK_THROWS_AS(find_count(node, "/barred"), Unreadable);
    CHECK_THROWS_AS(find_count(node, "/odd"), Unreadable);
    CHECK(peek_count(node, "/odd") == std::nullopt);
    CHECK(format_number_list(*parse_number_list("0-3,5,7-8\n")) == "0-3,5,7-8");
    CHECK_FALSE(parse_number_list("0-99999999999"));
}

TEST_CASE("mounts: escapes, the one on top, and a file system that turned read-only") {
    const auto node = FakeNode{}
                          .mount("/", "ext4", "/dev/a", "ro")
                          .mount("/my\\040data", "autofs")
                          .mount("/my\\040data", "nfs4", "s:/d");
    const MountTable& table = read_mounts(node);
    CHECK(table.at("/my data")->type == "nfs4");
    CHECK(table.holding("/my data/x/y")->source == "s:/d");
    CHECK(table.holding("/my database")->path == "/");
    CHECK_FALSE(table.at("/")->has_option("rw"));
}

TEST_CASE("cgroups: v1 outranks v2, and a container sees only its own part") {
    auto node = FakeNode{}
                    .mount("/cg/pids", "cgroup", "cgroup", "rw,pids")
                    .mount("/cg/2", "cgroup2")
                    .file("/proc/self/cgroup", "8:pids:/a/b\n0::/c\n");
    CHECK(cgroup_folders(node, "pids") == Strings{"/cg/pids/a/b", "/cg/pids/a", "/cg/pids"});
    CHECK(cgroup_folders(node, "memory") == Strings{"/cg/2/c", "/cg/2"});
    node.file("/proc/self/mountinfo", "1 1 0:1 /a /cg rw - cgroup cgroup rw,pids\n");
    CHECK(cgroup_folders(node, "pids") == Strings{"/cg/b", "/cg"});
}

TEST_CASE("processes: a name may hold brackets and blanks") {
    const auto node = FakeNode{}.process(7, "a) R (b", 0, 'D', 3);
    const auto process = sys::parse_process_stat(node.read("/proc/7/stat").text);
    CHECK(process->name == "a) R (b");
    CHECK(process->state == 'D');
    CHECK(process->threads == 3);
}

TEST_CASE("addresses") {
    for (const auto* text : {"head:6817", "[::1]:22", "unix:/run/x", "unix:@x"})
        CHECK(Address::parse(text).text() == text);
    for (const auto* text :
         {"head", ":22", "head:0", "head:65536", "::1:22", "unix:", "http://a:80"}) {
        CHECK_THROWS_AS(Address::parse(text), BadInput);
    }
}

TEST_CASE("sysroot: no link leads out of the tree, and no probe touches this machine") {
    const Scratch scratch;
    scratch.write("etc/passwd", "the tree's");
    REQUIRE(::symlink("/etc/passwd", scratch.path("absolute").c_str()) == 0);
    REQUIRE(::symlink("../../../../etc/passwd", scratch.path("climbing").c_str()) == 0);
    REQUIRE(::symlink("loop", scratch.path("loop").c_str()) == 0);
    const SysrootNode tree{scratch.path()};
    for (const auto* path : {"/absolute", "/climbing", "/../../etc/passwd"})
        CHECK(tree.read(path).text == "the tree's");
    CHECK(tree.read("/loop").error == ELOOP);
    CHECK_THROWS_AS(run_program(tree, {{"true"}}), Skip);
    CHECK_FALSE(find_program(tree, "/bin/sh"));
}

}  // namespace
}  // namespace cluster_check::parsers_test
