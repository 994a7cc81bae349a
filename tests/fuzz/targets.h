// Every parser of ours, as a function of arbitrary bytes.
#pragma once

#include "core/text.h"

namespace cluster_check::fuzz {

struct Target {
    std::string_view name;  ///< Also of its folder in cases/.
    void (*feed)(std::string_view bytes);
};

std::span<const Target> targets();

/// Feeds it. To refuse the bytes is fine; any other exception is let through, and is a fault.
void attempt(const Target& target, std::string_view bytes);

}  // namespace cluster_check::fuzz
