// A check, its settings and a faked machine as one text, so that every unit test of a check can be
// a seed for the fuzzer.
#pragma once

#include "core/job.h"
#include "tests/support/fake_node.h"

namespace cluster_check {

struct Scene {
    std::string check;
    Strings overrides;
    Job job;
    FakeNode node;
};

std::string write_scene(std::string_view check, const Strings& overrides, const Job& job,
                        const Node& node);

/// Throws BadInput.
Scene read_scene(std::string_view text);

}  // namespace cluster_check
