#include "nhc/call.h"

#include "core/pattern.h"
#include "core/quantity.h"

namespace cluster_check::nhc {
namespace {

/// Notes a number that NHC misreads, and that has a clear meaning all the same.
void note_unless_whole(std::string_view text, Strings& mistakes) {
    static const Pattern whole{"/^[0-9]+([kKmMgGtTpPeE]?[bB]?|%)$/"};
    if (whole.matches(text)) return;
    mistakes.push_back(fmt::format("NHC cannot read the number '{}'; it counts now", text));
}

}  // namespace

Flags::Flags(const Strings& args, std::string_view known) {
    auto word = args.begin();
    while (word != args.end() && word->size() > 1 && word->starts_with('-')) {
        const std::string& letters = *word++;
        if (letters == "--") break;
        for (std::size_t i = 1; i < letters.size(); ++i) {
            const auto place = letters[i] == ':' ? std::string_view::npos : known.find(letters[i]);
            if (place == std::string_view::npos) {
                throw NeedsNhc{fmt::format("it has the option {}", letters)};
            }
            auto& value = given_.emplace_back(letters[i], "").second;
            if (!known.substr(place + 1).starts_with(':')) continue;
            const bool attached = i + 1 < letters.size();
            if (!attached && word == args.end()) throw NeedsNhc{letters + " lacks its value"};
            value = attached ? letters.substr(i + 1) : *word++;
            break;
        }
    }
    operands.assign(word, args.end());
}

Strings Flags::all(std::string_view letters) const {
    Strings values;
    for (const auto& [letter, value] : given_) {
        if (contains(letters, {&letter, 1})) values.push_back(value);
    }
    return values;
}

std::optional<std::string> Flags::last(std::string_view letters) const {
    const Strings values = all(letters);
    return values.empty() ? std::nullopt : std::optional{values.back()};
}

Json& Call::add(std::string_view id, std::initializer_list<Json::Member> parameters) {
    Json& entry = entries.emplace_back(Json::object({{"id", id}}));
    for (const auto& [key, value] : parameters) entry.add(key, value);
    return entry;
}

std::optional<std::string> Call::setting(const std::string& variable) const {
    auto value = lookup(variable, false);
    return value == "" ? std::nullopt : value;
}

std::uint64_t Call::size(std::string_view text) {
    note_unless_whole(text, mistakes);
    const bool in_bytes = text.ends_with('b') || text.ends_with('B');
    const auto bare = to_unsigned(text.substr(0, text.size() - (in_bytes ? 1 : 0)));
    if (in_bytes && bare > 0U) {
        mistakes.push_back(fmt::format("NHC reads {} as {} kB; kept so", text, *bare));
    }
    const std::uint64_t kib = bare ? *bare : parse_bytes(text) / KiB;
    if (kib >= unlimited / KiB) throw NeedsNhc{fmt::format("{} is too large", text)};
    return kib;
}

std::uint64_t Call::count(std::string_view text) {
    note_unless_whole(text, mistakes);
    if (text.ends_with('b') || text.ends_with('B')) text.remove_suffix(1);
    return parse_count(text);
}

std::optional<std::uint64_t> Call::percent(std::string_view text) {
    if (!text.ends_with('%')) return std::nullopt;
    note_unless_whole(text, mistakes);
    return whole_number(cut(text.substr(0, text.size() - 1), '.').first);
}

void Call::handle(const Flags& flags) {
    for (Json& entry : entries) {
        if (flags.has("0")) entry.set("severity", "warn");
        if (const auto action = flags.last("e")) entry.set("repair", action_words(*action));
    }
}

std::uint64_t whole_number(std::string_view text) {
    const auto number = to_unsigned(text);
    if (!number || *number > UINT32_MAX) {
        throw NeedsNhc{fmt::format("'{}' is not a whole number", text)};
    }
    return *number;
}

std::string spell_kib(std::uint64_t kib) {
    if (kib == 0) return "0";
    std::size_t unit = 0;
    for (; kib % 1024 == 0 && unit < 4; kib /= 1024) ++unit;
    return fmt::format("{}{}iB", kib, "KMGTP"[unit]);
}

Json one_or_many(const Strings& values) {
    return values.size() == 1 ? Json{values[0]} : Json{values};
}

Strings to_patterns(std::span<const std::string> matches) {
    Strings patterns;
    for (const auto& match : matches) patterns.push_back(to_pattern(match));
    return patterns;
}

Strings action_words(const std::string& action) {
    static const Pattern plain{"/^[-[:alnum:]_./@ ]+$/"};
    if (!plain.matches(action)) return {"bash", "-c", action};
    const auto parts = words(action);
    return {parts.begin(), parts.end()};
}

void leave_to_nhc(Call& call) { throw NeedsNhc{call.name + " has no counterpart"}; }

}  // namespace cluster_check::nhc
