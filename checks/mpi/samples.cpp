#include "checks/mpi/samples.h"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "core/pattern.h"
#include "node/files.h"
#include "node/processes.h"
#include "sys/fd.h"
#include "sys/system.h"

namespace cluster_check::mpi {
namespace {

constexpr std::uint64_t samples_wanted = 1000;

Place place_of(std::string_view file) {
    const auto matches = [&](std::string_view globs) {
        const auto all = words(globs);
        return std::any_of(all.begin(), all.end(),
                           [&](auto glob) { return glob_matches(glob, file); });
    };
    if (matches(
            "libmpi* libopen-pal* libopen-rte* libpmi* mca_* libmca_* libevent* libuc[cmpst][._]* "
            "libfabric* lib*-fi.so* libpsm* libibverbs* libmlx[45]* libefa* libcxi* libhcoll*")) {
        return Place::mpi;
    }
    return matches("libc.so* libc-2* libpthread* librt[.-]* ld-* ?vdso?") ? Place::system
                                                                          : Place::program;
}

/// The user-mode instruction pointer of one thread, at even steps of its CPU time.
class Sampler {
public:
    Sampler(pid_t thread, Duration period) {
        perf_event_attr attributes{};
        attributes.size = sizeof attributes;
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_CPU_CLOCK;
        attributes.sample_period = static_cast<std::uint64_t>(period.count()) * 1000;
        attributes.sample_type = PERF_SAMPLE_IP;
        attributes.exclude_kernel = 1;
        attributes.exclude_hv = 1;
        const sys::Fd event{static_cast<int>(
            ::syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC))};
        // The mapping keeps the event alive, so many ranks need no more descriptors than one.
        constexpr int access = PROT_READ | PROT_WRITE;
        if (event) ring_ = ::mmap(nullptr, page_ + bytes_, access, MAP_SHARED, event.get(), 0);
        if (ring_ != MAP_FAILED) return;
        error = errno;
        step = event ? "mmap" : "perf_event_open";
    }
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;
    ~Sampler() {
        if (ring_ != MAP_FAILED) ::munmap(ring_, page_ + bytes_);
    }

    /// All so far. Nothing is ever consumed, so the ring fills up and never wraps.
    [[nodiscard]] std::vector<std::uint64_t> addresses() const {
        std::vector<std::uint64_t> found;
        if (ring_ == MAP_FAILED) return found;
        const auto* const control = static_cast<const perf_event_mmap_page*>(ring_);
        const char* const data = static_cast<const char*>(ring_) + page_;
        const std::uint64_t end = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
        for (std::uint64_t at = 0; at < std::min<std::uint64_t>(end, bytes_);) {
            const auto* const header = reinterpret_cast<const perf_event_header*>(data + at);
            if (header->size == 0) break;
            if (header->type == PERF_RECORD_SAMPLE) {
                found.push_back(*reinterpret_cast<const std::uint64_t*>(header + 1));
            }
            at += header->size;
        }
        return found;
    }

    int error = 0;
    const char* step = "";

private:
    std::size_t page_ = sys::page_size();
    std::size_t bytes_ = std::max<std::size_t>(page_, 16 * KiB);
    void* ring_ = MAP_FAILED;
};

struct Watched {
    pid_t pid;
    std::vector<CodeRange> code;
    Json reply;
    std::unique_ptr<Sampler> sampler;
};

bool is_runnable(pid_t pid) {
    const auto process = sys::process_stat(pid);
    return process && process->state == 'R';
}

std::vector<Watched> find_ranks(const Node& node, std::span<const std::string> named) {
    std::vector<Watched> ranks;
    const auto consider = [&](pid_t pid) {
        const Answer maps = node.read(fmt::format("/proc/{}/maps", pid));
        Watched rank{pid, code_of_rank(maps.text), Json::object({{"pid", pid}})};
        if (rank.code.empty() && (named.empty() || maps.error == 0)) return;
        rank.reply.set("name", peek_text(node, fmt::format("/proc/{}/comm", pid)).value_or(""));
        if (maps.error != 0) {
            rank.reply.set("error", maps.error);
            rank.reply.set("step", "reading its memory map");
        }
        ranks.push_back(std::move(rank));
    };
    for (const auto& pid : named) consider(static_cast<pid_t>(to_unsigned(pid).value_or(0)));
    if (!named.empty()) return ranks;
    for (const sys::ProcessStat& process : read_processes(node)) {
        // Reading the map of a process that is stuck in the kernel can get stuck, too.
        if (process.kernel_thread || process.state == 'D') continue;
        if (real_uid_of(node, process.pid) == ::getuid()) consider(process.pid);
    }
    return ranks;
}

void count_samples(Watched& rank) {
    std::uint64_t counts[3]{};
    for (const std::uint64_t address : rank.sampler->addresses()) {
        const auto range = std::find_if(
            rank.code.begin(), rank.code.end(),
            [&](const CodeRange& each) { return each.start <= address && address < each.end; });
        ++counts[static_cast<int>(range == rank.code.end() ? Place::program : range->place)];
    }
    rank.reply.set("mpi", counts[static_cast<int>(Place::mpi)]);
    rank.reply.set("system", counts[static_cast<int>(Place::system)]);
    rank.reply.set("program", counts[static_cast<int>(Place::program)]);
    rank.reply.set("runnable", is_runnable(rank.pid));
}

Reply sample_ranks(const ProbeCall& call) {
    const Duration time{to_signed(call.args[0]).value_or(0)};
    auto ranks = find_ranks(call.node, std::span{call.args}.subspan(1));
    if (ranks.empty()) return {Json::array()};
    for (Watched& rank : ranks) {
        if (rank.code.empty()) continue;
        rank.sampler = std::make_unique<Sampler>(rank.pid, time / samples_wanted);
        if (rank.sampler->error == 0) continue;
        rank.reply.set("error", rank.sampler->error);
        rank.reply.set("step", rank.sampler->step);
        rank.sampler.reset();
    }
    // On a loaded node a rank gets little CPU time, and so needs longer for enough samples.
    const auto starved = [](const Watched& rank) {
        return rank.sampler && rank.sampler->addresses().size() < samples_wanted / 10 &&
               is_runnable(rank.pid);
    };
    const sys::Deadline last = std::min(sys::now() + time * 10, sys::well_before(call.deadline));
    do {
        sys::wait_for({}, std::min(sys::now() + time, last));
    } while (sys::now() < last && std::any_of(ranks.begin(), ranks.end(), starved));

    Json replies = Json::array();
    for (Watched& rank : ranks) {
        if (rank.sampler) count_samples(rank);
        replies.push(std::move(rank.reply));
    }
    return {replies};
}

}  // namespace

std::vector<CodeRange> code_of_rank(std::string_view maps) {
    std::vector<CodeRange> code;
    if (!contains(maps, "/libmpi")) return code;
    for (const auto line : lines(maps)) {
        auto columns = words(line);
        if (columns.size() < 6 || !contains(columns[1], "x")) continue;
        if (columns.back() == "(deleted)") columns.pop_back();
        const auto [start, end] = cut(columns[0], '-');
        code.push_back({to_unsigned(start, 16).value_or(0), to_unsigned(end, 16).value_or(0),
                        place_of(base_name(columns.back()))});
    }
    return code;
}

constexpr Probe sample_ranks_probe{"mpi.samples", Probe::Runs::isolated, sample_ranks};

}  // namespace cluster_check::mpi
