// A card as the config expects it.
#pragma once

#include "checks/pci/link.h"

namespace cluster_check {

/// A kind of parameter: "0000:13:00.0=15b3:1003 8GT/s x8". All but the address may be left out.
struct ExpectedCard {
    static constexpr std::string_view name = "ADDRESS=LINK";

    std::string address;
    std::string id;
    LinkMode mode;

    /// Throws BadInput.
    static ExpectedCard parse(std::string_view text);
    [[nodiscard]] std::string text() const;
};

/// The adapters, GPUs and storage controllers that are there now.
std::vector<ExpectedCard> cards_to_expect(const Node& node);

}  // namespace cluster_check
