#include "checks/mpi/samples.h"
#include "tests/support/support.h"

namespace cluster_check::mpi_spinning {
namespace {

Json sampled(int mpi, int system, int program, bool runnable = true) {
    return Json::object({{"pid", 7},
                         {"name", "app"},
                         {"mpi", mpi},
                         {"system", system},
                         {"program", program},
                         {"runnable", runnable}});
}

std::string judged(std::vector<Json> ranks) {
    const Reply reply{Json::array(std::move(ranks))};
    return verdict(
        run_check("mpi.spinning", FakeNode::typical().answer(mpi::sample_ranks_probe.name, reply)));
}

TEST_CASE("running ranks: the C library's time goes to whoever calls it") {
    CHECK(judged({sampled(200, 700, 0)}) == "warn inside-mpi(7)");
    CHECK(judged({sampled(5, 995, 0)}) == "pass");
    CHECK(judged({sampled(300, 100, 600)}) == "pass");
}

TEST_CASE("running ranks: without samples, only one that sleeps passes") {
    CHECK(judged({sampled(0, 0, 0, false)}) == "pass");
    CHECK(judged({sampled(0, 0, 3)}) == "error unreadable(7)");
    CHECK(judged({}) == "skip");
}

TEST_CASE("running ranks: one that may not be sampled leaves the others their verdicts") {
    const Json denied =
        Json::object({{"pid", 8}, {"name", "app"}, {"error", EACCES}, {"step", "perf_event_open"}});
    CHECK(judged({sampled(900, 0, 0), denied}) == "error inside-mpi(7) unreadable(8)");
}

TEST_CASE("running ranks: code is placed by the name of its file") {
    const std::string program = "1000-2000 r-xp 0 08:01 5 /home/a/mpi tests/solver\n";
    CHECK(mpi::code_of_rank(program).empty());
    const auto code = mpi::code_of_rank(program +
                                        "2000-3000 r-xp 0 08:01 6 /l/libmpi.so.40 (deleted)\n"
                                        "3000-4000 rw-p 0 08:01 6 /l/libmpi.so.40\n"
                                        "4000-5000 r-xp 0 00:00 0 [vdso]\n");
    REQUIRE(code.size() == 3);
    CHECK(code[0].place == mpi::Place::program);
    CHECK(code[1].place == mpi::Place::mpi);
    CHECK(code[2].place == mpi::Place::system);
}

}  // namespace
}  // namespace cluster_check::mpi_spinning
