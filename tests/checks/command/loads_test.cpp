#include "node/live.h"
#include "node/loader.h"
#include "tests/support/emulation.h"
#include "tests/support/support.h"

namespace cluster_check::command_loads {
namespace {

constexpr auto id = "command.loads";

/// The verdict on a real file, with its folder left out.
std::string verdict_on(std::string_view text, mode_t mode = 0755) {
    const Scratch scratch;
    Result result = run_check(id, LiveNode{}, {}, {.program = {scratch.write("app", text, mode)}});
    for (Finding& finding : result.findings)
        finding.subject = std::string{base_name(finding.subject)};
    return verdict(result);
}

Result run_on(const Loading& loading, FakeNode node = FakeNode::typical()) {
    return run_check(id, node.answer(trace_probe_name, reply_of(loading)), {"program=app"});
}

Loading sound_program() {
    return {.path = "/app", .kind = FileKind::elf, .executable = true, .architecture = "x86-64"};
}

TEST_CASE("loads: scripts are followed to their interpreter") {
    if (skip_if_emulated()) return;
    CHECK(verdict_on("#!/bin/sh -e\ntrue\n") == "pass");
    CHECK(verdict_on("#! /usr/bin/env -S sh -e\n") == "pass");
    CHECK(verdict_on("#!/usr/bin/env no-such-python\n") == "fail no-interpreter(app)");
    CHECK(verdict_on("#!/no/such/shell\n") == "fail no-interpreter(app)");
    CHECK(verdict_on("#!sh\n") == "fail no-interpreter(app)");
}

TEST_CASE("loads: scripts as Windows saves them") {
    if (skip_if_emulated()) return;
    CHECK(verdict_on("#!/bin/sh\r\ntrue\r\n") == "fail crlf(app)");
    CHECK(verdict_on("#!/usr/bin/env sh\r\n") == "fail crlf(app)");
    CHECK(verdict_on("\xef\xbb\xbf#!/bin/sh\n") == "fail not-a-program(app)");
}

TEST_CASE("loads: files that are no programs, or may not be run") {
    if (skip_if_emulated()) return;
    const std::string shell = LiveNode{}.read("/bin/sh").text;
    CHECK(verdict_on(shell) == "pass");
    CHECK(verdict_on(shell, 0644) == "fail not-executable(app)");
    CHECK(verdict_on(shell.substr(0, shell.size() / 2)) == "fail not-a-program(app)");
    CHECK(verdict_on("") == "fail not-a-program(app)");
    CHECK(verdict_on("echo hello\n") == "warn not-a-program(app)");
    CHECK(verdict(run_check(id, LiveNode{}, {"program=no-such-app"})) ==
          "fail not-found(no-such-app)");
}

TEST_CASE("loads: a script that is its own interpreter ends") {
    const Result result = run_on(
        {.path = "/app", .kind = FileKind::script, .executable = true, .interpreter = "/app"});
    CHECK(verdict(result) == "fail no-interpreter(/app)");
}

TEST_CASE("loads: another architecture fails, unless an emulator may take it") {
    Loading loading = sound_program();
    loading.runs_here = false;
    CHECK(verdict(run_on(loading)) == "fail wrong-architecture(/app)");
    const std::string folder = "/proc/sys/fs/binfmt_misc";
    FakeNode node = FakeNode::typical().mount(folder, "binfmt_misc");
    node.file(folder + "/qemu", "enabled\ninterpreter /usr/bin/qemu\nmagic 7f454c460201\n");
    CHECK(verdict(run_on(loading, node)) == "warn wrong-architecture(/app)");
}

TEST_CASE("loads: under a loader of its own, a missing library is only a guess") {
    Loading loading = sound_program();
    loading.libraries = {{.name = "libfftw3.so.3", .needed_by = "/app"}};
    CHECK(verdict(run_on(loading)) == "fail missing-library(libfftw3.so.3)");
    loading.usual_loader = false;
    CHECK(verdict(run_on(loading)) == "warn missing-library(libfftw3.so.3)");
}

TEST_CASE("loads: one finding names the newest version that a library lacks") {
    Loading loading = sound_program();
    loading.missing_versions = {{"GLIBC_2.9", "/lib/libc.so.6", "/app"},
                                {"GLIBC_2.38", "/lib/libc.so.6", "/app"}};
    const Result result = run_on(loading);
    REQUIRE(verdict(result) == "fail missing-version(libc.so.6)");
    CHECK(result.findings[0].observed == "/lib/libc.so.6 lacks GLIBC_2.38");
    CHECK_HAS(advice(result), "newer system");
}

TEST_CASE("loads: no program is a skip, and a folder that hangs is an error") {
    CHECK(verdict(run_check(id, FakeNode{})) == "skip");
    const FakeNode hung = FakeNode{}.answer(trace_probe_name, Reply::expiry(2s));
    CHECK(verdict(run_check(id, hung, {"program=app"})) == "error unreadable");
}

}  // namespace
}  // namespace cluster_check::command_loads
