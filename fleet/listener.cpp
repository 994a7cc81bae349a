#include "fleet/listener.h"

#include "core/escape.h"
#include "core/input.h"
#include "core/nodeset.h"
#include "fleet/frames.h"
#include "fleet/merger.h"

namespace cluster_check::fleet {
namespace {

constexpr std::size_t longest_remark = 300;
constexpr std::size_t most_answers = 4;

/// Of an endless line only the ends matter: its label, and a frame that may be joined to it.
void append_bounded(std::string& line, std::string_view more, std::size_t most) {
    line += more;
    if (line.size() > most) line.erase(2 * KiB, line.size() - 4 * KiB);
}

/// A line counts once it has ended: pdsh prints an unfinished one in pieces that have no label.
template <class Take>
void feed_lines(std::string& pending, std::string_view bytes, const Take& take) {
    for (;;) {
        const auto end = bytes.find('\n');
        append_bounded(pending, bytes.substr(0, end), 4 * MiB);
        if (end == std::string_view::npos) return;
        take(pending);
        pending.clear();
        bytes.remove_prefix(end + 1);
    }
}

/// What follows the first `mark`.
std::optional<std::string_view> text_after(std::string_view text, std::string_view mark) {
    const auto at = text.find(mark);
    if (at == std::string_view::npos) return std::nullopt;
    return text.substr(at + mark.size());
}

Strings names_or_none(std::string_view set) {
    try {
        return NodeSet{set}.names();
    } catch (const BadInput&) {
        return {};
    }
}

struct RankLabel {
    std::size_t start;
    std::size_t end;
    std::uint64_t rank;
};

/// The next of Hydra's "[3] ", or of Open MPI's "[JOB,3]<stdout>:".
std::optional<RankLabel> find_rank_label(Via via, std::string_view line, std::size_t from) {
    for (auto start = line.find('[', from); start != line.npos; start = line.find('[', start + 1)) {
        const auto [inside, after] = cut(line.substr(start + 1, 300), ']');
        const bool fits = via == Via::hydra ? after.starts_with(' ')
                                            : after.starts_with("<std") && after.find(">:") == 7;
        const auto rank = to_unsigned(inside.substr(inside.rfind(',') + 1));
        if (!fits || !rank || contains(inside, "[")) continue;
        const std::size_t end = start + inside.size() + 2 + (via == Via::hydra ? 1 : 9);
        // Open MPI 5 adds a blank.
        const bool blank =
            via == Via::open_mpi && inside.starts_with("prterun") && end < line.size();
        return RankLabel{start, end + (blank && line[end] == ' ' ? 1 : 0), *rank};
    }
    return std::nullopt;
}

}  // namespace

Listener::Listener(Via via, Strings nodes, Take take)
    : via_{via}, nodes_{std::move(nodes)}, take_{std::move(take)}, lanes_(nodes_.size()) {
    for (std::size_t i = 0; i < nodes_.size(); ++i) by_name_.emplace(nodes_[i], i);
}

void Listener::read_out(std::string_view bytes) {
    feed_lines(out_, bytes, [this](std::string_view line) { out_line(line); });
}

void Listener::read_err(std::string_view bytes) {
    feed_lines(err_, bytes, [this](std::string_view line) { err_line(line); });
}

std::optional<std::size_t> Listener::node_named(std::string_view name) const {
    const auto found = by_name_.find(std::string{name});
    return found == by_name_.end() ? std::nullopt : std::optional{found->second};
}

std::optional<Listener::Labelled> Listener::unlabel(std::string_view line) const {
    std::optional<std::size_t> node;
    auto [label, text] = cut(line, ':');
    if (via_ == Via::clush || via_ == Via::pdsh) {
        node = node_named(label);
    } else if (via_ == Via::srun) {
        node = to_unsigned(trim(label));
    } else if (const auto found = find_rank_label(via_, line, 0); found && found->start == 0) {
        node = found->rank;
        text = line.substr(found->end);
    }
    if (!node || *node >= nodes_.size()) return std::nullopt;
    return Labelled{*node, trim(text)};
}

void Listener::out_line(std::string_view line) {
    if (via_ == Via::open_mpi || via_ == Via::hydra) return mpirun_line(line);
    if (const auto labelled = unlabel(line)) node_line(labelled->node, labelled->text, true);
    if (via_ != Via::pdsh) return;
    // pdsh joins a line to what another node left unfinished. A label in mid-line may also be
    // that node's invention, so only the tag can tell whose frame it is.
    const auto at = line.rfind(frame_mark);
    if (at == line.npos || at <= line.find(':') + 2) return;
    const auto text = trim(line.substr(at));
    const auto frame = parse_frame(text);
    const auto owner = frame ? by_tag_.find(std::string{frame->tag}) : by_tag_.end();
    if (owner != by_tag_.end()) take_frame(owner->second, text, false);
}

/// mpirun labels whatever one read gave it, so a line may hold the ends of several.
void Listener::mpirun_line(std::string_view line) {
    for (auto label = find_rank_label(via_, line, 0); label;) {
        const auto next = find_rank_label(via_, line, label->end);
        if (label->rank < nodes_.size()) {
            std::string& held = lanes_[label->rank].cut_line;
            const bool certain = label->start == 0 && held.empty();
            append_bounded(held,
                           line.substr(label->end, next ? next->start - label->end : line.npos),
                           8 * KiB);
            if (!next) node_line(label->rank, trim(std::exchange(held, "")), certain);
        }
        label = next;
    }
}

void Listener::node_line(std::size_t node, std::string_view text, bool certain) {
    Voice& voice = lanes_[node].voice;
    voice.heard = heard_any_ = true;
    if (text.starts_with(frame_mark)) return take_frame(node, text, certain);
    if (text.starts_with(exit_mark)) {
        voice.exit = to_unsigned(text.substr(exit_mark.size()));
    } else if (!text.empty()) {
        voice.last_out = shortened(text, longest_remark);
    }
    review(node);
}

/// `certain` says that the launcher's label surely belongs to the frame.
void Listener::take_frame(std::size_t node, std::string_view text, bool certain) {
    Lane& lane = lanes_[node];
    const auto frame = parse_frame(text);
    lane.voice.begun = lane.voice.begun || !frame || frame->index > 0;
    if (!frame || lane.voice.answers >= most_answers) return;
    if (frame->tag != lane.tag) {
        if (!certain || frame->index > 1 || !by_tag_.emplace(frame->tag, node).second) return;
        by_tag_.erase(lane.tag);
        lane.tag = frame->tag;
        lane.report.clear();
        lane.next = 1;
    }
    if (frame->index == 0) {
        lane.voice.version = shortened(frame->data, 40);
    } else if (frame->count > longest_report / frame_bytes + 1) {
        lane.voice.too_long = true;
    } else if (frame->index == lane.next) {
        lane.report += frame->data;
        if (lane.next++ == frame->count) {
            ++lane.voice.answers;
            take_(nodes_[node], std::exchange(lane.report, {}));
        }
    }
    review(node);
}

void Listener::err_line(std::string_view line) {
    line = trim(line);
    if (via_ == Via::clush && line.starts_with("clush: ") && shell_remark(line.substr(7))) return;
    // What pdsh says may be joined to a node's unfinished line, too.
    if (const auto at = line.rfind("pdsh@"); via_ == Via::pdsh && at != line.npos) {
        if (shell_remark(trim(cut(line.substr(at), ':').second))) line = line.substr(0, at);
    }
    if (via_ == Via::srun && line.starts_with("srun: ") && srun_remark(line.substr(6))) return;
    if (const auto labelled = unlabel(line)) {
        if (labelled->text.empty()) return;
        lanes_[labelled->node].voice.last_err = shortened(labelled->text, longest_remark);
    } else if (line.find_first_not_of("-= ") != line.npos) {
        // The first error is the cause. Warnings and usage come before it, and results after.
        const auto grave = [](std::string_view text) { return contains(lowercase(text), "error"); };
        const std::string remark = shortened(line, longest_remark);
        if (complaint_.empty() || (!grave(complaint_) && grave(remark))) complaint_ = remark;
    }
}

/// "cn[1-3]: command timeout", "cn4: exited with exit code 255", "cn4: ssh exited with ...".
bool Listener::shell_remark(std::string_view text) {
    const auto [set, what] = cut(text, ':');
    bool known = false;
    for (const auto& name : via_ == Via::clush ? names_or_none(set) : Strings{std::string{set}}) {
        const auto node = node_named(name);
        if (!node) continue;
        known = true;
        Voice& voice = lanes_[*node].voice;
        if (const auto status = text_after(what, "exited with exit code ")) {
            voice.lost = to_unsigned(*status);
        } else if (what.ends_with("command timeout")) {
            voice.timed_out = true;
        } else {
            voice.verdict = shortened(trim(what), longest_remark);
        }
        review(*node);
    }
    return known;
}

/// "error: cn[1-2]: tasks 0-1: Killed", "error: Task launch for ... failed on node cn3: CAUSE",
/// "error: Node failure on cn3".
bool Listener::srun_remark(std::string_view text) {
    auto [set, what] = cut(trim(cut(text, ':').second), ':');
    std::string verdict;
    if (const auto node = text_after(set, "failed on node ")) {
        verdict = "srun could not start it:" + std::string{what};
        set = *node;
    } else if (const auto failed = text_after(set, "Node failure on ")) {
        verdict = "Slurm reports a node failure";
        set = *failed;
    } else if (what.starts_with(" task")) {
        verdict = "srun:" + std::string{cut(what, ':').second};
    } else {
        return false;
    }
    for (const auto& name : names_or_none(set)) {
        const auto node = node_named(name);
        if (!node) continue;
        lanes_[*node].voice.verdict = shortened(verdict, longest_remark);
        review(*node);
    }
    return true;
}

void Listener::review(std::size_t node) {
    Lane& lane = lanes_[node];
    if (lane.voice.settled() && !std::exchange(lane.settled, true)) ++settled_;
}

}  // namespace cluster_check::fleet
