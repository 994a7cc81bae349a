// Takes what nodes say, one at a time, and gives the fleet's summary.
#pragma once

#include "core/fleet.h"
#include "fleet/ledger.h"

namespace cluster_check::fleet {

/// No report's line may be longer.
inline constexpr std::size_t longest_report = 16 * MiB;

class Merger {
public:
    /// `detailed` is the format's: see Format::detailed.
    explicit Merger(bool detailed = false);

    /// These nodes will be in the result, whether they answer or not.
    void expect(const Strings& nodes);

    /// A line that the launcher says came from `node`, whatever host it names itself. Returns
    /// whether it is a report of this version of the program; if not, that is the node's reason
    /// for not answering, unless a good line follows. Of two good lines, the worse one stands.
    bool answer(const std::string& node, std::string_view line, std::optional<Timing> timing = {});

    /// Ignored if the node has answered or does so later. The first reason stands.
    void no_answer(const std::string& node, std::string reason);

    /// A saved report, of any version. Of two for one host the later stands, or else the worse.
    /// `collected` is the member of that name which `line_to_save` adds.
    void add(const Report& report, const Json& collected = {});
    /// What `silence_to_save` wrote. Beside other saved reports it ranks as an error of its time.
    void add_silence(const Report& report, std::string reason);
    void bad_line(BadLine bad);

    [[nodiscard]] bool has_answered(const std::string& node) const {
        return record_of(node) != nullptr;
    }
    [[nodiscard]] std::size_t asked() const { return entries_.size(); }
    [[nodiscard]] std::size_t answered() const { return answered_; }

    /// `silence` is the reason for nodes that were expected and gave none.
    [[nodiscard]] Fleet finish(std::string_view silence = "no report") &&;

    [[nodiscard]] const Ledger& ledger() const { return ledger_; }
    [[nodiscard]] const std::vector<BadLine>& bad_lines() const { return fleet_.bad_lines; }
    [[nodiscard]] std::uint64_t bad_line_count() const { return fleet_.bad_line_count; }
    /// Null if the node has not answered.
    [[nodiscard]] const Record* record_of(const std::string& node) const;
    /// In natural order.
    [[nodiscard]] std::vector<Answer> answers() const;

private:
    struct Entry {
        std::optional<Record> record;
        std::string reason;
        std::optional<std::string> silent_at;  ///< When a saved file says that it did not answer.
        bool repeated = false;
    };

    void keep(const std::string& node, const Report& report, std::optional<Timing> timing,
              bool later_wins);

    bool detailed_;
    Ledger ledger_;
    std::unordered_map<std::string, Entry> entries_;
    std::size_t answered_ = 0;
    std::string outlook_node_;
    Fleet fleet_;  ///< What needs no merging goes straight here.
};

/// A line that `Merger::answer` took, as it should be saved: under the launcher's name for the
/// node, so that `report` and `diff` call it the same, and with its timing, so that `report` sees
/// the same skew. It has no line end.
std::string line_to_save(const std::string& node, std::string_view line,
                         std::optional<Timing> timing = {});

/// The lines to save for the nodes that did not answer, so that `report` still has every node.
std::string silence_to_save(const Fleet& fleet);

}  // namespace cluster_check::fleet
