// Which nodes one run of a launcher can reach together, and which it cannot reach at all.
#include <fmt/core.h>

#include <map>

#include "core/escape.h"
#include "fleet/launchers.h"

namespace cluster_check::fleet {
namespace {

/// clush keeps a copy of its stdin for each node.
constexpr std::uint64_t most_clush_memory = GiB;

/// From each name in lower case to the name as it is.
std::unordered_map<std::string, std::string> spellings_of(const Strings& names) {
    std::unordered_map<std::string, std::string> spellings;
    for (const auto& name : names) spellings.emplace(lowercase(name), name);
    return spellings;
}

WavePlan plan_job_wave(const Strings& nodes, const BatchJob& job) {
    const auto spellings = spellings_of(job.nodes);
    WavePlan plan;
    Wave wave{.options = {"--overlap"}};
    for (const auto& node : nodes) {
        if (const auto found = spellings.find(lowercase(node)); found != spellings.end()) {
            wave.nodes.push_back(found->second);
        } else {
            plan.left_out.emplace_back(node, "is not one of this job's nodes");
        }
    }
    if (!wave.nodes.empty()) plan.waves.push_back(std::move(wave));
    return plan;
}

}  // namespace

WavePlan plan_slurm_waves(const Strings& nodes, std::string_view sinfo) {
    std::unordered_map<std::string, std::vector<std::string_view>> rows;
    for (const auto line : lines(sinfo)) {
        auto fields = split(line, '|');
        if (fields.size() < 4) continue;
        fields[3] = line.substr(fields[3].data() - line.data());
        auto& kept = rows[lowercase(fields[0])];
        // A node has a row for each of its partitions. The default one is marked.
        if (kept.empty() || fields[1].ends_with('*')) kept = std::move(fields);
    }
    WavePlan plan;
    // Nodes that run jobs go apart, so that one with no memory left does not hold up the idle ones.
    std::map<std::pair<std::string_view, bool>, Strings> groups;
    for (const auto& node : nodes) {
        const auto row = rows.find(lowercase(node));
        if (row == rows.end()) {
            plan.left_out.emplace_back(node, "Slurm does not know it");
            continue;
        }
        const auto& fields = row->second;
        const auto state = fields[2];
        if (state == "idle" || state == "mixed" || state == "completing" || state == "planned") {
            groups[{cut(fields[1], '*').first, state == "mixed"}].emplace_back(fields[0]);
            continue;
        }
        const std::string why = fields[3] == "none" ? "" : fmt::format(" ({})", fields[3]);
        plan.left_out.emplace_back(
            node, fmt::format("srun cannot reach it while it is {}{}; use --via clush or pdsh",
                              state, shortened(why, 200)));
    }
    for (auto& [key, names] : groups) {
        plan.waves.push_back({std::move(names), {fmt::format("--partition={}", key.first)}});
    }
    return plan;
}

WavePlan plan_waves(const Launcher& launcher, const Strings& nodes,
                    const std::optional<BatchJob>& job, std::uint64_t input_bytes,
                    sys::Deadline deadline) {
    WavePlan plan;
    if (launcher.via == Via::srun) {
        if (job && job->slurm) return plan_job_wave(nodes, *job);
        const sys::Finished run =
            sys::run_command({{"sinfo", "--noheader", "--Node", sinfo_format}}, deadline);
        if (run.succeeded()) return plan_slurm_waves(nodes, run.out);
        // Without sinfo, srun may still do, and will say why not.
    }
    const std::size_t most = launcher.via == Via::clush && input_bytes > 0
                                 ? std::max<std::size_t>(most_clush_memory / input_bytes, 64)
                                 : nodes.size();
    for (const auto& node : nodes) {
        if (plan.waves.empty() || plan.waves.back().nodes.size() == most) plan.waves.emplace_back();
        plan.waves.back().nodes.push_back(node);
    }
    return plan;
}

}  // namespace cluster_check::fleet
