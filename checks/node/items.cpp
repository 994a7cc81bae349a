#include "checks/node/items.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/pattern.h"
#include "node/files.h"

namespace cluster_check {
namespace {

constexpr std::pair<const char*, const char*> plain_items[] = {
    {"kernel", "/proc/sys/kernel/osrelease"},
    {"bios", "/sys/class/dmi/id/bios_version"},
    {"bios_date", "/sys/class/dmi/id/bios_date"},
    {"bios_vendor", "/sys/class/dmi/id/bios_vendor"},
    {"vendor", "/sys/class/dmi/id/sys_vendor"},
    {"product", "/sys/class/dmi/id/product_name"},
    {"board", "/sys/class/dmi/id/board_name"},
    {"microcode", "/sys/devices/system/cpu/cpu0/microcode/version"},
};

/// Drivers that are installed apart from the kernel, and so can differ under the same one.
constexpr const char* inventory_drivers[] = {"nvidia", "amdgpu", "mlx5_core", "mlx4_core",
                                             "hfi1",   "efa",    "lustre"};

/// A MAC address or a UUID: at least five groups of hexadecimal digits in a row.
bool holds_identifier(std::string_view text) {
    int groups = 0;
    std::size_t digits = 0;
    for (const char c : text) {
        if (std::isxdigit(static_cast<unsigned char>(c)) != 0) {
            if (++digits == 2 && ++groups == 5) return true;
        } else {
            if (digits < 2 || (c != ':' && c != '-')) groups = 0;
            digits = 0;
        }
    }
    return false;
}

/// Whether a word of the kernel's command line names this one node, or may hold a secret.
bool is_private_argument(std::string_view word) {
    const std::string text = lowercase(word);
    const std::string_view name = cut(text, '=').first;
    constexpr std::string_view names[] = {"root", "resume", "ip", "boot_image", "initrd", "ds"};
    constexpr std::string_view parts[] = {"pass", "secret", "token",  "key",        "cred",  "auth",
                                          "uuid", "host",   "serial", "machine_id", "iscsi", "nfs"};
    return std::find(std::begin(names), std::end(names), name) != std::end(names) ||
           std::any_of(std::begin(parts), std::end(parts),
                       [&](auto part) { return contains(name, part); }) ||
           contains(text, "://") || holds_identifier(text);
}

Reply reduce_command_line(const ProbeCall& call) {
    const Answer answer = call.node.read("/proc/cmdline");
    if (answer.error != 0) return {.error = answer.error};
    Strings kept;
    bool quoted = false;
    bool hidden = false;
    for (const auto word : words(answer.text)) {
        if (!quoted && word == "--") break;  // The rest is for init.
        if (!quoted) hidden = is_private_argument(word);
        if (!hidden) kept.emplace_back(word);
        if (std::count(word.begin(), word.end(), '"') % 2 != 0) quoted = !quoted;
    }
    return {join(kept, " ")};
}

constexpr Probe command_line_probe{"kernel.cmdline", Probe::Runs::here, reduce_command_line, true};

/// `whole` with only a part of its text, which is absent if it is empty.
Answer part_of(const Answer& whole, std::string_view part) {
    if (whole.error != 0) return {.error = whole.error};
    return {std::string{part}, part.empty() ? ENOENT : 0};
}

Answer read_os_name(const Node& node) {
    const Answer release = node.read("/etc/os-release");
    for (const auto line : lines(release.text)) {
        const auto [key, value] = cut(line, '=');
        if (key != "PRETTY_NAME") continue;
        return part_of(release, value.starts_with('"') ? cut(value.substr(1), '"').first : value);
    }
    return part_of(release, "");
}

}  // namespace

std::vector<InventoryItem> read_inventory(const Node& node, bool thorough) {
    std::vector<InventoryItem> items;
    const auto add = [&](std::string name, const std::string& path) {
        const Answer answer = node.read(path);
        items.push_back({std::move(name), path, part_of(answer, trim(answer.text))});
    };
    for (const auto& [name, path] : plain_items) add(name, path);
    items.push_back({"os", "/etc/os-release", read_os_name(node)});
    const Reply line = node.probe(command_line_probe);
    items.push_back({"cmdline", "/proc/cmdline", {line.value.text_or(""), line.error}});
    for (const char* driver : inventory_drivers) {
        add(fmt::format("driver_{}", driver), fmt::format("/sys/module/{}/version", driver));
    }
    for (const auto& device : node.list("/sys/class/infiniband").names) {
        const std::string folder = "/sys/class/infiniband/" + device;
        add(fmt::format("{}{}", firmware_prefix, device), folder + "/fw_ver");
        add(fmt::format("{}{}", board_prefix, device), folder + "/board_id");
    }
    if (!thorough) return items;

    const Answer cpuinfo = node.read("/proc/cpuinfo");
    const auto from_cpuinfo = [&](const char* name, std::string_view label) -> InventoryItem {
        return {name, "/proc/cpuinfo", part_of(cpuinfo, field(cpuinfo.text, label).value_or(""))};
    };
    items.push_back(from_cpuinfo("cpu_model", "model name"));
    for (InventoryItem& item : items) {
        if (item.name == "microcode" && item.value.error != 0)
            item = from_cpuinfo("microcode", "microcode");
    }
    return items;
}

Strings inventory_names() {
    Strings names{"os", "cmdline", "cpu_model"};
    for (const auto& [name, path] : plain_items) names.emplace_back(name);
    for (const char* driver : inventory_drivers) names.push_back(fmt::format("driver_{}", driver));
    return names;
}

}  // namespace cluster_check
