#include "fleet/nodes.h"

#include "fleet/launchers.h"
#include "tests/support/support.h"

namespace cluster_check::fleet {

TEST_CASE("a nodes file reads the same however it was saved") {
    const Scratch scratch;
    for (const char* text :
         {"cn[9-10]\ngpu1\n", "\xef\xbb\xbfGPU1\r\n\r\ncn10 \r\ncn9", "cn9,cn10 gpu1 # all\ncn9\n",
          "Compute nodes\ncn9 slots=4\ncn10:4\n\"gpu1\";\n"}) {
        CAPTURE(text);
        const auto chosen = choose_nodes({.file = scratch.write("nodes", text), .patience = 60s});
        CHECK(chosen.names == Strings{"cn9", "cn10", "gpu1"});
        CHECK(chosen.notes.size() == (contains(text, "Compute") ? 1 : 0));
    }
}

TEST_CASE("the job's nodes stand in only where none are named") {
    CHECK(choose_nodes({.exclude = {"A2"}}, {"a1", "a2"}).names == Strings{"a1"});
    CHECK(choose_nodes({.sets = {"b[1,2] b1"}}, {"a1"}).names == Strings{"b1", "b2"});
    for (const char* set : {",", "a[1", "-a", "rsh:a", "a/b", ".a"}) {
        CHECK_HAS(refusal([&] { choose_nodes({.sets = {set}}); }), "-w ");
    }
}

TEST_CASE("srun runs once in each partition, on the nodes that can take a job") {
    const WavePlan plan = plan_slurm_waves({"a1", "a2", "a3", "a4", "g1", "x"},
                                           "a1|debug|idle|none\na1|batch*|idle|none\n"
                                           "a2|batch*|mixed|none\na3|batch*|down*|fan | PSU\n"
                                           "a4|batch*|allocated|none\nG1|gpu|idle|none\n");
    Strings waves;
    for (const Wave& wave : plan.waves) waves.push_back(join(wave.nodes, ",") + wave.options.at(0));
    CHECK(join(waves, " ") == "a1--partition=batch a2--partition=batch G1--partition=gpu");
    REQUIRE(plan.left_out.size() == 3);
    CHECK_HAS(plan.left_out[0].second, "down* (fan | PSU)");
}

}  // namespace cluster_check::fleet
