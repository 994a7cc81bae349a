#include "checks/pci/expected.h"

#include <fmt/core.h>

#include "core/input.h"
#include "core/pattern.h"

namespace cluster_check {

ExpectedCard ExpectedCard::parse(std::string_view text) {
    const std::string lower = lowercase(text);
    ExpectedCard card{std::string{trim(cut(lower, '=').first)}};
    if (glob_matches("??:??.?", card.address)) card.address.insert(0, "0000:");
    bool sound = glob_matches("????*:??:??.[0-7]", card.address);
    for (auto word : words(cut(lower, '=').second)) {
        if (word.ends_with("gt/s")) word.remove_suffix(4);
        if (word.empty()) continue;
        if (glob_matches("????:????", word)) {
            card.id = word;
        } else if (word.starts_with('x')) {
            card.mode.width = to_unsigned(word.substr(1)).value_or(0);
            sound = sound && card.mode.width > 0;
        } else {
            card.mode.speed = to_double(word).value_or(0);
            sound = sound && card.mode.speed > 0;
        }
    }
    if (sound) return card;
    throw BadInput{
        fmt::format("'{}' is not a card, such as 0000:13:00.0=15b3:1003 8GT/s x8", text)};
}

std::string ExpectedCard::text() const {
    return fmt::format("{}={}{}", address, id, mode.width > 0 ? " " + mode.text() : "");
}

std::vector<ExpectedCard> cards_to_expect(const Node& node) {
    std::vector<ExpectedCard> cards;
    for (const auto& [function, port] : find_cards(node)) {
        if (function.is_bridge() || kind_of(function) == "device") continue;
        LinkMode mode;
        if (!is_suspended(node, function)) mode = read_link_mode(node, function.path, "current");
        // What is on a root bus with no link is part of the chipset, or emulated.
        if (port.empty() && mode.width == 0 && !is_fabric_adapter(node, function)) continue;
        if (idles_slowly(node, function)) mode.speed = 0;
        cards.push_back({function.address, pci_id(node, function), mode});
    }
    return cards;
}

}  // namespace cluster_check
