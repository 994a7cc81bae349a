// Recording what a check asks of a node, and answering the same questions later, anywhere.
#pragma once

#include <map>

#include "node/node.h"

namespace cluster_check {

/// A tape is a JSON object. Each key is a question, such as "read /proc/loadavg" or "probe env
/// PATH", and its value lists the answers in the order that they were given.
class RecordingNode : public Node {
public:
    explicit RecordingNode(const Node& real) : real_{real} {}

    [[nodiscard]] Answer read(const std::string& path) const override;
    [[nodiscard]] Listing list(const std::string& path) const override;
    [[nodiscard]] Answer readlink(const std::string& path) const override;
    [[nodiscard]] FileInfo stat(const std::string& path) const override;
    [[nodiscard]] std::vector<Reply> probe_each(const Probe& probe, std::span<const Strings> calls,
                                                std::optional<Duration> timeout) const override;
    [[nodiscard]] bool captured() const override { return real_.captured(); }

    [[nodiscard]] Json tape() const;

private:
    void record(std::string_view verb, std::string_view subject, int error, Json value) const;

    const Node& real_;
    mutable std::map<std::string, Json> answers_;
};

/// Touches nothing. A question that was never recorded throws Unreadable: it is not "absent".
class ReplayNode : public Node {
public:
    /// The first tape that has a question answers it, `own` before the rest. The tapes and their
    /// list must outlive the node.
    ReplayNode(std::span<const Json* const> tapes, bool captured, const Json* own = nullptr);

    [[nodiscard]] Answer read(const std::string& path) const override;
    [[nodiscard]] Listing list(const std::string& path) const override;
    [[nodiscard]] Answer readlink(const std::string& path) const override;
    [[nodiscard]] FileInfo stat(const std::string& path) const override;
    [[nodiscard]] std::vector<Reply> probe_each(const Probe& probe, std::span<const Strings> calls,
                                                std::optional<Duration> timeout) const override;
    [[nodiscard]] bool captured() const override { return captured_; }

private:
    struct Track {
        const Json* answers;
        std::size_t next = 0;
    };

    [[nodiscard]] Reply play(std::string_view verb, std::string_view subject) const;

    void index(const Json& tape) const;

    std::span<const Json* const> tapes_;
    mutable std::size_t indexed_ = 0;  ///< How many of the tapes are in `tracks_`.
    mutable std::map<std::string_view, Track> tracks_;
    bool captured_;
};

}  // namespace cluster_check
