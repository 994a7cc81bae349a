// The programs that do the fan-out: which one to use, and its command line.
#pragma once

#include "core/job.h"
#include "fleet/listener.h"
#include "fleet/nodes.h"
#include "sys/command.h"

namespace cluster_check::fleet {

struct Launcher {
    Via via = Via::clush;
    std::string path;
    Strings options;  ///< Of the user's own, to keep.

    [[nodiscard]] std::string name() const { return std::string{base_name(path)}; }
    /// Whether it starts all nodes at once and times none; and one that is down can stop the rest.
    [[nodiscard]] bool lockstep() const { return via != Via::clush && via != Via::pdsh; }
    [[nodiscard]] bool passes_input() const { return via != Via::open_mpi && via != Via::hydra; }
};

/// The one called `name`, or else the first that fits. Throws BadInput if there is none.
Launcher find_launcher(const std::string& name, const Strings& nodes,
                       const std::optional<BatchJob>& job, Duration patience);

/// The job's mpirun or the one on PATH, if it is of a family whose labels we can read.
std::optional<Launcher> find_mpirun(const Job& job, Duration patience);

/// Nodes that one run of the launcher can reach together.
struct Wave {
    Strings nodes;
    Strings options;
};

struct WavePlan {
    std::vector<Wave> waves;
    std::vector<std::pair<std::string, std::string>> left_out;  ///< Each node with its reason.
};

/// For srun outside a job, from `sinfo` in the format below: a wave for each partition.
WavePlan plan_slurm_waves(const Strings& nodes, std::string_view sinfo);
inline constexpr const char* sinfo_format = "--format=%N|%P|%T|%E";

WavePlan plan_waves(const Launcher& launcher, const Strings& nodes,
                    const std::optional<BatchJob>& job, std::uint64_t input_bytes,
                    sys::Deadline deadline);

struct Dispatch {
    Strings command;         ///< For each node.
    std::string nodes_path;  ///< A file with one name on each line.
    std::string input_path;  ///< A file for each node's stdin; may be empty.
    Duration node_timeout{};
};

sys::Command launch_command(const Launcher& launcher, const Wave& wave, const Dispatch& dispatch);

}  // namespace cluster_check::fleet
