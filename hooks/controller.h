// All that the drain policy asks of a scheduler.
#pragma once

#include <memory>
#include <stdexcept>

#include "hooks/reason.h"
#include "sys/deadline.h"

namespace cluster_check::hooks {

/// The scheduler did not answer, refused, or does not know the node.
struct Unreachable : std::runtime_error {
    using runtime_error::runtime_error;
};

struct NodeStanding {
    enum class State {
        in_service,
        drained,      ///< Whose drain it is, the reason says.
        untouchable,  ///< Down, rebooting, or otherwise out of service.
        spoken_for    ///< In service, under someone's reason that a drain would replace.
    };

    std::string node;
    std::string partition;
    State state = State::in_service;
    std::string reason;
    std::string words;  ///< The state as the scheduler spells it.
};

/// Every method throws Unreachable.
class Controller {
public:
    virtual ~Controller() = default;

    /// One row for each node and partition. With `all` false, this node's rows are enough.
    [[nodiscard]] virtual std::vector<NodeStanding> list(bool all) = 0;
    /// `again`: the node is drained already, and only the reason changes.
    virtual void drain(const std::string& reason, bool again) = 0;
    virtual void resume() = 0;
    [[nodiscard]] virtual std::size_t longest_reason() const { return usual_reason_length; }
};

/// How to reach a scheduler.
struct Access {
    std::string node;
    std::string bin_dir;      ///< Empty for the usual places.
    std::string config_file;  ///< The scheduler's own, as its daemon named it; may be empty.
    sys::Deadline deadline;
};

std::unique_ptr<Controller> slurm_controller(Access access);
std::unique_ptr<Controller> pbs_controller(Access access);
std::unique_ptr<Controller> flux_controller(Access access);

/// For a consumer that only asks whether the node is well: it is drained while the file exists.
std::unique_ptr<Controller> file_controller(std::string node, std::string path);

// What the schedulers' commands print.
std::vector<NodeStanding> parse_sinfo(std::string_view text);
std::vector<NodeStanding> parse_pbsnodes(std::string_view text);
std::vector<NodeStanding> parse_flux_status(std::string_view text);

/// Runs one of a scheduler's commands, and returns what it printed. Throws Unreachable.
std::string ask_scheduler(const Access& access, Strings argv, Strings environment = {});

/// The first `count` - 1 fields of a line, and the rest; none if it has too few.
std::vector<std::string_view> bar_fields(std::string_view line, std::size_t count);

}  // namespace cluster_check::hooks
