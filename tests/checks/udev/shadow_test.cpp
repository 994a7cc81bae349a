#include "node/loader.h"
#include "tests/support/support.h"

namespace cluster_check::udev_shadow {
namespace {

constexpr auto id = "udev.shadow";

FoundLibrary real_library() {
    return {.name = "libudev.so.1",
            .path = "/lib64/libudev.so.1",
            .via = "system",
            .soname = "libudev.so.1",
            .versions = {"libudev.so.1", "LIBUDEV_183", "LIBUDEV_247"},
            .has_symbol = true};
}

/// A node where `change` makes of the real library the one that is found in /shim.
FakeNode shadowed(const std::function<void(FoundLibrary&)>& change) {
    FoundLibrary first = real_library();
    first.path = "/shim/libudev.so.1";
    first.via = "LD_LIBRARY_PATH";
    change(first);
    return FakeNode{}
        .variable("LD_LIBRARY_PATH", "/opt/lib:/shim/")
        .answer(find_libraries_probe_name, [=](const Strings& args) {
            return reply_of(std::vector{args[0].empty() ? real_library() : first,
                                        FoundLibrary{"libudev.so.0"}});
        });
}

TEST_CASE("shadow: a whole copy is harmless, and an older one is not") {
    CHECK(verdict(run_check(id, shadowed([](FoundLibrary&) {}))) == "pass");
    const Result older = run_check(id, shadowed([](auto& first) { first.versions.pop_back(); }));
    REQUIRE(verdict(older) == "warn foreign(libudev.so.1)");
    CHECK_HAS(older.findings[0].observed, "LIBUDEV_247");
}

TEST_CASE("shadow: an empty one warns, and fails a job that would call it") {
    FakeNode node = shadowed([](auto& first) { first.has_symbol = false; });
    const Result result = run_check(id, node);
    REQUIRE(verdict(result) == "warn empty(libudev.so.1)");
    CHECK(result.findings[0].remedies[0].command == "export LD_LIBRARY_PATH=/opt/lib");

    node.answer(trace_probe_name, [](const Strings& args) {
        return reply_of(Loading{.path = args[0], .libraries = {{.path = "/shim/libudev.so.1"}}});
    });
    CHECK(run_check(id, node, {}, {.program = {"./app"}}).status() == Status::warn);
    CHECK(run_check(id, node, {}, {.launcher = {"/bin/orterun"}}).status() == Status::fail);
}

TEST_CASE("shadow: an empty one in the system's folders is the administrator's") {
    const Result result = run_check(id, shadowed([](FoundLibrary& first) {
                                        first.via = "system";
                                        first.trouble = "an empty file";
                                    }));
    REQUIRE(verdict(result) == "warn empty(libudev.so.1)");
    CHECK(result.findings[0].remedies[0].who == Who::admin);
}

TEST_CASE("shadow: no libudev, or a captured tree, is a skip") {
    CHECK(verdict(run_check(id, shadowed([](auto& first) { first = {}; }))) == "skip");
    CHECK(verdict(run_check(id, FakeNode{}.as_captured())) == "skip");
}

}  // namespace
}  // namespace cluster_check::udev_shadow
