#include "runner/hook_config.h"

#include "runner/config_table.h"
#include "runner/entry.h"

namespace cluster_check {
namespace {

auto store_runs(std::uint64_t& runs) {
    return [&runs](const Setting& value) {
        const std::uint64_t count = parse_count(single_value(value));
        if (count == 0) throw BadInput{"must be at least 1"};
        runs = count;
    };
}

auto store_time(Duration& time) {
    return [&time](const Setting& value) { time = parse_duration(single_value(value)); };
}

auto store_flag(bool& flag) {
    return [&flag](const Setting& value) { flag = parse_flag(single_value(value)); };
}

}  // namespace

const HookSettings& HookConfig::of(std::string_view hook) const {
    return each[choose("hook", hook, hook_names)];
}

void read_drain(const Toml& table, HookConfig& config) {
    DrainRules& rules = config.drain;
    const auto store_most = [&](const Setting& value) {
        const std::string& text = single_value(value);
        rules.max_count.reset();
        if (contains(text, "%")) {
            rules.max_share = parse_percent(text);
        } else {
            rules.max_count = parse_count(text);
        }
    };
    read_table(table, {
                          {"fail_after", store_runs(rules.fail_after)},
                          {"resume_after", store_runs(rules.resume_after)},
                          {"timeout_grace", store_time(rules.timeout_grace)},
                          {"hold_after", store_runs(rules.hold_after)},
                          {"hold_window", store_time(rules.hold_window)},
                          {"max_drained", store_most},
                          {"spread", store_time(rules.spread)},
                      });
}

void read_scheduler(const Toml& table, HookConfig& config) {
    const auto store_environment = [&](const Setting& value) {
        for (const auto& entry : value.values) {
            if (contains(entry, "=") && !entry.starts_with('=')) continue;
            throw BadInput{fmt::format("'{}' is not NAME=VALUE", entry)};
        }
        config.environment = value.values;
    };
    const auto store_folder = [&](const Setting& value) {
        config.bin_dir = Path::parse(single_value(value));
    };
    read_table(table, {{"bin_dir", store_folder}, {"environment", store_environment}});
}

void read_hook(const Toml& table, HookConfig& config) {
    static constexpr std::string_view modes[] = {"enforce", "observe"};
    HookSettings& hook =
        config.each[at_place(table.place, [&] { return choose("hook", table.key, hook_names); })];
    const auto store_profile = [&](const Setting& value) {
        hook.profile = lowercase(Text::parse(single_value(value)));
        hook.profile_origin = value.origin;
    };
    const auto store_mode = [&](const Setting& value) {
        hook.observe = choose("mode", single_value(value), modes) == 1;
    };
    read_table(table, {
                          {"profile", store_profile},
                          {"deadline",
                           [&](auto& value) { hook.deadline = parse_wait(single_value(value)); }},
                          {"repair", store_flag(hook.repair)},
                          {"mode", store_mode},
                          {"fail_closed", store_flag(hook.fail_closed)},
                      });
}

void salvage_hook(const Toml& table, HookConfig& config) {
    for (const Toml& member : table.children) {
        try {
            read_hook({.key = table.key, .children = {member}}, config);
        } catch (const BadInput&) {
            // The table's first mistake is already reported.
        }
    }
}

void salvage_hooks(std::string_view text, HookConfig& config) {
    std::string_view header;
    for (const auto line : lines(text)) {
        if (trim(line).starts_with('[')) header = trim(line);
        if (!lowercase(header).starts_with("[hook.")) continue;
        try {
            const Toml part = parse_toml(fmt::format("{}\n{}", header, line), "");
            salvage_hook(part.children.at(0).children.at(0), config);
        } catch (const BadInput&) {
            // The header itself, or the line that spoilt the file.
        }
    }
}

}  // namespace cluster_check
