#include "tests/support/support.h"

namespace cluster_check::fs_workdir {
namespace {

constexpr auto id = "fs.workdir";

FakeNode in_folder(const std::string& path, int error = 0) {
    return FakeNode::typical()
        .mount("/home", "nfs4", "filer:/home")
        .link("/proc/self/cwd", path)
        .answer("workdir", Reply{Json::object({{"error", error}, {"path", path}, {"inode", 77}})});
}

TEST_CASE("working folder: its facts tell a shared folder from a local one") {
    const Result shared = run_check(id, in_folder("/home/ada"), {}, {.nodes = 2});
    CHECK(verdict(shared) == "pass");
    CHECK(shared.facts["source"] == "filer:/home");
    CHECK(shared.facts["inode"] == "77");

    const Result local = run_check(id, in_folder("/tmp"));
    CHECK(verdict(local) == "pass");
    CHECK(local.facts["shared"] == false);
    CHECK(local.facts["inode"].is_null());
    CHECK(verdict(run_check(id, in_folder("/tmp"), {}, {.nodes = 2})) == "warn not-shared(/tmp)");
}

TEST_CASE("working folder: an unwritable one fails only a job or a configured path") {
    const FakeNode node = in_folder("/srv", EACCES);
    CHECK(verdict(run_check(id, node)) == "warn not-writable(/srv)");
    CHECK(verdict(run_check(id, node, {}, {.program = {"./app"}})) == "fail not-writable(/srv)");
    CHECK(verdict(run_check(id, node, {"path=/srv"})) == "fail not-writable(/srv)");
}

TEST_CASE("working folder: each cause has its own finding") {
    CHECK_HAS(advice(run_check(id, in_folder("/home/ada", EDQUOT))), "quota -s");
    CHECK(verdict(run_check(id, in_folder("/home/ada", ESTALE))) == "warn gone(/home/ada)");
    CHECK(verdict(run_check(id, in_folder("/home/ada").answer("workdir", Reply::expiry(2s)))) ==
          "warn hung(/home/ada)");
    CHECK(verdict(run_check(id, in_folder("/").as_captured())) == "skip");
}

}  // namespace
}  // namespace cluster_check::fs_workdir
