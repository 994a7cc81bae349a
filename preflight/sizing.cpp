#include "preflight/sizing.h"

#include <fmt/core.h>

#include <algorithm>

#include "checks/job_variable.h"
#include "checks/mpi/hostfile_format.h"
#include "core/escape.h"
#include "core/input.h"
#include "core/nodeset.h"
#include "node/caller.h"
#include "node/commands.h"
#include "node/machine.h"
#include "preflight/allocation.h"
#include "preflight/objections.h"
#include "preflight/tool.h"

namespace cluster_check {
namespace {

using mpi_hostfile::HostFile;

std::uint64_t share_of(std::uint64_t total, std::uint64_t parts) {
    return (total + parts - 1) / parts;
}

std::string describe(const Profiling& profiling) {
    Strings parts{fmt::format("{}{}{}", name_of(profiling.tool),
                              profiling.analysis.empty() ? "" : " ", profiling.analysis)};
    if (profiling.events > 0) parts.push_back(plural(*profiling.events, "event"));
    if (profiling.per_rank) parts.emplace_back("one for each rank");
    if (profiling.system_wide) parts.emplace_back("system-wide");
    if (profiling.cpus) parts.push_back("on " + plural(*profiling.cpus, "CPU"));
    if (profiling.kernel) parts.emplace_back("kernel mode");
    if (profiling.hardware) parts.emplace_back("hardware counters");
    if (profiling.gpu_counters) parts.emplace_back("GPU counters");
    if (profiling.buffer_bytes)
        parts.push_back("buffers of " + format_bytes(*profiling.buffer_bytes));
    for (const auto pid : profiling.attach)
        parts.push_back(fmt::format("attached to process {}", pid));
    return join(parts, ", ");
}

class Sizer {
public:
    Sizer(const Node& node, const std::string& host, const Strings& command, const Job& given)
        : node_{node},
          host_{host},
          given_{given},
          reading_{read_command_line(command)},
          allocation_{read_allocation(node, host)},
          has_command_{!command.empty()} {}

    PlannedJob plan(const Strings& command, const Strings& invocation) && {
        Strings last = std::exchange(reading_.understood, {});
        take_options();
        size_ranks();
        size_threads();
        place_program();
        if (job().profiled()) reading_.understood.push_back(describe(job().profiling));
        reading_.understood.insert(reading_.understood.end(), last.begin(), last.end());
        Outlook outlook{command, reading_.understood, reading_.assumed, reading_.not_understood};
        locate(outlook, invocation);
        return {job(), outlook, reading_.lost,
                find_objections(
                    node_, reading_, slots_,
                    !allocation_ && job().hostfile.empty() && reading_.launch.hosts.empty())};
    }

private:
    Job& job() { return reading_.job; }

    void take_options() {
        Profiling& profiling = job().profiling;
        if (given_.profiled()) profiling.tool = given_.profiling.tool;
        if (given_.profiling.events) {
            profiling.events = given_.profiling.events;
            profiling.optional_counters = 0;
            std::erase_if(reading_.assumed,
                          [](const std::string& text) { return contains(text, "event"); });
        }
        // With no command to say otherwise, a profiler of an MPI job watches each rank.
        if (given_.profiled() && !has_command_) profiling.per_rank = true;
        if (!given_.launcher.empty()) job().launcher = given_.launcher;
        if (!given_.hostfile.empty()) job().hostfile = given_.hostfile;
    }

    void set_ranks(std::uint64_t ranks, const std::string& why, bool assumed = false) {
        job().ranks = ranks = std::max<std::uint64_t>(ranks, 1);
        if (!job().total_ranks && job().nodes) job().total_ranks = ranks * *job().nodes;
        const std::uint64_t total = job().total_ranks.value_or(ranks);
        const std::string all =
            total <= ranks ? ""
            : job().nodes  ? fmt::format(", of {} on {}", total, plural(*job().nodes, "node"))
                           : fmt::format(", of {}", total);
        (assumed ? reading_.assumed : reading_.understood)
            .push_back(fmt::format("{} on this node{}  ({})", plural(ranks, "rank"), all, why));
    }

    /// The hosts that the launcher will use, if anything lists them. Sets `source` to what does.
    HostFile listed_hosts(std::string& source) {
        const Launch& launch = reading_.launch;
        try {
            if (!launch.hosts.empty() && launch.name != "srun") {
                source = launch.name + "'s hosts";
                std::string text = launch.hosts;
                std::replace(text.begin(), text.end(), ',', '\n');
                return mpi_hostfile::parse_host_file(text, source);
            }
            source = job().hostfile.empty() && allocation_ ? allocation_->hostfile : job().hostfile;
            if (source.empty() || node_.captured()) return {};
            const Answer file = node_.read(source);
            if (file.error != 0)
                throw BadInput{fmt::format("{}: {}", source, error_text(file.error))};
            return mpi_hostfile::parse_host_file(file.text, source);
        } catch (const BadInput& error) {
            reading_.not_understood.emplace_back(error.what());
            return {};
        }
    }

    /// Launchers fill each host's slots in turn, and then go round again.
    void size_by_hosts(const HostFile& file, const std::string& source) {
        const bool counted = std::all_of(file.hosts.begin(), file.hosts.end(),
                                         [](auto& host) { return host.counted; });
        const std::uint64_t slots = std::max<std::uint64_t>(file.slots(), 1);
        const std::uint64_t total = job().total_ranks.value_or(slots);
        std::uint64_t rest = total % slots;
        std::uint64_t most = 0;
        std::uint64_t here = 0;
        job().total_ranks = total;
        job().nodes = 0;
        for (const auto& host : file.hosts) {
            const std::uint64_t extra = std::min(rest, host.slots);
            const std::uint64_t ranks = total / slots * host.slots + extra;
            rest -= extra;
            most = std::max(most, ranks);
            if (ranks > 0) ++*job().nodes;
            if (mpi_hostfile::same_host(host.name, host_) || host.name == "localhost")
                here += ranks;
        }
        if (here == 0) return set_ranks(most, "the most that any node gets by " + source, true);
        set_ranks(here, source, !counted && file.hosts.size() > 1);
    }

    void size_by_allocation(const Allocation& allocation) {
        const Launch& launch = reading_.launch;
        if (!job().nodes) job().nodes = allocation.nodes;
        if (!job().total_ranks && !launch.nodes) job().total_ranks = allocation.total;
        const bool whole = job().total_ranks == allocation.total || !launch.total;
        if (allocation.here && whole) return set_ranks(*allocation.here, allocation.job);
        const std::uint64_t total = job().total_ranks.value_or(job().nodes.value_or(1));
        const std::uint64_t even = share_of(total, job().nodes.value_or(1));
        // srun spreads its ranks; mpirun fills this node first.
        const bool fills = launch.name != "srun" && allocation.here;
        set_ranks(fills ? std::max(even, std::min(total, *allocation.here)) : even, allocation.job,
                  job().nodes > 1);
    }

    void size_ranks() {
        Launch& launch = reading_.launch;
        const bool srun = launch.name == "srun";
        if (srun && !launch.nodes && !launch.hosts.empty()) {
            try {
                launch.nodes = NodeSet{launch.hosts}.names().size();
            } catch (const BadInput& error) {
                reading_.not_understood.push_back(fmt::format("srun's nodes: {}", error.what()));
            }
        }
        const bool launched = !launch.name.empty() || !has_command_;
        job().total_ranks = launch.total;
        job().nodes = launch.nodes;
        std::string source;
        const HostFile listed = launched ? listed_hosts(source) : HostFile{};
        if (!launch.hosts.empty() && !listed.hosts.empty() && !allocation_ &&
            job().hostfile.empty())
            slots_ = listed.slots();

        if (const auto per_node = given_.ranks ? given_.ranks : launch.per_node) {
            if (!job().nodes && launch.total) job().nodes = share_of(*launch.total, *per_node);
            if (!job().nodes && !listed.hosts.empty()) job().nodes = listed.hosts.size();
            if (!job().nodes && launched && allocation_) job().nodes = allocation_->nodes;
            if (given_.ranks) return set_ranks(*per_node, "--ranks");
            return set_ranks(std::min(*per_node, launch.total.value_or(*per_node)), launch.name);
        }
        if (!launched) return set_ranks(1, "there is no launcher");
        if (launch.nodes && (launch.total || !allocation_)) {
            return set_ranks(share_of(launch.total.value_or(*launch.nodes), *launch.nodes),
                             launch.name);
        }
        if (!listed.hosts.empty()) return size_by_hosts(listed, source);
        if (allocation_) return size_by_allocation(*allocation_);
        if (launch.name.empty() || (srun && !launch.total))
            return set_ranks(1, "give --ranks for more", true);
        if (!srun && launch.total)
            return set_ranks(*launch.total, launch.name + ", with no other hosts");

        const std::uint64_t fit =
            std::max<std::uint64_t>(cpus() / launch.cpus_per_rank.value_or(1), 1);
        // The nodes stay unknown, so that no check fails on this guess.
        set_ranks(std::min(fit, launch.total.value_or(fit)),
                  "as many as this node's CPUs hold; give --ranks", true);
    }

    [[nodiscard]] std::uint64_t cpus() const {
        try {
            return usable_cpus(node_).size();
        } catch (const std::runtime_error&) {
            return 1;  // The checks will say what cannot be read.
        }
    }

    void size_threads() {
        const auto set = [&](std::uint64_t threads, std::string_view why, Strings& list) {
            job().threads = threads;
            list.push_back(fmt::format("{} in each rank  ({})", plural(threads, "thread"), why));
        };
        if (given_.threads) return set(*given_.threads, "--threads", reading_.understood);
        const std::string value = job_variable(node_, job(), "OMP_NUM_THREADS").value_or("");
        try {
            std::uint64_t threads = 1;  // "4,2" is four teams of two.
            for (const auto level : split(value, ','))
                threads = capped_product(threads, positive(level));
            return set(std::min<std::uint64_t>(threads, 1'000'000'000), "OMP_NUM_THREADS",
                       reading_.understood);
        } catch (const BadInput& error) {
            if (!value.empty())
                reading_.not_understood.push_back(fmt::format("OMP_NUM_THREADS: {}", error.what()));
        }
        auto per_rank = reading_.launch.cpus_per_rank;
        if (!per_rank && allocation_) per_rank = allocation_->cpus_per_rank;
        if (per_rank) return set(*per_rank, "one for each of its CPUs", reading_.assumed);
        reading_.assumed.emplace_back(
            "1 thread in each rank  (set OMP_NUM_THREADS, or give --threads)");
    }

    /// A launcher looks for the program from the folder that the ranks start in.
    void place_program() {
        const Launch& launch = reading_.launch;
        if (job().program.empty() || job().program[0].starts_with('/')) return;
        std::string& name = job().program[0];
        if (contains(name, "/")) {
            if (!launch.folder.empty()) name = launch.folder + "/" + name;
            return;
        }
        const std::string folders = launch.path + ":" + launch.folder;
        if (folders == ":" || find_program(node_, name)) return;
        for (const auto folder : split(folders, ':')) {
            const std::string path = fmt::format("{}/{}", folder, name);
            if (folder.empty() || !find_program(node_, path)) continue;
            name = path;
            return;
        }
    }

    void locate(Outlook& outlook, Strings invocation) const {
        if (node_.captured()) {
            outlook.machine = host_ + ", as captured";
        } else if (allocation_ && allocation_->inside) {
            outlook.machine = fmt::format("{}, inside {}", host_, allocation_->job);
        } else if (Strings submit = submit_command(node_); !submit.empty()) {
            outlook.machine = host_ + ", outside any job";
            // A compute node's PATH may not lead to us.
            if (const Answer self = node_.readlink("/proc/self/exe"); self.error == 0)
                invocation.at(0) = self.text;
            submit.insert(submit.end(), invocation.begin(), invocation.end());
            outlook.ask_elsewhere = shell_join(submit);
        } else {
            outlook.machine = host_;
        }
    }

    const Node& node_;
    const std::string& host_;
    const Job& given_;
    Reading reading_;
    std::optional<Allocation> allocation_;
    bool has_command_;
    std::optional<std::uint64_t> slots_;  ///< Of the launcher's --host, if nothing else gives any.
};

}  // namespace

PlannedJob plan_job(const Node& node, const std::string& host, const Strings& command,
                    const Job& given, const Strings& invocation) {
    return Sizer{node, host, command, given}.plan(command, invocation);
}

}  // namespace cluster_check
