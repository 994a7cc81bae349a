#include "runner/config.h"

#include <chrono>

#include "core/lists.h"
#include "core/nodeset.h"
#include "runner/config_table.h"
#include "runner/plugin.h"

namespace cluster_check {
namespace {

const Toml* member_of(const Toml& table, std::string_view key) {
    for (const Toml& member : table.children) {
        if (key_name(member.key) == key) return &member;
    }
    return nullptr;
}

std::string parse_date(std::string_view text) {
    const auto parts = split(trim(text), '-');
    const auto part = [&](std::size_t i, std::size_t digits) {
        const bool fits = parts.size() == 3 && parts[i].size() == digits;
        return static_cast<unsigned>(fits ? to_unsigned(parts[i]).value_or(0) : 0);
    };
    const std::chrono::year year{static_cast<int>(part(0, 4))};
    if (part(0, 4) == 0 ||
        !(year / std::chrono::month{part(1, 2)} / std::chrono::day{part(2, 2)}).ok()) {
        throw BadInput{fmt::format("'{}' is not a date, such as 2027-01-31", text)};
    }
    return std::string{trim(text)};
}

class ConfigReader {
public:
    ConfigReader(const Catalog& catalog, std::string_view host, bool lenient)
        : catalog_{catalog}, host_{host}, lenient_{lenient} {}

    void read(const ConfigFile& file) {
        Toml document;
        if (!attempt([&] { document = parse_toml(file.text, file.path); })) {
            salvage_hooks(file.text, config.hooks);
        }
        for (const Toml& member : document.children) attempt([&] { read_member(member); });
    }

    /// A profile may be defined after the hook that names it.
    void check_hook_profiles() {
        Strings known{"prolog", "default", "full"};
        for (const Profile& profile : config.profiles) known.push_back(profile.name);
        for (const HookSettings& hook : config.hooks.each) {
            if (hook.profile.empty() || is_among(hook.profile, known)) continue;
            attempt([&] {
                at_place(hook.profile_origin,
                         [&] { throw unknown_name("profile", hook.profile, known); });
            });
        }
    }

    Config config;

private:
    bool attempt(const std::function<void()>& read_part) {
        try {
            read_part();
            return true;
        } catch (const BadInput& error) {
            if (!lenient_) throw;
            config.flaws.push_back({error.what(), "*"});
            return false;
        }
    }

    void read_member(const Toml& member) {
        const std::string key = key_name(member.key);
        if (key == "check") {
            for (const Toml& table : tables_of(member)) {
                if (attempt([&] { read_check(table); })) continue;
                config.flaws.back().doubts = doubted_by_check(table);
            }
        } else if (key == "waiver") {
            for (const Toml& table : tables_of(member)) {
                if (attempt([&] { read_waiver(table); })) continue;
                if (const Check* check = check_named(table, "check"))
                    config.flaws.back().doubts = check->id;
            }
        } else if (key == "profile") {
            for (const Toml& table : named_tables_of(member)) attempt([&] { read_profile(table); });
        } else if (key == "drain") {
            read_drain(member, config.hooks);
        } else if (key == "scheduler") {
            read_scheduler(member, config.hooks);
        } else if (key == "hook") {
            for (const Toml& table : named_tables_of(member)) {
                if (attempt([&] { read_hook(table, config.hooks); })) continue;
                salvage_hook(table, config.hooks);
            }
        } else {
            at_place(member.place, [&] { read_top_level(key, member); });
        }
    }

    [[nodiscard]] const Check* check_named(const Toml& table, std::string_view key) const {
        const Toml* const name = member_of(table, key);
        return name == nullptr ? nullptr : catalog_.find(name->text);
    }

    /// An entry with a target stands alone. Any other may have relaxed what is expected.
    [[nodiscard]] std::string doubted_by_check(const Toml& table) const {
        const Check* const check = check_named(table, "id");
        if (check == nullptr) {
            const bool softens = member_of(table, "enabled") != nullptr ||
                                 member_of(table, "severity") != nullptr ||
                                 member_of(table, "action") != nullptr;
            return softens ? "*" : "";
        }
        for (const ParamInfo& param : check->params) {
            if (param.role == ParamInfo::target && member_of(table, param.name) != nullptr)
                return "";
        }
        return std::string{check->id};
    }

    void read_top_level(const std::string& key, const Toml& value) {
        const auto text = [&] { return single_value(setting_of(value)); };
        if (key == "timeout") {
            config.timeout = at_place(key, [&] { return parse_wait(text()); });
        } else if (key == "deadline") {
            config.deadline = at_place(key, [&] { return parse_wait(text()); });
        } else if (key == "version") {
            if (to_signed(text()) == config_format_version) return;
            throw BadInput{
                fmt::format("this is a config of version {}; this program reads version {}", text(),
                            config_format_version)};
        } else if (key != "title") {
            throw unknown_name("key", value.key,
                               {"check", "waiver", "profile", "timeout", "deadline", "drain",
                                "hook", "scheduler", "title", "version"});
        }
    }

    /// In a list, the host must match one of the plain patterns, if any, and every negated one.
    [[nodiscard]] bool concerns_host(const Setting& hosts) const {
        if (hosts.values.empty()) throw BadInput{"the list is empty"};
        std::optional<bool> included;
        bool excluded = false;
        for (const auto& text : hosts.values) {
            const bool matches = HostPattern{text}.matches(host_);
            if (trim(text).starts_with('!')) {
                excluded = excluded || !matches;
            } else {
                included = included.value_or(false) || matches;
            }
        }
        return included.value_or(true) && !excluded;
    }

    void read_check(const Toml& table) {
        const Toml* const id = member_of(table, "id");
        if (id == nullptr) throw BadInput{table.place + ": this [[check]] has no id"};
        // Plugins differ from node to node, so one need be here only if its entry applies here.
        const bool absent_plugin = is_plugin_name(id->text) && catalog_.find(id->text) == nullptr;
        const auto look_up = [&] {
            return at_place(id->place, [&] { return &catalog_.get(id->text); });
        };
        Entry entry{absent_plugin ? &plugin_template : look_up(), table.place};
        bool here = true;
        read_table(
            table,
            {{"id", single_value}, {"hosts", [&](auto& value) { here = concerns_host(value); }}},
            [&](const Setting& setting) { entry.add(setting); });
        if (!absent_plugin) {
            if (here) config.entries.push_back(std::move(entry));
        } else if (here && catalog_.knows_plugins() && entry.handling.enabled != false) {
            look_up();
        }
    }

    void check_names(const Strings& names) const {
        for (const auto& name : names) {
            if (!is_plugin_name(name)) std::ignore = catalog_.select(name);
        }
    }

    void check_code(const Waiver& waiver) const {
        if (!waiver.code || is_plugin_name(waiver.check)) return;
        Strings known;
        for (const Check* check : catalog_.select(waiver.check)) {
            if (!check->program.empty()) return;  // A plugin makes up its own.
            for (const Code& code : check->codes) {
                if (waiver.code->finds(code.name)) return;
                known.emplace_back(code.name);
            }
        }
        throw unknown_name(waiver.check + " code", waiver.code->text(), known);
    }

    void read_waiver(const Toml& table) {
        Waiver waiver{.origin = table.place};
        bool here = true;
        read_table(
            table,
            {
                {"check", [&](auto& value) { check_names({waiver.check = single_value(value)}); }},
                {"name", [&](auto& value) { waiver.name.emplace(single_value(value)); }},
                {"code", [&](auto& value) { waiver.code.emplace(single_value(value)); }},
                {"subject", [&](auto& value) { waiver.subject.emplace(single_value(value)); }},
                {"hosts", [&](auto& value) { here = concerns_host(value); }},
                {"until", [&](auto& value) { waiver.until = parse_date(single_value(value)); }},
                {"reason", [&](auto& value) { waiver.reason = Text::parse(single_value(value)); }},
            });
        if (waiver.check.empty() || waiver.reason.empty()) {
            throw BadInput{table.place + ": a [[waiver]] needs a check and a reason"};
        }
        if (waiver.code) at_place(member_of(table, "code")->place, [&] { check_code(waiver); });
        if (here) config.waivers.push_back(std::move(waiver));
    }

    void read_profile(const Toml& table) {
        Profile profile{lowercase(table.key)};
        read_table(
            table,
            {
                {"checks",
                 [&](auto& value) {
                     check_names(profile.checks = Commas<Text>::parse_all(value));
                 }},
                {"skip",
                 [&](auto& value) { check_names(profile.skip = Commas<Text>::parse_all(value)); }},
                {"configured_only",
                 [&](auto& value) { profile.configured_only = parse_flag(single_value(value)); }},
            });
        if (profile.checks.empty()) throw BadInput{table.place + ": this profile has no checks"};
        std::erase_if(config.profiles,
                      [&](const Profile& old) { return old.name == profile.name; });
        config.profiles.push_back(std::move(profile));
    }

    const Catalog& catalog_;
    std::string_view host_;
    bool lenient_;
};

}  // namespace

Config parse_config(std::span<const ConfigFile> files, const Catalog& catalog,
                    std::string_view host, bool lenient) {
    ConfigReader reader{catalog, host, lenient};
    for (const ConfigFile& file : files) reader.read(file);
    reader.check_hook_profiles();
    return std::move(reader.config);
}

}  // namespace cluster_check
