#include <random>

#include "checks/mpi/timings.h"
#include "tests/checks/mpi/fakes.h"

namespace cluster_check::mpi_scaling {
namespace {

using namespace mpi;
constexpr auto id = "mpi.scaling";
constexpr auto mpd_table = "4,0.6\n16,0.8\n64,3.5\n128,11.2\n256,47.0\n324,76.4\n512,202.4\n";

Result from_table(std::string_view text, Strings settings = {}, FakeNode node = debian_node()) {
    settings.emplace_back("timings=/t.csv");
    return run_check(id, node.file("/t.csv", text), settings);
}

TEST_CASE("MPI scaling: a site's launches through mpd grow with the square") {
    const Result result = from_table(mpd_table, {"at_ranks=1024"});
    CHECK(verdict(result) == "warn superlinear");
    CHECK(result.metrics["exponent"].number() == doctest::Approx(2.05).epsilon(0.01));
    CHECK(result.metrics["predicted_s"].number() == doctest::Approx(815).epsilon(0.05));
    CHECK(verdict(from_table(mpd_table, {"max_time=5m"})) == "fail too-slow");
}

TEST_CASE("MPI scaling: the cure is that of the launcher in use") {
    CHECK_HAS(advice(from_table(mpd_table)), "OMPI_MCA_pmix_base_async_modex");
    CHECK_HAS(advice(from_table(mpd_table, {}, intel_node())), "I_MPI_HYDRA_BRANCH_COUNT");
    const FakeNode old =
        debian_node().file("/usr/bin/mpirun", "#!/bin/python\nimport mpdlib", 0755);
    CHECK_HAS(advice(from_table(mpd_table, {}, old)), "Use mpiexec.hydra");
}

TEST_CASE("MPI scaling: linear and flat times pass, and small launches cannot tell") {
    const Result linear = from_table("4 0.54\n16 0.66\n64 1.14\n256 3.06\n512 5.62\n");
    CHECK(verdict(linear) == "pass");
    CHECK(linear.metrics["exponent"].number() == doctest::Approx(1));
    const Result flat = from_table("4 0.5\n16 0.5\n64 0.5\n128 0.6\n", {"at_ranks=12800"});
    CHECK(verdict(flat) == "pass");
    CHECK(flat.metrics["predicted_s"].number() < 12);
    const Result small = from_table("1 0.61\n2 0.6\n4 0.62\n8 0.66\n");
    CHECK(verdict(small) == "skip");
    CHECK_HAS(small.summary, "too small to tell");
}

TEST_CASE("MPI scaling: noise of 10% does not confuse a line with a square") {
    std::mt19937 random{7};
    for (int trial = 0; trial < 40; ++trial) {
        const bool square = trial % 2 == 0;
        std::string text;
        for (double n = 4; n <= 512; n *= 2) {
            const double noise = 0.9 + static_cast<double>(random() % 201) / 1000;
            text +=
                fmt::format("{} {:.4f}\n", n, (0.6 + (square ? 6e-4 * n * n : 0.02 * n)) * noise);
        }
        CHECK(verdict(from_table(text)) == (square ? "warn superlinear" : "pass"));
    }
}

TEST_CASE("MPI scaling: measured launches double, and one that hangs keeps the others' lesson") {
    const FakeNode node = debian_node(200).answer(launch_probe_name, [](const Strings& args) {
        const auto n = *to_unsigned(words(args[1]).back());
        return n > 128 ? Reply::expiry(60s)
                       : ended_well(world_of(n), 500ms + 1ms * static_cast<int>(n * n));
    });
    CHECK(verdict(run_check(id, node)) == "error unreadable(200 ranks) superlinear");
    CHECK(run_check(id, node, {"max_ranks=100"}).metrics["exponent"].number() ==
          doctest::Approx(2));
}

TEST_CASE("MPI timings: every ordinary form reads the same") {
    const std::vector<Timing> expected{{4, 0.5}, {64, 3.25}, {1024, 202.5}};
    for (const char* text : {
             "4 0.5\n64\t3.25\n1024   202.5",
             "\xEF\xBB\xBFRanks,Seconds\r\n4,0.5\r\n\r\n64,3.25\r\n,\r\n\"1,024\",202.5\r\n",
             "Launch times, May 2026\n\nranks;time\n4;0,5\n64;3,25\n1.024;202,5\n",
             "4 0,5\n64 3,25\n1024 202,5\n",
             "ranks,seconds\n4,\"0,5\"\n64,\"3,25\"\n1024,\"202,5\"\n",
             "# ranks time (ms)\n4 500\n64 3250 # again\n1024 202500\n",
             "Seconds,Nodes,NP\n202.5,16,1024\n0.5,1,4\n3.25,1,64\n",
             "| Ranks | 4 | 64 | 1024 |\n|---|---|---|---|\n| Seconds | 0.5 | 3.25 | 202.5 |\n",
             "2026-05-01 test\nSize,Time [ms]\n4,500\n64,3250\n1024,202500\n",
             "4 500 ms\n64 0m3.25s\n1024 3:22.5\n",
             "4,0.4\n4,0.5\n4,9\n64,3.25\n1024,202.5\nTotal,215.65\n",
         }) {
        CAPTURE(text);
        CHECK(parse_timings(text, "t") == expected);
    }
}

TEST_CASE("MPI timings: what cannot be read is refused with its line") {
    const auto refused = [](const char* text) {
        return refusal([&] { parse_timings(text, "t"); });
    };
    CHECK_HAS(refused("4,0.5\n16,\n64,3\n"), "t:2: ");
    CHECK_HAS(refused("n,s\n4,0.5\n16,hung\n64,3\n"), "t:3: 'hung' is not a time");
    CHECK_HAS(refused("4,0.5\n16,-1\n"), "t:2: '-1' is not a time");
    CHECK_HAS(refused("4,0.5\n1.5,2\n"), "t:2: '1.5' is not a count");
    CHECK_HAS(refused("4,0.5\nl6,2\n"), "t:2: 'l6' is not a count");
    CHECK_HAS(refused("n,s\n4,0,5\n16,0,8\n"), "t:2: 3 values");
    CHECK_HAS(refused("4;1\n16;1,250\n"), "t:2: '1,250' is ambiguous");
    CHECK_HAS(refused("ranks,start,wall\n4,1,2\n"), "t:1: several columns");
    CHECK_HAS(refused("nothing"), "t: no line");
    CHECK(verdict(run_check(id, debian_node(), {"timings=/none"})) == "error unreadable");
    CHECK_HAS(from_table(std::string(2 * MiB, '\n')).summary, "limit of 1 MiB");
}

}  // namespace
}  // namespace cluster_check::mpi_scaling
