#include "checks/bench/loads.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "node/caller.h"
#include "node/cgroups.h"
#include "node/files.h"
#include "node/machine.h"

namespace cluster_check::bench {
namespace {

constexpr std::size_t triad_step = 16 * KiB;  ///< Elements.
constexpr double triad_scale = 3;
/// Elements between the arrays, so that equal indexes do not meet in one set of a cache.
constexpr std::size_t triad_gap = 168;

// Whole numbers, so that the results are exact, and large ones, so that they use most bits.
double b_at(std::size_t i) { return static_cast<double>(static_cast<std::int64_t>(i) * 1'000'003); }
double c_at(std::size_t i) {
    return 0x5555'5555'5555 - static_cast<double>(static_cast<std::int64_t>(i));
}

/// What a group's limit leaves, if the files that it has cached but not used lately make way.
std::uint64_t cgroup_room(const Node& node, const std::string& folder) {
    const auto number = [&](const char* file) {
        return peek_count(node, folder + "/memory." + file);
    };
    std::uint64_t limit = unlimited;
    for (const char* file : {"max", "high", "limit_in_bytes"}) {
        limit = std::min(limit, number(file).value_or(unlimited));
    }
    const auto v1_usage = number("usage_in_bytes");
    std::uint64_t used = v1_usage ? *v1_usage : number("current").value_or(0);
    const std::string stat = peek_text(node, folder + "/memory.stat").value_or("");
    for (const auto line : lines(stat)) {
        const auto [name, value] = cut(line, ' ');
        if (name == (v1_usage ? "total_inactive_file" : "inactive_file")) {
            used = left_of(used, to_unsigned(value).value_or(0));
        }
    }
    return left_of(limit, used);
}

}  // namespace

double FlopsLoad::step(double) {
    // New factors each time. They have 16 bits, so that all sums together stay exact.
    constexpr std::size_t steps = 8192;
    random_ = random_ * 1664525 + 1013904223;
    const double x = random_ >> 16 | 1;
    const double y = (random_ & 0xffff) | 1;
    const auto additions = static_cast<double>(kernels_.sums * steps);
    if (kernels_.multiply_add(x, y, steps) != x * y * additions) right_ = false;
    return 2 * additions;
}

TriadLoad::TriadLoad(const Kernels& kernels, std::size_t bytes)
    : kernels_{kernels},
      count_{std::max<std::size_t>(bytes / 3 / sizeof(double) / triad_step, 1) * triad_step} {
    const std::size_t size = 3 * (count_ + triad_gap) * sizeof(double);
    void* const start =
        ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        throw Unreadable{fmt::format("cannot map {}: {}", format_bytes(size), error_text(errno))};
    }
    ::madvise(start, size, MADV_HUGEPAGE);
    memory_ = {static_cast<char*>(start), size};
    a_ = static_cast<double*>(start);
    b_ = a_ + count_ + triad_gap;
    c_ = b_ + count_ + triad_gap;
}

TriadLoad::~TriadLoad() { ::munmap(memory_.data(), memory_.size()); }

void TriadLoad::prepare() {
    for (std::size_t i = 0; i < count_; ++i) {
        a_[i] = -1;
        b_[i] = b_at(i);
        c_[i] = c_at(i);
    }
}

double TriadLoad::step(double progress) {
    // Non-temporal stores win on most processors, but lose on some when few cores work. Each kind
    // gets more than a quarter of the time, so the upper quartile of the rates is the better one's.
    const Triad triad = progress < 0.65 ? kernels_.triad_past_cache : kernels_.triad;
    const std::size_t at = done_ % count_;
    triad(a_ + at, b_ + at, c_ + at, triad_scale, triad_step);
    done_ += triad_step;
    return 3 * sizeof(double) * triad_step;
}

bool TriadLoad::verify() const {
    for (std::size_t i = 0; i < std::min(done_, count_); ++i) {
        if (a_[i] != b_at(i) * triad_scale + c_at(i)) return false;
    }
    return true;
}

std::uint64_t memory_room(const Node& node) {
    const Caller& caller = read_caller(node);
    const auto available = find_meminfo(node, "MemAvailable");
    std::uint64_t room = std::min({
        available ? *available : read_meminfo(node, "MemFree"),
        left_of(read_limit(node, "address space").soft, caller.virtual_bytes),
        left_of(read_limit(node, "data size").soft, caller.data_bytes),
    });
    for (const auto& folder : cgroup_folders(node, "memory")) {
        room = std::min(room, cgroup_room(node, folder));
    }
    return room;
}

}  // namespace cluster_check::bench
