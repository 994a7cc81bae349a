// Slurm, through sinfo and scontrol.

#include "core/input.h"
#include "core/lists.h"
#include "core/nodeset.h"
#include "hooks/controller.h"
#include "sys/trust.h"

namespace cluster_check::hooks {
namespace {

/// Slurm keeps adding states and suffixes, and nearly all are kinds of being in service. So the
/// others are listed, and the reason decides the rest.
NodeStanding::State slurm_state(std::string_view printed, std::string_view reason) {
    using State = NodeStanding::State;
    const std::string text = lowercase(printed);
    const std::string word = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
    const auto among = [&](std::initializer_list<std::string_view> names) {
        return is_among(word, names);
    };
    if (among({"drain", "drained", "draining", "drng"})) {
        // Someone is waiting for this drain to end in a reboot or a power-down.
        const bool awaited = text.find_first_of("@^!%~") != std::string::npos;
        return awaited ? State::untouchable : State::drained;
    }
    // This reason is Slurm's own, on a node that is coming back: slurmd runs the health check
    // before it registers, so that a faulty node is drained before it gets a job.
    if (word == "down" && reason == "Not responding") return State::in_service;
    if (among({"down", "fail", "failing", "failg", "inval", "future", "futr"}))
        return State::untouchable;
    // These words hide a drain.
    if (among({"reboot", "boot", "reboot_issued", "reboot_requested"}) && !reason.empty())
        return State::untouchable;
    const bool free = reason.empty() || reason == "reboot requested" || parse_reason(reason);
    return free ? State::in_service : State::spoken_for;
}

/// Slurm adds " : NOTE" to the reason of a node that it loses sight of or reboots.
std::string_view without_slurms_notes(std::string_view reason) {
    constexpr std::string_view notes[] = {"Not responding", "reboot issued", "reboot complete",
                                          "reboot timed out", "ResumeTimeout reached"};
    for (auto at = reason.rfind(" : "); at != std::string_view::npos; at = reason.rfind(" : ")) {
        if (!is_among(reason.substr(at + 3), notes)) break;
        reason = reason.substr(0, at);
    }
    return reason;
}

NodeStanding slurm_standing(std::string_view partition, std::string_view state,
                            std::string_view reason) {
    if (reason == "none") reason = "";
    NodeStanding row{"", std::string{partition}, slurm_state(state, reason), std::string{reason},
                     std::string{state}};
    // Ours lingers on a node in service until its pending reboot, and no command clears it.
    if (parse_reason(reason))
        row.reason =
            row.state == NodeStanding::State::in_service ? "" : without_slurms_notes(reason);
    return row;
}

class SlurmController : public Controller {
public:
    explicit SlurmController(Access access) : access_{std::move(access)} {}

    std::vector<NodeStanding> list(bool all) override {
        // Nodes that are alike share a line, which keeps a large cluster's answer small.
        Strings argv{"sinfo", "--noheader", "--all", "--local", "--format=%N|%R|%T|%E"};
        if (!all) argv.push_back("--nodes=" + access_.node);
        return parse_sinfo(ask(argv));
    }

    void drain(const std::string& reason, bool) override {
        ask({"scontrol", "update", "NodeName=" + access_.node, "State=DRAIN", "Reason=" + reason});
    }

    /// RESUME would also bring back a node that is down, and cancel a reboot.
    void resume() override {
        ask({"scontrol", "update", "NodeName=" + access_.node, "State=UNDRAIN"});
    }

private:
    std::string ask(const Strings& argv) const {
        // That file names the plugins that these commands load.
        const std::string& file = access_.config_file;
        const bool trusted =
            file.starts_with('/') && sys::why_untrusted(file, sys::Owners::system).empty();
        return ask_scheduler(access_, argv, trusted ? Strings{"SLURM_CONF=" + file} : Strings{});
    }

    Access access_;
};

}  // namespace

std::vector<NodeStanding> parse_sinfo(std::string_view text) {
    std::vector<NodeStanding> rows;
    for (const auto line : lines(text)) {
        const auto fields = bar_fields(line, 4);
        if (fields.empty() || fields[0].empty()) continue;
        const NodeStanding alike = slurm_standing(fields[1], fields[2], fields[3]);
        try {
            for (auto& node : NodeSet{fields[0]}.names())
                rows.emplace_back(alike).node = std::move(node);
        } catch (const BadInput&) {
            // A further line of somebody's reason.
        }
    }
    return rows;
}

std::unique_ptr<Controller> slurm_controller(Access access) {
    return std::make_unique<SlurmController>(std::move(access));
}

}  // namespace cluster_check::hooks
