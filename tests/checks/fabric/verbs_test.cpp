#include "checks/fabric/loopback.h"
#include "tests/support/support.h"

namespace cluster_check::fabric_verbs {
namespace {

std::string ending(VerbsStep step, int error = 0, const char* layer = "InfiniBand",
                   FakeNode node = FakeNode::typical()) {
    const Json end =
        Json::object({{"step", static_cast<int>(step)}, {"what", "it failed"}, {"errno", error}});
    node.file("/sys/class/infiniband/dev0/ports/1/state", "4: ACTIVE")
        .file("/sys/class/infiniband/dev0/ports/1/link_layer", layer)
        .answer(verbs_loopback.name, Reply{end});
    return verdict(run_check("fabric.verbs", node));
}

TEST_CASE("verbs: the limit on locked memory is blamed only where it binds") {
    CHECK(ending(VerbsStep::allocate, ENOMEM) == "fail cannot-lock-memory(dev0:1)");
    CHECK(ending(VerbsStep::allocate, EIO) == "fail cannot-send(dev0:1)");
    CHECK(ending(VerbsStep::allocate, ENOMEM, "InfiniBand", FakeNode::typical().root()) ==
          "fail cannot-send(dev0:1)");
}

TEST_CASE("verbs: an Ethernet card whose RDMA nobody has set up only warns") {
    CHECK(ending(VerbsStep::library) == "fail no-library(dev0:1)");
    CHECK(ending(VerbsStep::library, 0, "Ethernet") == "warn no-library(dev0:1)");
    CHECK(ending(VerbsStep::send, 0, "Ethernet") == "fail cannot-send(dev0:1)");
    CHECK(ending(VerbsStep::registered, 0, "Unknown") == "pass");
}

}  // namespace
}  // namespace cluster_check::fabric_verbs
