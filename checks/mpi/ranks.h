// Starting real ranks of the node's own MPI, for the active checks. rank.h is the other side.
#pragma once

#include "checks/check.h"
#include "checks/mpi/family.h"

namespace cluster_check::mpi {

inline constexpr Param<Text> library_param{
    "library", "", "The MPI library for the ranks to load, instead of the one that is found."};

/// What to start.
struct Launch {
    std::uint64_t ranks = 2;
    Strings task;         ///< A task of rank.cpp, and its arguments.
    Strings environment;  ///< NAME=VALUE, over the job's own.
    bool spread = false;  ///< Over the job's host file, if it has one.
    std::optional<Duration> timeout;
    /// One rank on each of the job's nodes. `ranks` is then only for a launcher of no known family.
    bool one_per_node = false;
};

/// What came of it.
struct Launched {
    std::string command;   ///< The launcher and its options, for a user to paste.
    std::string trouble;   ///< Why it did not end well, after the launcher's name; or empty.
    bool refused = false;  ///< It ended badly by itself, rather than hanging or not starting.
    Duration took{};
    /// Each rank's line, in the order of ranks. Its times count from the launcher's start.
    std::vector<Json> ranks;

    /// The line of the first that calls itself `rank`, or null.
    [[nodiscard]] const Json& line_of(std::uint64_t rank) const;
    /// The family and version that the library gave, such as "Open MPI 4.1.4".
    [[nodiscard]] std::string label() const;
    [[nodiscard]] Family family() const;
    /// Throws Unreadable unless it ended well, as one world of `size` ranks.
    void require_world(std::uint64_t size) const;
};

/// The job's launcher, and the library for its ranks.
class Launcher {
public:
    /// Throws Skip if there is no MPI to try, and Unreadable if the job's launcher is missing.
    explicit Launcher(const Context& context);

    [[nodiscard]] Launched run(const Launch& launch) const;

    [[nodiscard]] const Part& program() const { return program_; }
    [[nodiscard]] bool is_srun() const { return base_name(program_.real) == "srun"; }
    /// The number of ranks in `--mpirun`'s words, which `run` replaces with its own.
    [[nodiscard]] std::optional<std::uint64_t> ranks_given() const { return ranks_given_; }
    /// The most ranks that it is fair to start unasked: the CPUs here, unless the job has more.
    [[nodiscard]] std::uint64_t room() const;

private:
    const Context& context_;
    Part program_;
    Strings words_;
    std::optional<std::uint64_t> ranks_given_;
    std::string library_;
};

/// "export A=1 B=2", for a remedy.
std::string export_command(const Strings& assignments);

/// Whether a scheduler has given the caller nodes that a launcher would find by itself.
bool in_batch_job(const Node& node);

inline constexpr std::string_view launch_probe_name = "mpi.ranks";

}  // namespace cluster_check::mpi
