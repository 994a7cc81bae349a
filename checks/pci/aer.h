// The errors that PCIe's advanced error reporting has counted.
#pragma once

#include "checks/check.h"

namespace cluster_check::pci_links {

inline constexpr Param<Count> max_corrected{
    "max_corrected", "100",
    "Corrected errors an hour on one function. More warn, or fail if this is given."};
inline constexpr Param<Time> keep{"keep", "24h", "For how long errors stay reported."};

inline constexpr Code aer_fatal{"aer-fatal", "fatal PCIe errors"};
inline constexpr Code aer_nonfatal{"aer-nonfatal", "uncorrected PCIe errors"};
inline constexpr Code aer_corrected{"aer-corrected", "many corrected PCIe errors"};

/// Returns how many functions count errors.
std::size_t judge_aer(const Context& context, Verdict& verdict);

}  // namespace cluster_check::pci_links
