// One call of one of NHC's checks, and the config entries that stand for it.
#pragma once

#include <fmt/core.h>

#include <deque>

#include "core/json.h"
#include "nhc/match.h"

namespace cluster_check::nhc {

/// A call's options, read as by getopts.
class Flags {
public:
    /// `known` is as for getopts: "0t:". Throws NeedsNhc on any other option.
    Flags(const Strings& args, std::string_view known);

    /// Whether any of these letters was given.
    [[nodiscard]] bool has(std::string_view letters) const { return !all(letters).empty(); }
    /// The values given for these letters, in order.
    [[nodiscard]] Strings all(std::string_view letters) const;
    [[nodiscard]] std::optional<std::string> last(std::string_view letters) const;

    Strings operands;

private:
    std::vector<std::pair<char, std::string>> given_;
};

/// Every function that takes one throws NeedsNhc if the call cannot be put into entries.
struct Call {
    std::string name;
    Strings args;
    Lookup lookup;
    std::function<Strings()> environment;  ///< NAME=VALUE of each variable that a command inherits.

    std::deque<Json> entries;
    Strings mistakes;
    Strings notes;                 ///< For whoever reads the config.
    bool repaired_by_nhc = false;  ///< Its action is one that only NHC can take.

    /// A new entry.
    Json& add(std::string_view id, std::initializer_list<Json::Member> parameters = {});
    /// Empty if it was not given.
    [[nodiscard]] std::string arg(std::size_t index) const {
        return index < args.size() ? args[index] : "";
    }
    /// One of NHC's settings, if the file gives it a value.
    [[nodiscard]] std::optional<std::string> setting(const std::string& variable) const;

    /// NHC's size, in KiB.
    std::uint64_t size(std::string_view text);
    /// NHC's count, which may end in k, M and so on.
    std::uint64_t count(std::string_view text);
    /// The N of "N%", or nothing if `text` is no percentage.
    std::optional<std::uint64_t> percent(std::string_view text);

    /// The options that most checks share: -0 only warns, and -e names a repair.
    void handle(const Flags& flags);
};

/// A plain decimal number.
std::uint64_t whole_number(std::string_view text);
/// Exactly, in the largest unit that allows it: "64GiB".
std::string spell_kib(std::uint64_t kib);
/// One value as such, and several as a list.
Json one_or_many(const Strings& values);
Strings to_patterns(std::span<const std::string> matches);
/// The words of an action that NHC would give to a shell.
Strings action_words(const std::string& action);

/// What NHC allows for a whole run, unless TIMEOUT says otherwise.
inline constexpr std::uint64_t usual_seconds = 30;

/// Each of NHC's checks, and its translator.
#define NHC_CHECK(name, translator) void translator(Call& call);
#include "nhc/checks.def"
#undef NHC_CHECK

/// For a line that names a program by its path.
void translate_program(Call& call);

}  // namespace cluster_check::nhc
