#include "node/tape.h"

#include "tests/support/support.h"

namespace cluster_check::tape_test {
namespace {

TEST_CASE("tape: answers come back in order, bytes and errors included") {
    FakeNode real = FakeNode{}
                        .file("/f", "one")
                        .file("/d/\xff", {"\xfe\0", 2})
                        .link("/l", "f")
                        .broken("/b", EIO)
                        .variable("A", "1");
    const RecordingNode recorder{real};
    const auto ask = [](const Node& node) {
        return fmt::format("{} {} {} {} {} {}", node.read("/d/\xff").text,
                           node.list("/d").names.at(0), node.readlink("/l").text,
                           node.read("/b").error, node.stat("/none").error,
                           run_program(node, {{"x"}}).how_it_ended());
    };
    const std::string seen = ask(recorder);
    CHECK(recorder.read("/f").text == "one");
    real.file("/f", "two");
    CHECK(recorder.read("/f").text == "two");

    const Json tape = Json::parse(recorder.tape().dump());
    const Json* const tapes[] = {&tape};
    const ReplayNode replay{tapes, false};
    CHECK(ask(replay) == seen);
    for (const auto* text : {"one", "two", "two"}) CHECK(replay.read("/f").text == text);
}

TEST_CASE("tape: never recorded is not absent") {
    const ReplayNode replay{{}, false};
    CHECK_THROWS_AS(peek_text(replay, "/sys/x"), Unreadable);
    CHECK(verdict(run_check("fabric.ports", replay)) == "error unreadable");
}

}  // namespace
}  // namespace cluster_check::tape_test
