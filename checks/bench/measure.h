// The probes of the speed tests.
//
// Their argument is the list of CPUs to use. They reply with `kernel`, the name of the vector unit;
// `virtual`, whether this is a virtual machine; and `units`, as survey.h writes them. Or with
// `declined`, the reason why the test cannot be done here.
#pragma once

#include "checks/bench/survey.h"
#include "node/node.h"

namespace cluster_check {
struct HwlocMachine;
}

namespace cluster_check::bench {

extern const Probe flops_probe;
extern const Probe memory_probe;

/// Where each CPU sits. `ours` is sorted.
std::vector<Cpu> locate_cpus(const HwlocMachine& machine, const Numbers& ours);

}  // namespace cluster_check::bench
