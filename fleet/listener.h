// Sorts a launcher's output by node and puts the reports together again. Bytes in; no I/O, no
// clock.
#pragma once

#include <functional>
#include <unordered_map>

#include "core/text.h"

namespace cluster_check::fleet {

/// A launcher. Each labels lines in its own way.
enum class Via { clush, pdsh, srun, open_mpi, hydra };

/// What is known of one node, beside its report.
struct Voice {
    bool heard = false;  ///< Something ran there and wrote to stdout.
    std::size_t answers = 0;
    bool begun = false;     ///< A part of a report came.
    bool too_long = false;  ///< It began a report past the limit.
    bool timed_out = false;
    std::string version;                ///< From its greeting.
    std::optional<std::uint64_t> exit;  ///< The program's status.
    std::optional<std::uint64_t> lost;  ///< The status of ssh, or of the shell round the program.
    std::string verdict;                ///< Anything else that the launcher said of it.
    std::string last_out;               ///< Its last line on stdout that is not ours.
    std::string last_err;

    /// Whether there is nothing more to wait for.
    [[nodiscard]] bool settled() const {
        return answers > 0 || too_long || timed_out || exit || lost || !verdict.empty();
    }
};

class Listener {
public:
    using Take = std::function<void(const std::string& node, std::string_view report)>;

    /// For launchers that label by rank, `nodes` are in the order of their ranks.
    Listener(Via via, Strings nodes, Take take);

    /// The next bytes of the launcher's stdout or stderr, cut anywhere.
    void read_out(std::string_view bytes);
    void read_err(std::string_view bytes);

    [[nodiscard]] const Strings& nodes() const { return nodes_; }
    [[nodiscard]] const Voice& voice(std::size_t node) const { return lanes_[node].voice; }
    [[nodiscard]] bool heard_any() const { return heard_any_; }
    [[nodiscard]] std::size_t settled() const { return settled_; }
    /// What the launcher said that is about no one node; may be empty.
    [[nodiscard]] const std::string& complaint() const { return complaint_; }

private:
    struct Lane {
        Voice voice;
        bool settled = false;
        std::string tag;
        std::string report;  ///< So far.
        std::uint64_t next = 1;
        std::string cut_line;  ///< The start of a line that mpirun has cut.
    };
    struct Labelled {
        std::size_t node;
        std::string_view text;
    };

    [[nodiscard]] std::optional<std::size_t> node_named(std::string_view name) const;
    [[nodiscard]] std::optional<Labelled> unlabel(std::string_view line) const;
    void out_line(std::string_view line);
    void mpirun_line(std::string_view line);
    void err_line(std::string_view line);
    void node_line(std::size_t node, std::string_view text, bool certain);
    void take_frame(std::size_t node, std::string_view text, bool certain);
    bool shell_remark(std::string_view text);
    bool srun_remark(std::string_view text);
    void review(std::size_t node);

    Via via_;
    Strings nodes_;
    Take take_;
    std::vector<Lane> lanes_;
    std::unordered_map<std::string, std::size_t> by_name_;
    std::unordered_map<std::string, std::size_t> by_tag_;
    std::string out_;
    std::string err_;
    std::string complaint_;
    std::size_t settled_ = 0;
    bool heard_any_ = false;
};

}  // namespace cluster_check::fleet
