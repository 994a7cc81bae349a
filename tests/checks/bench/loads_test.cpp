#include "checks/bench/loads.h"

#include "tests/support/support.h"

namespace cluster_check::bench {
namespace {

bool comes_out_right(Load&& load, double progress = 0) {
    load.prepare();
    for (int step = 0; step < 5; ++step) load.step(progress);
    return load.verify();
}

TEST_CASE("speed kernels: each that this processor can run is exact") {
    for (const Kernels& kernels : usable_kernels()) {
        INFO(std::string{kernels.name});
        CHECK(kernels.multiply_add(3, 5, 7) == 3.0 * 5 * 7 * static_cast<double>(kernels.sums));
        CHECK(comes_out_right(FlopsLoad{kernels}));
        CHECK(comes_out_right(TriadLoad{kernels, MiB}, 0));
        CHECK(comes_out_right(TriadLoad{kernels, MiB}, 1));
    }
}

TEST_CASE("speed kernels: a result that is off by one is seen") {
    Kernels faulty = usable_kernels().back();
    faulty.multiply_add = [](double x, double y, std::size_t steps) {
        return usable_kernels().back().multiply_add(x, y, steps) + 1;
    };
    faulty.triad = [](double* a, const double* b, const double* c, double scale, std::size_t size) {
        usable_kernels().back().triad(a, b, c, scale, size);
        a[size - 1] += 1;
    };
    CHECK_FALSE(comes_out_right(FlopsLoad{faulty}));
    CHECK_FALSE(comes_out_right(TriadLoad{faulty, MiB}, 1));
}

TEST_CASE("speed tests: the room for arrays is the least that any limit leaves") {
    FakeNode node = FakeNode::typical();
    CHECK(memory_room(node) == 62000000 * KiB);

    node.mount("/sys/fs/cgroup", "cgroup2")
        .file("/proc/self/cgroup", "0::/job/step\n")
        .file("/sys/fs/cgroup/cgroup.controllers", "memory\n")
        .file("/sys/fs/cgroup/job/step/memory.max", "max\n")
        .file("/sys/fs/cgroup/job/memory.max", std::to_string(900 * MiB))
        .file("/sys/fs/cgroup/job/memory.current", std::to_string(500 * MiB))
        .file("/sys/fs/cgroup/job/memory.stat", "inactive_file " + std::to_string(100 * MiB));
    CHECK(memory_room(node) == 500 * MiB);

    CHECK(memory_room(node.limit("address space", 108 * MiB, unlimited)) == 100 * MiB);
}

}  // namespace
}  // namespace cluster_check::bench
