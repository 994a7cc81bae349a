#include "node/loader.h"

#include <unistd.h>

#include <random>

#include "node/library_search.h"
#include "node/live.h"
#include "tests/support/emulation.h"
#include "tests/support/support.h"

namespace cluster_check::loader_test {
namespace {

std::string real_program() { return LiveNode{}.read("/bin/sh").text; }

TEST_CASE("loader: a real program needs a C library with versions") {
    if (skip_if_emulated()) return;
    const Binary binary = read_binary("/bin/sh");
    REQUIRE(binary.kind == FileKind::elf);
    CHECK(binary.architecture == Architecture::native());
    CHECK(!binary.shared_object);
    CHECK_HAS(join(binary.needed, " "), "libc.so.6");
    CHECK(!binary.versions_needed.empty());

    const Loading loading = trace_program(LiveNode{}, "sh", {});
    CHECK(loading.executable);
    CHECK(loading.missing_versions.empty());
    REQUIRE(!loading.libraries.empty());
    for (const FoundLibrary& library : loading.libraries) CHECK(library.via == "system");
}

TEST_CASE("loader: the search stops at a file that is no library, and skips a foreign one") {
    if (skip_if_emulated()) return;
    const Scratch scratch;
    std::string foreign = real_program();
    foreign[18] = foreign[19] = 99;
    scratch.write("foreign/libc.so.6", foreign);
    scratch.write("empty/libc.so.6", "");
    const auto find = [&](const std::string& folders) {
        return find_libraries(LiveNode{}, {"libc.so.6"}, folders, "malloc").at(0);
    };
    CHECK(find(scratch.path("foreign")).via == "system");
    CHECK(find("").has_symbol);
    CHECK(find(scratch.path("foreign") + ";" + scratch.path("empty")).trouble == "an empty file");
    CHECK(find_libraries(LiveNode{}, {"libnowhere.so.9"}, "").at(0).path.empty());
}

TEST_CASE("loader: the size of a file costs nothing") {
    const Scratch scratch;
    const std::string path = scratch.write("huge", real_program());
    REQUIRE(::truncate(path.c_str(), 64 * GiB) == 0);
    CHECK(read_binary(path).needed == read_binary("/bin/sh").needed);
}

TEST_CASE("loader: a program that is cut short or scrambled is never trusted") {
    const Scratch scratch;
    const std::string whole = real_program();
    for (const std::size_t size : {std::size_t{4}, std::size_t{63}, whole.size() / 2}) {
        CHECK(read_binary(scratch.write("cut", whole.substr(0, size))).kind == FileKind::damaged);
    }
    std::mt19937 random{1};
    int damaged = 0;
    for (int round = 0; round < 300; ++round) {
        std::string bytes = whole;
        for (int i = 0; i < 40; ++i) bytes[4 + random() % 8000] = static_cast<char>(random());
        damaged += read_binary(scratch.write("scrambled", bytes)).kind == FileKind::damaged;
    }
    CHECK(damaged > 0);
}

TEST_CASE("loader: tokens and empty elements in a list of folders") {
    const LibrarySearch search{Architecture::native(), "/nowhere/lib64/ld.so"};
    CHECK(search.folders("$ORIGIN/../lib/::${ORIGIN}x:$ORIGINAL", "/app") ==
          Strings{"/app/../lib", ".", "/appx", "$ORIGINAL"});
    CHECK(search.folders("", "/app").empty());
}

TEST_CASE("loader: the cache is read with or without the older table before it") {
    const std::string cache = LiveNode{}.read("/etc/ld.so.cache").text;
    const std::string newer = cache.substr(cache.find("glibc-ld.so.cache"));
    const Strings paths = paths_in_loader_cache(newer, "libc.so.6");
    CHECK(!paths.empty());
    CHECK(paths_in_loader_cache("ld.so-1.7.0" + std::string(5, '\0') + newer, "libc.so.6") ==
          paths);
    CHECK(paths_in_loader_cache(newer.substr(0, 100), "libc.so.6").empty());
}

}  // namespace
}  // namespace cluster_check::loader_test
