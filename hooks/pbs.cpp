// OpenPBS and PBS Professional, through pbsnodes. The whole complex counts as one partition.
#include "hooks/controller.h"

namespace cluster_check::hooks {
namespace {

class PbsController : public Controller {
public:
    explicit PbsController(Access access) : access_{std::move(access)} {}

    std::vector<NodeStanding> list(bool all) override {
        if (!all) return parse_pbsnodes(ask_scheduler(access_, {"pbsnodes", access_.node}));
        // Every node's attributes would be megabytes. So: a line for each node, and the comments
        // of those that are out.
        std::vector<NodeStanding> rows;
        const std::string out = ask_scheduler(access_, {"pbsnodes", "-l"});
        const std::string summary = ask_scheduler(access_, {"pbsnodes", "-a", "-S", "-L"});
        bool past_heading = false;
        for (const auto line : lines(summary)) {
            if (past_heading && !trim(line).empty()) rows.push_back({std::string{words(line)[0]}});
            past_heading = past_heading || line.starts_with("---");
        }
        for (const auto line : lines(out)) {
            const auto [node, rest] = cut(line, ' ');
            const auto [state, comment] = cut(trim(rest), ' ');
            std::erase_if(rows, [&, name = node](auto& row) { return row.node == name; });
            if (!node.empty()) rows.push_back(standing(node, state, trim(comment)));
        }
        return rows;
    }

    void drain(const std::string& reason, bool) override {
        ask_scheduler(access_, {"pbsnodes", "-o", "-C", reason, access_.node});
    }

    void resume() override { ask_scheduler(access_, {"pbsnodes", "-r", "-C", "", access_.node}); }

    /// pbsnodes cuts a comment there.
    [[nodiscard]] std::size_t longest_reason() const override { return 79; }

    /// A comment outlives the trouble that it was about, so alone it does not make a node
    /// someone's.
    static NodeStanding standing(std::string_view node, std::string_view state,
                                 std::string_view comment) {
        using State = NodeStanding::State;
        const bool out = contains(state, "offline_by_mom") || contains(state, "down") ||
                         contains(state, "maintenance") || contains(state, "provisioning");
        return {std::string{node}, "",
                out                          ? State::untouchable
                : contains(state, "offline") ? State::drained
                                             : State::in_service,
                std::string{comment}, std::string{state}};
    }

private:
    Access access_;
};

}  // namespace

std::vector<NodeStanding> parse_pbsnodes(std::string_view text) {
    std::vector<NodeStanding> rows;
    for (const auto line : lines(text)) {
        if (trim(line).empty()) continue;
        if (line[0] != ' ' && line[0] != '\t') {
            rows.push_back({std::string{trim(line)}});
        } else if (!rows.empty()) {
            const auto [key, value] = cut(line, '=');
            NodeStanding& row = rows.back();
            row = PbsController::standing(row.node, trim(key) == "state" ? trim(value) : row.words,
                                          trim(key) == "comment" ? trim(value) : row.reason);
        }
    }
    return rows;
}

std::unique_ptr<Controller> pbs_controller(Access access) {
    return std::make_unique<PbsController>(std::move(access));
}

}  // namespace cluster_check::hooks
