// The work that one thread of a speed test does, and the checking of its results.
#pragma once

#include "checks/bench/kernels.h"
#include "node/node.h"

namespace cluster_check::bench {

/// All but the constructor and destructor run on the pinned thread, and allocate nothing. Each has
/// its own cache lines, because threads that write to the same one slow each other.
class alignas(128) Load {
public:
    Load() = default;
    Load(const Load&) = delete;
    Load& operator=(const Load&) = delete;
    virtual ~Load() = default;

    virtual void prepare() {}
    /// Works for some microseconds, and returns the bytes moved or operations done. `progress`
    /// goes from 0 to 1 during the test.
    virtual double step(double progress) = 0;
    /// Whether all results were right.
    [[nodiscard]] virtual bool verify() const = 0;
};

class FlopsLoad final : public Load {
public:
    explicit FlopsLoad(const Kernels& kernels) : kernels_{kernels} {}

    double step(double progress) override;
    [[nodiscard]] bool verify() const override { return right_; }

private:
    Kernels kernels_;
    std::uint32_t random_ = 1;
    bool right_ = true;
};

/// STREAM's triad, round and round three arrays. As in STREAM, an element counts as 24 bytes.
class TriadLoad final : public Load {
public:
    /// Maps about `bytes` in all, but leaves the first touch to `prepare`. Throws Unreadable.
    TriadLoad(const Kernels& kernels, std::size_t bytes);
    ~TriadLoad() override;

    void prepare() override;
    double step(double progress) override;
    [[nodiscard]] bool verify() const override;

    [[nodiscard]] std::span<const char> memory() const { return memory_; }

private:
    Kernels kernels_;
    std::size_t count_;
    std::span<char> memory_;
    double* a_;
    double* b_;
    double* c_;
    std::size_t done_ = 0;
};

/// How many bytes more the caller can take: the least that free memory, its control groups and its
/// resource limits leave.
std::uint64_t memory_room(const Node& node);

}  // namespace cluster_check::bench
