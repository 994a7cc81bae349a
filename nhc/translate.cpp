#include "nhc/translate.h"

#include <algorithm>

#include "checks/catalog.h"
#include "core/lists.h"
#include "runner/entry.h"

namespace cluster_check::nhc {
namespace {

using Translator = void (*)(Call&);

Translator translator_of(std::string_view name) {
    constexpr std::pair<std::string_view, Translator> translators[] = {
#define NHC_CHECK(name, translator) {#name, translator},
#include "nhc/checks.def"
#undef NHC_CHECK
    };
    for (const auto& [known, translator] : translators) {
        if (known == name) return translator;
    }
    return nullptr;
}

/// As the config's reader will take it. Throws BadInput.
Entry as_entry(const Json& json) {
    const auto checks = built_in_checks();
    const auto check = std::find_if(checks.begin(), checks.end(),
                                    [&](const Check* each) { return json["id"] == each->id; });
    if (check == checks.end()) throw BadInput{"this build lacks " + json["id"].text()};
    Entry entry{*check};
    for (const auto& [key, value] : json.members()) {
        if (key == "id") continue;
        const bool list = value.kind() == Json::Kind::array;
        entry.add({key, list ? value.texts() : Strings{value.to_string()}, list});
    }
    return entry;
}

void validate_entry(const Json& json) {
    const Entry entry = as_entry(json);
    Settings settings;
    for (const Setting& setting : entry.settings) settings.set(setting);
    if (entry.check->validate != nullptr) entry.check->validate(settings);
}

/// Like `expand_words`, but a multiple of HW_CORES or HW_THREADS becomes "2/core" or "2/thread".
Strings expand_loads(std::span<const std::string> raw, const Lookup& lookup) {
    const auto with = [&](std::uint64_t cores, std::uint64_t threads) {
        return expand_words(raw, [&](const std::string& name, bool optional) {
            if (name != "HW_CORES" && name != "HW_THREADS") return lookup(name, optional);
            return std::optional{std::to_string(name == "HW_CORES" ? cores : threads)};
        });
    };
    const Strings per_core = with(1, 0);
    const Strings per_thread = with(0, 1);
    Strings loads = with(0, 0);
    const auto number = [](const Strings& all, std::size_t i) {
        return whole_number(i < all.size() ? all[i] : "");
    };
    const Strings samples[] = {with(7, 14), with(1009, 4036)};
    for (std::size_t i = 0; i < loads.size(); ++i) {
        if (i < samples[1].size() && samples[1][i] == loads[i]) continue;
        const auto a = number(per_core, i);
        const auto b = number(per_thread, i);
        if (loads[i] != "0" || (a != 0 && b != 0) || number(samples[0], i) != 7 * a + 14 * b ||
            number(samples[1], i) != 1009 * a + 4036 * b) {
            throw NeedsNhc{"its limit is no plain multiple of the cores or threads"};
        }
        loads[i] = fmt::format("{}/{}", a + b, a != 0 ? "core" : "thread");
    }
    return loads;
}

}  // namespace

bool is_built_in(std::string_view name) { return translator_of(name) != nullptr; }

bool has_target(const Json& entry) { return !as_entry(entry).target().empty(); }

Call translate(const ShellLine& line, const Variables& variables, const Hosts& hosts) try {
    if (!line.simple) throw NeedsNhc{"it needs a shell"};
    Call call;
    const Lookup lookup = [&](const std::string& name, bool optional) {
        auto value = variables.value(name, hosts);
        const auto note = fmt::format("${} is taken to be unset, as it is in this file.", name);
        if (!value && optional && !is_among(note, call.notes)) {
            call.notes.push_back(note);
        }
        return value;
    };

    // NAME=VALUE before a command holds for that command alone, and not for its arguments.
    std::span<const std::string> raw = line.commands[0];
    std::map<std::string, std::string> own;
    for (; !raw.empty() && !assigned_name(raw[0]).empty(); raw = raw.subspan(1)) {
        const auto [name, value] = cut(raw[0], '=');
        if (name != assigned_name(raw[0])) throw NeedsNhc{"it needs a shell"};
        own[std::string{name}] = expand_value(value, lookup);
    }
    const Strings first = expand_words(raw.first(std::min<std::size_t>(raw.size(), 1)), lookup);
    if (first.size() != 1) throw NeedsNhc{"it needs a shell"};
    call.name = first[0];
    const Translator translator =
        call.name.starts_with('/') ? translate_program : translator_of(call.name);
    if (translator == nullptr || variables.defines_function(call.name)) {
        throw NeedsNhc{call.name + " is not one of NHC's own checks"};
    }
    call.args =
        (translator == translate_load ? expand_loads : expand_words)(raw.subspan(1), lookup);
    call.lookup = [&](const std::string& name, bool optional) {
        const auto found = own.find(name);
        return found == own.end() ? lookup(name, optional) : found->second;
    };
    call.environment = [&] {
        Strings all;
        for (const auto& name : variables.exported()) {
            const auto value = own.contains(name) ? std::nullopt : lookup(name, false);
            if (value) all.push_back(name + "=" + *value);
        }
        for (const auto& [name, value] : own) all.push_back(fmt::format("{}={}", name, value));
        return all;
    };
    translator(call);
    call.lookup = nullptr;
    call.environment = nullptr;
    for (const Json& entry : call.entries) validate_entry(entry);
    return call;
} catch (const BadInput& error) {
    throw NeedsNhc{error.what()};
}

}  // namespace cluster_check::nhc
