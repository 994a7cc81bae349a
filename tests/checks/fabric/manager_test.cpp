#include "checks/fabric/manager_query.h"
#include "tests/support/support.h"

namespace cluster_check::fabric_manager {
namespace {

std::string hearing(const std::vector<ManagerAnswer>& answers) {
    return verdict(
        run_check("fabric.manager", FakeNode{}.answer(manager_probe_name, reply_of(answers))));
}

TEST_CASE("subnet manager: a busy one is alive, and its host's refusal is not") {
    CHECK(hearing({{"mlx5_0", "1", 6, 0}}) == "pass");
    CHECK(hearing({{"mlx5_0", "1", 6, 0x01}}) == "pass");
    CHECK(hearing({{"mlx5_0", "1", 6, 0x0c}}) == "fail no-answer(mlx5_0:1)");
    CHECK(hearing({{"mlx5_0", "1", 6, 0}, {"mlx5_1", "1", 6}}) == "fail no-answer(mlx5_1:1)");
}

TEST_CASE("subnet manager: not being able to ask is neither a pass nor a failure") {
    CHECK(hearing({}) == "skip");
    for (const int error : {EACCES, ENOENT, ELIBACC}) {
        CHECK(hearing({{"mlx5_0", "1", 6, {}, error}}) == "skip");
    }
    CHECK(hearing({{"mlx5_0", "1", 6, {}, EIO, "cannot send"}}) == "error unreadable(mlx5_0:1)");
}

}  // namespace
}  // namespace cluster_check::fabric_manager
