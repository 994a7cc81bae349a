// The fuzzer's seeds, and every case with which it has found a fault.
#include "sys/files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

namespace cluster_check::fuzz {
namespace {

TEST_CASE("fuzz: each parser reads or refuses each kept case") {
    for (const Target& target : targets()) {
        const std::string folder = fmt::format("{}/fuzz/cases/{}", TESTS_FOLDER, target.name);
        Strings names;
        sys::list_folder(folder, names);
        CHECK_MESSAGE(!names.empty(), folder);
        for (const auto& name : names) {
            INFO(folder, "/", name);
            std::string bytes;
            REQUIRE(sys::read_file(fmt::format("{}/{}", folder, name), bytes, MiB) == 0);
            CHECK_NOTHROW(attempt(target, bytes));
        }
    }
}

}  // namespace
}  // namespace cluster_check::fuzz
