#include "node/caller.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/pattern.h"
#include "node/files.h"
#include "sys/system.h"

namespace cluster_check {
namespace {

std::string gather_limits(const Node& node) { return read_text(node, limits_path); }

std::vector<std::uint64_t> numbers_in(std::string_view status, std::string_view name) {
    std::vector<std::uint64_t> numbers;
    for (const auto word : words(field(status, name).value_or(""))) {
        if (const auto number = to_unsigned(word)) numbers.push_back(*number);
    }
    return numbers;
}

Caller gather_caller(const Node& node) {
    const std::string path = "/proc/self/status";
    const std::string status = read_text(node, path);
    const auto uids = numbers_in(status, "Uid");
    if (uids.size() < 2) throw malformed(path, status, "a process's status");
    const auto map = peek_text(node, "/proc/self/uid_map");
    const std::vector<std::string_view> whole_map{"0", "0", "4294967295"};
    Caller caller{
        .uid = uids[0],
        .effective_uid = uids[1],
        .groups = numbers_in(status, "Groups"),
        .capabilities = to_unsigned(field(status, "CapEff").value_or(""), 16).value_or(0),
        .seccomp = field(status, "Seccomp").value_or("0") != "0",
        .in_user_namespace = map && words(*map) != whole_map,
        .virtual_bytes = size_field(status, "VmSize").value_or(0),
        .data_bytes = size_field(status, "VmData").value_or(0),
    };
    if (const auto gids = numbers_in(status, "Gid"); gids.size() >= 2)
        caller.groups.push_back(gids[1]);
    if (auto cpus = parse_number_list(field(status, "Cpus_allowed_list").value_or(""))) {
        caller.cpus = std::move(*cpus);
    }
    return caller;
}

Reply get_variable(const ProbeCall& call) {
    const char* const value = std::getenv(call.args[0].c_str());
    return {value == nullptr ? Json{} : Json{value}};
}

Reply list_variables(const ProbeCall& call) {
    Strings names;
    for (const auto& entry : sys::own_environment()) {
        const auto name = cut(entry, '=').first;
        if (glob_matches(call.args[0], name)) names.emplace_back(name);
    }
    std::sort(names.begin(), names.end());
    return {names};
}

constexpr Probe variable_probe{"env", Probe::Runs::here, get_variable};
constexpr Probe variable_names_probe{"env.names", Probe::Runs::here, list_variables};

}  // namespace

Limit read_limit(const Node& node, std::string_view name) {
    const std::string label = fmt::format("Max {} ", name);
    for (const auto line : lines(node.once(gather_limits))) {
        if (!line.starts_with(label)) continue;
        const auto columns = words(line.substr(label.size()));
        const auto value = [&](std::size_t column) {
            const auto text = column < columns.size() ? columns[column] : "";
            if (const auto count = text == "unlimited" ? unlimited : to_unsigned(text))
                return *count;
            throw malformed(limits_path, line, "two limits");
        };
        return {value(0), value(1)};
    }
    throw Unreadable{fmt::format("{} has no row for {}", limits_path, name)};
}

const Caller& read_caller(const Node& node) { return node.once(gather_caller); }

std::optional<std::string> find_variable(const Node& node, const std::string& name) {
    if (node.captured()) return std::nullopt;
    const Json value = node.probe(variable_probe, {name}).require(name);
    if (value.is_null()) return std::nullopt;
    return value.text();
}

Strings variable_names(const Node& node, const std::string& glob) {
    if (node.captured()) return {};
    return node.probe(variable_names_probe, {glob}).require("the environment").texts();
}

}  // namespace cluster_check
