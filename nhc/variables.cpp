#include "nhc/variables.h"

#include <fmt/core.h>

#include <algorithm>

namespace cluster_check::nhc {
namespace {

bool steers_nhc(std::string_view name) {
    return name.starts_with("NHC_") ||
           is_one_of(name,
                     "DEBUG VERBOSE SILENT TS TIMEOUT LOGFILE MARK_OFFLINE DETACHED_MODE HOSTNAME "
                     "DETACHED_MODE_FAIL_NODATA IGNORE_EMPTY_NOTE MAX_SYS_UID DF_FLAGS DFI_FLAGS");
}

}  // namespace

void Variables::assign(std::string_view name, const Mask& mask, std::optional<std::string> raw) {
    if (mask.kind == Mask::Kind::external) raw.reset();
    history_[std::string{name}].push_back({count_++, mask, std::move(raw)});
}

Variables::Effect Variables::record_command(const Strings& command, const Mask& mask, bool simple) {
    const std::string& first = command[0];
    if (is_one_of(first, "source . eval")) {
        assign("*", mask);
        return Effect::also_sets;
    }
    if (first.ends_with("()") || (first == "function" && command.size() > 1)) {
        assign(std::string{leading_name(command[first == "function" ? 1 : 0])} + "()", mask);
        return Effect::also_sets;
    }
    if (const auto flag = std::find(command.begin(), command.end() - 1, "-O");
        first == "check_cmd_output" && flag != command.end() - 1) {
        assign(*(flag + 1), mask);
        return Effect::also_sets;
    }
    const bool declares = is_one_of(first, "export declare typeset readonly");
    const bool obscure = is_one_of(first, "unset let read");
    const auto assigns = [](const std::string& word) { return !assigned_name(word).empty(); };
    if (!declares && !obscure && !std::all_of(command.begin(), command.end(), assigns)) {
        return Effect::none;
    }
    for (const auto& word : std::span{command}.subspan(declares || obscure ? 1 : 0)) {
        const std::string name{leading_name(word)};
        if (name.empty()) continue;
        if (simple && !obscure && word.starts_with(name + "=")) {
            assign(name, mask, word.substr(name.size() + 1));
        } else if (obscure || word != name) {
            assign(name, mask);
        }
        if ((first == "export" || name == "PATH") && !steers_nhc(name)) exported_.insert(name);
    }
    return simple ? Effect::only_sets : Effect::also_sets;
}

Variables::Effect Variables::record(const ShellLine& line, const Mask& mask) {
    Effect effect = Effect::none;
    if (line.unclosed) return effect;
    for (const Strings& command : line.commands) {
        effect = std::max(effect, record_command(command, mask, line.simple));
    }
    return effect;
}

const Variables::Assignment* Variables::latest(const std::string& name, const Hosts& hosts,
                                               std::size_t before) const {
    const auto found = history_.find(name);
    if (found == history_.end()) return nullptr;
    for (auto each = found->second.rbegin(); each != found->second.rend(); ++each) {
        const bool masked = each->mask.kind == Mask::Kind::some;
        budget_ -= static_cast<std::int64_t>(masked ? hosts.effort() : 1);
        if (budget_ < 0) throw NeedsNhc{"its variables take too long to work out"};
        if (each->order >= before) continue;
        if (!masked) return &*each;
        const auto matches = hosts.match(each->mask.hosts);
        if (!matches) throw DependsOnHost{each->mask.hosts};
        if (*matches != each->mask.negated) return &*each;
    }
    return nullptr;
}

std::optional<std::string> Variables::value_before(const std::string& name, const Hosts& hosts,
                                                   std::size_t before, int depth) const {
    const Assignment* const own = latest(name, hosts, before);
    const Assignment* const any = latest("*", hosts, before);
    if ((any != nullptr && (own == nullptr || own->order < any->order)) ||
        (own != nullptr && !own->raw) || depth == 32) {
        throw NeedsNhc{fmt::format("only a shell can tell ${}", name)};
    }
    if (own == nullptr) {
        if (name == "PATH") return "/sbin:/usr/sbin:/bin:/usr/bin";
        if (!name.starts_with("HW_") && !name.starts_with("HOSTNAME")) return std::nullopt;
        throw NeedsNhc{fmt::format("${} differs from node to node", name)};
    }
    std::string value = expand_value(*own->raw, [&](const std::string& other, bool) {
        return value_before(other, hosts, own->order, depth + 1);
    });
    budget_ -= static_cast<std::int64_t>(10 + own->raw->size() + value.size());
    return value;
}

std::optional<std::string> Variables::value(const std::string& name, const Hosts& hosts) const {
    return value_before(name, hosts, count_, 0);
}

}  // namespace cluster_check::nhc
