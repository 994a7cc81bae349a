#include "checks/check.h"
#include "checks/memory/numa.h"
#include "checks/probe_settings.h"
#include "node/machine.h"

namespace cluster_check::memory_size {
namespace {

constexpr Param<Bytes> min_total{"min", "",
                                 "The least MemTotal, which is a little under what is fitted."};
constexpr Param<Bytes> max_total{"max", "", "The most MemTotal."};
constexpr Param<Bytes> min_swap{"min_swap", "", "The least swap space."};
constexpr Param<Bytes> max_swap{"max_swap", "", "The most swap space; 0 forbids any."};
constexpr Param<Bytes> min_both{"min_with_swap", "", "The least memory and swap together."};
constexpr Param<Bytes> max_both{"max_with_swap", "", "The most memory and swap together."};
constexpr Param<Bytes> min_free{"min_free", "", "The least memory available to a new job."};
constexpr Param<Bytes> min_free_swap{"min_free_swap", "", "The least free swap space."};
constexpr Param<Bytes> min_free_both{"min_free_with_swap", "", "The least of those two together."};
constexpr Param<Percent> max_imbalance{
    "max_imbalance", "5%",
    "How much less a NUMA node may have than its siblings. More warns, or fails if this is given."};
constexpr ParamInfo params[] = {min_total, max_total, min_swap,      max_swap,      min_both,
                                max_both,  min_free,  min_free_swap, min_free_both, max_imbalance};

constexpr Code too_little{"too-little", "less memory or swap than expected"};
constexpr Code too_much{"too-much", "more memory or swap than expected"};
constexpr Code little_free{"little-free", "little memory is free"};
constexpr Code imbalance{"numa-imbalance", "a NUMA node has less memory than its siblings"};
constexpr Code codes[] = {too_little, too_much, little_free, imbalance};

constexpr Tolerance tolerances[] = {{"total_kib", Compare::capacity, 0.01},
                                    {"swap_kib", Compare::majority, 0.05}};

/// The kernel and the firmware take up to this from one NUMA node. A DIMM is bigger.
constexpr std::uint64_t reserved_on_one_node = 3 * GiB;

constexpr const char* list_dimms = "sudo dmidecode --type 17 | grep -E '^\\s(Size|Locator):'";
constexpr const char* list_big_processes = "ps -eo rss,user,pid,comm --sort=-rss | head";

std::uint64_t total(const Node& node) {
    if (!node.captured() || exists(node, "/proc/meminfo")) return read_meminfo(node, "MemTotal");
    std::uint64_t sum = 0;
    for (const auto number : find_numbered(node, numa_folder, "node")) {
        sum = capped_sum(sum, read_numa_memory(node, number).bytes);
    }
    if (sum == 0) throw Skip{"/proc/meminfo is not in this tree"};
    return sum;
}

std::uint64_t available(const Node& node) {
    if (const auto bytes = find_meminfo(node, "MemAvailable")) return *bytes;
    return capped_sum(read_meminfo(node, "MemFree"),
                      capped_sum(read_meminfo(node, "Buffers"), read_meminfo(node, "Cached")));
}

std::uint64_t swap(const Node& node) { return read_meminfo(node, "SwapTotal"); }
std::uint64_t free_swap(const Node& node) { return read_meminfo(node, "SwapFree"); }
std::uint64_t both(const Node& node) { return capped_sum(total(node), swap(node)); }
std::uint64_t free_both(const Node& node) { return capped_sum(available(node), free_swap(node)); }

/// A size that the config can bound.
struct Amount {
    const char* subject;
    std::uint64_t (*read)(const Node&);
    const Param<Bytes>* least;
    const Param<Bytes>* most;  ///< Free amounts have none.
    const char* cure;
    const char* command;
};

constexpr const char* check_dimms =
    "Compare the DIMMs with a good node's, and read the BMC's event log.";
constexpr const char* find_user =
    "See what holds the memory: a job's processes, or its files in /dev/shm.";
constexpr Amount amounts[] = {
    {"memory", total, &min_total, &max_total, check_dimms, list_dimms},
    {"swap", swap, &min_swap, &max_swap, "Compare the swap in use with /etc/fstab.",
     "swapon --show"},
    {"memory and swap", both, &min_both, &max_both, "See which of the two differs.", "free -h"},
    {"free memory", available, &min_free, nullptr, find_user, list_big_processes},
    {"free swap", free_swap, &min_free_swap, nullptr, find_user, list_big_processes},
    {"free memory and swap", free_both, &min_free_both, nullptr, find_user, list_big_processes},
};

void judge_bound(const Context& context, const Amount& amount, const Param<Bytes>* param,
                 Verdict& verdict) {
    if (param == nullptr || !context.settings.given(*param)) return;
    const std::uint64_t bytes = amount.read(context.node);
    const std::uint64_t bound = context.settings[*param];
    const bool lower = param == amount.least;
    if (lower ? bytes >= bound : bytes <= bound) return;
    const bool look_equal = format_bytes(bytes) == format_bytes(bound);
    const auto spell = [&](std::uint64_t size) {
        return look_equal ? fmt::format("{} KiB", size / KiB) : format_bytes(size);
    };
    verdict.fail({
        .code = amount.most == nullptr ? little_free : (lower ? too_little : too_much),
        .subject = amount.subject,
        .observed = spell(bytes),
        .expected = fmt::format("at {} {}{}", lower ? "least" : "most", spell(bound),
                                context.settings.cite(*param)),
        .source = "/proc/meminfo",
        .remedies = {Who::admin, amount.cure, amount.command},
    });
}

void judge_free(const Context& context, std::uint64_t size, Verdict& verdict) {
    const std::uint64_t bytes = available(context.node);
    verdict.metric("available_kib", bytes / KiB);
    if (const auto swap_bytes = find_meminfo(context.node, "SwapTotal")) {
        verdict.fact("swap_kib", *swap_bytes / KiB);
    }
    const std::uint64_t least = std::min(size / 50, GiB);
    if (bytes >= least || context.settings.given(min_free)) return;
    verdict.warn({
        .code = little_free,
        .subject = "free memory",
        .observed = fmt::format("{} of {} available", format_bytes(bytes), format_bytes(size)),
        .expected = "at least " + format_bytes(least),
        .source = "/proc/meminfo",
        .remedies = {Who::admin, find_user, list_big_processes},
    });
}

/// Returns whether there are siblings, and all are alike.
bool judge_balance(const Context& context, Verdict& verdict) {
    const auto numbers = find_numbered(context.node, numa_folder, "node");
    if (numbers.size() < 2) return false;
    std::vector<NumaMemory> siblings;
    for (const auto number : numbers) {
        verdict.about(fmt::format("node{}", number), [&] {
            NumaMemory memory = read_numa_memory(context.node, number);
            if (memory.has_cpus) siblings.push_back(std::move(memory));
        });
    }
    if (siblings.size() < 2) return false;

    std::vector<std::uint64_t> sizes;
    for (const NumaMemory& memory : siblings) sizes.push_back(memory.bytes);
    std::sort(sizes.begin(), sizes.end());
    const std::uint64_t usual = sizes[sizes.size() / 2];
    const auto share = static_cast<double>(usual) * context.settings[max_imbalance];
    const auto least =
        left_of(usual, std::max(static_cast<std::uint64_t>(share), reserved_on_one_node));
    if (sizes.front() >= least) return true;

    const bool binding = context.settings.given(max_imbalance);
    if (!binding && is_guest(context.node)) {
        verdict.note("the hypervisor has given the NUMA nodes unequal memory");
        return false;
    }
    for (const NumaMemory& memory : siblings) {
        if (memory.bytes >= least) continue;
        verdict.report(
            binding ? Status::fail : Status::warn,
            {
                .code = imbalance,
                .subject = memory.name,
                .observed = format_bytes(memory.bytes),
                .expected = fmt::format("about {}, like its siblings{}", format_bytes(usual),
                                        context.settings.cite(max_imbalance)),
                .source = fmt::format("{}/{}/meminfo", numa_folder, memory.name),
                .remedies = {Who::admin, check_dimms, list_dimms},
            });
    }
    return false;
}

void run(const Context& context, Verdict& verdict) {
    const std::uint64_t size = total(context.node);
    verdict.fact("total_kib", size / KiB);
    verdict.summary(format_bytes(size));
    judge_balance(context, verdict);
    for (const Amount& amount : amounts) {
        judge_bound(context, amount, amount.least, verdict);
        judge_bound(context, amount, amount.most, verdict);
    }
    verdict.about("free memory", [&] { judge_free(context, size, verdict); });
}

void validate(const Settings& settings) {
    // No node is that small, so "min = 256" would pass whatever it had lost.
    for (const auto& text : written(settings, min_total)) {
        const auto least = to_unsigned(text);
        if (!least || least == 0 || least >= MiB) continue;
        throw BadInput{fmt::format("min is {} bytes; give a unit, such as \"250GiB\"", *least)};
    }
    for (const Amount& amount : amounts) {
        const auto most = amount.most == nullptr ? std::nullopt : settings.find(*amount.most);
        if (most && settings.find(*amount.least) > most) {
            throw BadInput{fmt::format("{} is above {}", amount.least->name, amount.most->name)};
        }
    }
}

std::vector<Pin> baseline(const Context& context) {
    // Another kernel keeps a little more or less for itself. One DIMM of 48 is still 2%.
    const std::uint64_t size = total(context.node);
    const std::uint64_t least = left_of(size, std::max(size / 64, std::min(size / 8, 256 * MiB)));
    Json parameters = Json::object({{"min", fmt::format("{}MiB", least / MiB)}});
    Result trial;
    Verdict verdict{trial};
    if (judge_balance({context.check, context.node, {}, context.job}, verdict)) {
        parameters.set(max_imbalance.name, max_imbalance.fallback);
    }
    return {{fmt::format("{} now; less a margin that is smaller than a DIMM.", format_bytes(size)),
             parameters}};
}

constexpr Manual manual{
    .symptoms = R"(
A job that fits on every other node is killed for lack of memory, the scheduler refuses the node
for low memory, or the ranks on one socket are slower than the rest.)",
    .cause = R"(
The firmware has disabled a DIMM that failed its test at boot, and the node came up without a word.
Or an earlier job left processes, or files in /dev/shm, that still hold memory.)",
    .reads = R"(
/proc/meminfo, and the meminfo of each NUMA node. Free memory is MemAvailable, or on old kernels
MemFree, Buffers and Cached. A bound that is given and not met fails.

With no config, a lost DIMM shows as a NUMA node that has 5% and 3 GiB less than the median of the
nodes with CPUs. That warns, except in a virtual machine. So does free memory under both 2% and
1 GiB.)",
    .cures = R"(
Find the empty or disabled slot with dmidecode or in the BMC's event log, and reseat or replace its
DIMM. For free memory, end what the last job left behind. If the NUMA nodes are unequal by design,
set max_imbalance to 100%.)",
};

}  // namespace

extern constexpr Check check{
    .id = "memory.size",
    .summary = "All of the memory is there, and enough of it is free",
    .scope = Scope::node,
    .cost = Cost::prolog,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .baseline = baseline,
    .tolerances = tolerances,
};

}  // namespace cluster_check::memory_size
