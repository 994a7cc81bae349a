// For tests that use the machine's own programs and libraries, which an emulator leaves foreign.
#pragma once

#include <cstdio>

#include "node/elf.h"

namespace cluster_check {

/// Whether the tests are built for another processor than /bin/sh. If so, it reports a skip.
inline bool skip_if_emulated() {
    if (read_binary("/bin/sh").architecture == Architecture::native()) return false;
    std::puts("SKIPPED: needs a system of the tests' own architecture");
    return true;
}

}  // namespace cluster_check
