// This machine, or a captured tree of another one's /sys and /proc.
#pragma once

#include "node/node.h"
#include "sys/stuck.h"

namespace cluster_check {

/// In place of ENOENT, for what would be under /sys or /proc if that were mounted.
inline constexpr int unmounted = EUNATCH;

class LiveNode : public Node {
public:
    explicit LiveNode(sys::StateFolder state = {}, std::vector<sys::Stuck> stuck = {})
        : state_{std::move(state)}, stuck_{std::move(stuck)} {}

    [[nodiscard]] Answer read(const std::string& path) const override;
    [[nodiscard]] Listing list(const std::string& path) const override;
    [[nodiscard]] Answer readlink(const std::string& path) const override;
    [[nodiscard]] FileInfo stat(const std::string& path) const override;
    [[nodiscard]] std::vector<Reply> probe_each(const Probe& probe, std::span<const Strings> calls,
                                                std::optional<Duration> timeout) const override;
    [[nodiscard]] bool captured() const override { return false; }

protected:
    std::string root_;

private:
    sys::StateFolder state_;
    std::vector<sys::Stuck> stuck_;
};

/// No link in the tree leads out of it, and no probe that needs more than its files runs.
class SysrootNode : public LiveNode {
public:
    explicit SysrootNode(std::string root) { root_ = std::move(root); }

    [[nodiscard]] Answer read(const std::string& path) const override;
    [[nodiscard]] Listing list(const std::string& path) const override;
    [[nodiscard]] Answer readlink(const std::string& path) const override;
    [[nodiscard]] FileInfo stat(const std::string& path) const override;
    [[nodiscard]] std::vector<Reply> probe_each(const Probe& probe, std::span<const Strings> calls,
                                                std::optional<Duration> timeout) const override;
    [[nodiscard]] bool captured() const override { return true; }

private:
    /// Where `path` is on this machine.
    [[nodiscard]] Answer locate(std::string_view path) const;
};

}  // namespace cluster_check
