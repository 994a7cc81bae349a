#include "fleet/kinds.h"

#include <cctype>

namespace cluster_check::fleet {
namespace {

/// A fact that tells kinds apart.
struct Trait {
    std::string name;  ///< "CHECK.FACT".
    Id source;
    bool capacity;
    std::vector<Json> values;
};

/// For each trait, the position of a value, or `untold`, which fits any.
using Hardware = std::vector<Id>;
constexpr Id untold = UINT32_MAX;

struct Breed {
    Hardware hardware;
    Nodes nodes;
    Nodes strays;       ///< Unlike `nodes`, but compared with them.
    bool lone = false;  ///< No two of its nodes have names from one series.
};

/// How some hardware differs from that of a larger breed.
struct Contrast {
    int checks = 0;             ///< How many checks see a difference.
    bool only_less = true;      ///< Damage could explain it.
    bool lacks_part = false;    ///< It has none of something.
    bool has_new_part = false;  ///< It has something of which the other has none.
};

/// "cn" for "cn017.example.org", and "rn" for "r2n14".
std::string series_of(std::string_view name) {
    std::string series{cut(name, '.').first};
    std::erase_if(series, [](unsigned char c) { return std::isdigit(c) != 0; });
    return series;
}

/// Neighbours that are all alike were bought that way. Damage is scattered.
bool is_block(const Nodes& nodes) {
    return nodes.size() >= 4 && nodes.back() - nodes.front() < 2 * nodes.size();
}

bool has_neighbour_in(Id node, const Nodes& others) {
    return std::binary_search(others.begin(), others.end(), node - 1) ||
           std::binary_search(others.begin(), others.end(), node + 1);
}

void append_nodes(Nodes& to, const Nodes& more) { to.insert(to.end(), more.begin(), more.end()); }

// Whether a few nodes that differ from many are odd ones of their kind.
using Strays = bool (*)(const Breed& few, const Contrast&);

bool strays_in_series(const Breed& few, const Contrast& contrast) {
    if (contrast.only_less) return !is_block(few.nodes);
    return few.nodes.size() == 1 && contrast.checks == 1 && !contrast.has_new_part;
}

bool never_strays(const Breed&, const Contrast&) { return false; }

/// A name of its own, such as "login1", suggests another purpose, so it takes more to be sure.
bool strays_across_series(const Breed& few, const Contrast& contrast) {
    return few.lone && contrast.only_less && contrast.checks == 1 && !contrast.lacks_part;
}

class Breeder {
public:
    explicit Breeder(std::size_t nodes) : hardware_(nodes) {}

    void learn(const Ledger& ledger, Id source, std::span<const Witness> witnesses) {
        const std::string& check = ledger.sources[source].check;
        const auto tells_kind = [](const Tolerance& tolerance) {
            return tolerance.compare == Compare::model || tolerance.compare == Compare::capacity;
        };
        const auto declared = tolerances_of(check);
        if (std::none_of(declared.begin(), declared.end(), tells_kind)) return;
        for (auto& [field, readings] : readings_by_field(ledger, witnesses)) {
            const std::string& name = ledger.fields[field].name;
            const Tolerance tolerance = tolerance_of_fact(check, name);
            if (!tells_kind(tolerance) || traits_.size() == most_traits) continue;
            Trait trait{check + "." + name, source, tolerance.compare == Compare::capacity, {0}};
            for (Hardware& own : hardware_) own.push_back(untold);
            for (const auto& [node, state] : witnesses) {
                if (trait.capacity && ledger.states[state].complete()) hardware_[node].back() = 0;
            }
            for (auto& [value, nodes] : tally(ledger, std::move(readings), tolerance)) {
                const Id position = value == 0 ? 0 : static_cast<Id>(trait.values.size());
                if (position != 0) trait.values.push_back(std::move(value));
                for (const Id node : nodes) hardware_[node].back() = position;
            }
            traits_.push_back(std::move(trait));
        }
    }

    /// The largest first.
    [[nodiscard]] std::vector<Breed> breeds(const Fleet& fleet) const {
        std::map<std::string, std::map<Hardware, Nodes>> series;
        for (Id node = 0; node < hardware_.size(); ++node) {
            if (fleet.nodes[node].unanswered) continue;
            series[series_of(fleet.nodes[node].name)][hardware_[node]].push_back(node);
        }
        std::vector<Breed> all;
        for (const auto& [name, groups] : series) {
            std::vector<Breed> own;
            for (const auto& [hardware, nodes] : groups) {
                own.push_back({hardware, nodes, {}, nodes.size() == 1});
            }
            for (Breed& breed : settle(std::move(own), strays_in_series)) {
                all.push_back(std::move(breed));
            }
        }
        return settle(settle(std::move(all), never_strays), strays_across_series);
    }

    /// Those of the breed's traits that another has otherwise.
    [[nodiscard]] Json marks_of(const Breed& breed, std::span<const Breed> all) const {
        Json marks = Json::object();
        all = all.first(std::min(all.size(), most_candidates));
        for (std::size_t i = 0; i < traits_.size(); ++i) {
            const Id own = breed.hardware[i];
            const auto differs = [&](const Breed& other) {
                return other.hardware[i] != own && other.hardware[i] != untold;
            };
            if (own != untold && std::any_of(all.begin(), all.end(), differs)) {
                marks.set(traits_[i].name, traits_[i].values[own]);
            }
        }
        return marks;
    }

private:
    // These keep the work linear in the nodes, whatever the reports hold.
    static constexpr std::size_t most_traits = 32;
    static constexpr std::size_t most_candidates = 200;

    [[nodiscard]] Contrast contrast(const Hardware& own, const Hardware& other) const {
        Contrast found;
        Id last_source = untold;
        for (std::size_t i = 0; i < traits_.size(); ++i) {
            if (own[i] == other[i] || own[i] == untold || other[i] == untold) continue;
            const Trait& trait = traits_[i];
            const Json& has = trait.values[own[i]];
            const Json& usual = trait.values[other[i]];
            if (std::exchange(last_source, trait.source) != trait.source) ++found.checks;
            found.only_less &= trait.capacity && has.is_number() && usual.is_number() &&
                               has.number() < usual.number();
            found.lacks_part |= own[i] == 0;
            found.has_new_part |= other[i] == 0;
        }
        return found;
    }

    /// Lets each breed join the nearest larger one that it equals or strays from.
    [[nodiscard]] std::vector<Breed> settle(std::vector<Breed> breeds, Strays strays) const {
        std::sort(breeds.begin(), breeds.end(),
                  [](const Breed& a, const Breed& b) { return outnumbers(a.nodes, b.nodes); });
        std::vector<Breed> settled;
        for (Breed& few : breeds) {
            Breed* home = nullptr;
            std::tuple<int, bool, bool> nearest;
            for (Breed& many :
                 std::span{settled}.first(std::min(settled.size(), most_candidates))) {
                const Contrast found = contrast(few.hardware, many.hardware);
                const bool rare = 2 * few.nodes.size() * few.nodes.size() <= many.nodes.size();
                if (found.checks != 0 && !(rare && strays(few, found))) continue;
                const std::tuple distance{found.checks, !found.only_less,
                                          !has_neighbour_in(few.nodes[0], many.nodes)};
                if (home != nullptr && distance >= nearest) continue;
                home = &many;
                nearest = distance;
            }
            if (home == nullptr) {
                settled.push_back(std::move(few));
            } else {
                adopt(*home, few, std::get<0>(nearest) == 0);
            }
        }
        return settled;
    }

    static void adopt(Breed& home, const Breed& few, bool equal) {
        append_nodes(home.strays, few.strays);
        if (!equal) return append_nodes(home.strays, few.nodes);
        const auto middle = std::ssize(home.nodes);
        append_nodes(home.nodes, few.nodes);
        if (home.nodes[middle - 1] > few.nodes[0]) {
            std::inplace_merge(home.nodes.begin(), home.nodes.begin() + middle, home.nodes.end());
        }
        for (std::size_t i = 0; i < home.hardware.size(); ++i) {
            if (home.hardware[i] == untold) home.hardware[i] = few.hardware[i];
        }
    }

    std::vector<Trait> traits_;
    std::vector<Hardware> hardware_;  ///< By node.
};

}  // namespace

void add_kinds(Fleet& fleet, const Ledger& ledger,
               std::span<const std::vector<Witness>> witnesses) {
    Breeder breeder{fleet.nodes.size()};
    for (Id source = 0; source < witnesses.size(); ++source) {
        breeder.learn(ledger, source, witnesses[source]);
    }
    std::vector<Breed> breeds = breeder.breeds(fleet);
    for (Breed& breed : breeds) append_nodes(breed.nodes, breed.strays);
    std::sort(breeds.begin(), breeds.end(),
              [](const Breed& a, const Breed& b) { return outnumbers(a.nodes, b.nodes); });
    for (const Breed& breed : breeds) {
        for (const Id node : breed.nodes) fleet.nodes[node].kind = fleet.kinds.size();
        fleet.kinds.push_back({group_of(fleet, breed.nodes), breeder.marks_of(breed, breeds)});
    }
}

}  // namespace cluster_check::fleet
