#include "nhc/output.h"

#include "core/input.h"
#include "nhc/call.h"
#include "nhc/import.h"
#include "runner/config.h"
#include "runner/toml_writer.h"

namespace cluster_check::nhc {
namespace {

/// Room for what `finish` adds.
constexpr std::size_t frame_bytes = 2 * KiB;

/// Slurm kills a health check after 60 s, and the hook may need 20 of them to drain.
constexpr Duration longest_under_slurm = 40s;

std::string hook_table(std::string_view hook, bool observe, Duration longest) {
    const auto seconds = longest / 1s;
    return fmt::format(
        "\n[hook.{}]\nprofile = \"nhc\"\nrepair = true\n{}{}\n", hook,
        seconds > std::int64_t{usual_seconds} ? fmt::format("deadline = \"{}s\"\n", seconds) : "",
        observe ? "mode = \"observe\"  # For MARK_OFFLINE above."
                : "# mode = \"observe\"  # Only log what would be done.");
}

}  // namespace

void Output::keep(const Strings& written) {
    for (const auto& line : written) {
        const auto text = trim(line);
        if (!text.empty()) {
            text_ += (text.starts_with('#') ? "" : "# ") + toml_comment_text(text) + "\n";
        } else if (!text_.empty() && !text_.ends_with("\n\n")) {
            text_ += '\n';
        }
    }
}

void Output::quote(std::size_t number, const Strings& written) {
    for (const auto& line : written)
        text_ += toml_comment(fmt::format("line {}: {}", number++, trim(line)));
}

void Output::remark(std::string_view text) { text_ += toml_comment("  " + std::string{text}); }

void Output::add(const Json& entry, const Strings& hosts) {
    const std::string& id = entry["id"].text();
    ids_.insert(id);
    longest_ = std::max(longest_, parse_duration(entry["timeout"].text_or("0")));
    Json table = Json::object({{"id", id}});
    if (entry["name"].is_text()) {
        std::string name = entry["name"].text();
        std::size_t& count = names_[{id, name}];
        if (++count > 1) {
            const std::string stem = name;
            for (--count; !names_.emplace(std::pair{id, name}, 1).second;)
                name = fmt::format("{} #{}", stem, ++count);
        }
        table.add("name", name);
    }
    if (!hosts.empty()) table.add("hosts", one_or_many(hosts));
    for (const auto& [key, value] : entry.members()) {
        if (table[key].is_null()) table.add(key, value);
    }
    entries_ += "[[check]]\n" + toml_members(table) + "\n";
    check_size();
}

void Output::end_rule() {
    text_ += std::exchange(entries_, {});
    check_size();
}

void Output::check_size() const {
    if (text_.size() + entries_.size() + frame_bytes <= most_bytes) return;
    throw BadInput{"the config would be larger than the limit of 4 MiB"};
}

std::string Output::finish(std::string_view scheduler, bool observe) const {
    std::string config = toml_comment(
        "From an nhc.conf, by cluster-check import-nhc. Each old line stands above what it "
        "became.\n"
        "Try it with: cluster-check --config FILE --profile nhc");
    config += fmt::format("version = {}\n\n{}\n", config_format_version, trim(text_));
    if (ids_.empty()) return config;
    config += "\n# The entries above, and nothing else.\n[profile.nhc]\n";
    config += toml_members(
        Json::object({{"checks", Strings{ids_.begin(), ids_.end()}}, {"configured_only", true}}));
    config += hook_table("slurm-health", observe, std::min(longest_, longest_under_slurm));
    if (longest_ > longest_under_slurm)
        config += "# Slurm kills a health check after 60 s, so slower lines end as errors.\n";
    for (const auto& [name, hook] :
         {std::pair{"pbs", "torque"}, {"sge", "sge-load-sensor"}, {"lsf", "lsf"}}) {
        if (scheduler == name) config += hook_table(hook, observe, longest_);
    }
    return config;
}

}  // namespace cluster_check::nhc
