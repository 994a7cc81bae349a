// Flux, through flux resource. The whole instance counts as one partition.
#include <map>

#include "core/input.h"
#include "core/nodeset.h"
#include "hooks/controller.h"

namespace cluster_check::hooks {
namespace {

class FluxController : public Controller {
public:
    explicit FluxController(Access access) : access_{std::move(access)} {}

    std::vector<NodeStanding> list(bool) override {
        return parse_flux_status(
            ask_scheduler(access_, {"flux", "resource", "status", "--states=all", "--no-header",
                                    "--format={nodelist}|{state}|{reason}"}));
    }

    void drain(const std::string& reason, bool again) override {
        // Without --force, Flux itself refuses to replace a reason.
        Strings argv{"flux", "resource", "drain", access_.node, reason};
        if (again) argv.insert(argv.begin() + 3, "--force");
        ask_scheduler(access_, argv);
    }

    void resume() override {
        ask_scheduler(access_, {"flux", "resource", "undrain", access_.node});
    }

private:
    Access access_;
};

}  // namespace

std::vector<NodeStanding> parse_flux_status(std::string_view text) {
    using State = NodeStanding::State;
    // A node is listed once for each state that it is in, such as allocated and draining.
    std::map<std::string, NodeStanding> nodes;
    for (const auto line : lines(text)) {
        const auto fields = bar_fields(line, 3);
        if (fields.empty() || fields[0].empty()) continue;
        const State state = fields[1].starts_with("drain")     ? State::drained
                            : fields[1].starts_with("exclude") ? State::untouchable
                                                               : State::in_service;
        try {
            for (const auto& node : NodeSet{fields[0]}.names()) {
                if (state < nodes[node].state) continue;
                nodes[node] = {node, "", state, std::string{fields[2]}, std::string{fields[1]}};
            }
        } catch (const BadInput&) {
            // A further line of somebody's reason.
        }
    }
    std::vector<NodeStanding> rows;
    rows.reserve(nodes.size());
    for (auto& [name, row] : nodes) rows.push_back(std::move(row));
    return rows;
}

std::unique_ptr<Controller> flux_controller(Access access) {
    return std::make_unique<FluxController>(std::move(access));
}

}  // namespace cluster_check::hooks
