#include "sys/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "sys/state_folder.h"
#include "tests/support/support.h"

namespace cluster_check::files_test {
namespace {

std::string text_of(const std::string& path) {
    std::string text;
    sys::read_file(path, text, MiB);
    return text;
}

TEST_CASE("whole files: the mode and a link stay, and no draft is left") {
    const Scratch scratch;
    const std::string file = scratch.write("report", "old", 0600);
    REQUIRE(::symlink("report", scratch.path("link").c_str()) == 0);
    REQUIRE(sys::write_whole(scratch.path("link"), "new", 0666) == 0);
    CHECK(text_of(file) == "new");
    struct stat info {};
    ::stat(file.c_str(), &info);
    CHECK((info.st_mode & 0777) == 0600);
    Strings names;
    sys::list_folder(scratch.path(), names);
    CHECK(names.size() == 2);
    CHECK(sys::write_whole(scratch.path("no/folder"), "x", 0666) == ENOENT);
}

TEST_CASE("whole files: an endless one is refused") {
    std::string text;
    CHECK(sys::read_file("/dev/zero", text, MiB) == EFBIG);
}

TEST_CASE("state: a record is absent, whole, damaged, or from another boot") {
    const Scratch scratch;
    const sys::StateFolder state{scratch.path("state")};
    Json value;
    CHECK(state.read("a", value) == ENOENT);
    REQUIRE(state.write("a", 42) == 0);
    CHECK(state.read("a", value) == 0);
    CHECK(value == 42);
    scratch.write("state/a.json", R"({"version":1,"boot":"an earlier one","value":1})");
    CHECK(state.read("a", value) == ENOENT);
    scratch.write("state/a.json", R"({"version":1,"bo)");
    CHECK(state.read("a", value) == EBADMSG);
}

TEST_CASE("state: a folder that anyone can write to is not used") {
    const Scratch scratch;
    ::chmod(scratch.path().c_str(), 0777);
    CHECK(sys::StateFolder{scratch.path()}.write("a", 1) == EPERM);
}

}  // namespace
}  // namespace cluster_check::files_test
