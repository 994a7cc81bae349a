#include <unistd.h>

#include "checks/amount.h"
#include "checks/check.h"
#include "checks/probe_settings.h"
#include "checks/process/table.h"
#include "checks/user_pattern.h"
#include "node/machine.h"
#include "node/state.h"
#include "node/users.h"
#include "sys/system.h"

namespace cluster_check::process_usage {
namespace {

using namespace process_table;

/// In percent of one CPU, so it may be above 100.
struct CpuShare {
    static constexpr std::string_view name = "percentage";
    static double parse(std::string_view text) {
        text = trim(text);
        const auto number = to_double(trim(text.substr(0, text.size() - 1)));
        if (text.ends_with('%') && number && *number >= 0) return *number;
        throw BadInput{fmt::format("'{}' is not a share of one CPU, such as 400%", text)};
    }
};

constexpr Param<Match> process_name{"process", "", "Only processes of this name.",
                                    ParamInfo::target};
constexpr Param<Match> command{"command", "", "Only those whose command line matches."};
constexpr Param<Match> user{"user", "", "Only those of this user; a leading ! means all others."};
constexpr Param<Flag> system_users{"system_users", "",
                                   "Whether root's and other system accounts' count."};
constexpr Param<CpuShare> max_cpu{"max_cpu", "", "CPU use over its life; 100% is one CPU."};
constexpr Param<BytesOrPercent> max_memory{"max_memory", "", "Resident memory."};
constexpr Param<Bytes> max_virtual{"max_virtual", "", "Virtual memory."};
constexpr Param<Time> max_cpu_time{"max_cpu_time", "", "CPU time in all."};
constexpr Param<Time> max_age{"max_age", "", "Time since it started."};
constexpr ParamInfo params[] = {process_name, command,     user,         system_users, max_cpu,
                                max_memory,   max_virtual, max_cpu_time, max_age};
constexpr ParamInfo limits[] = {max_cpu, max_memory, max_virtual, max_cpu_time, max_age};

constexpr Code too_much_cpu{"cpu", "a process uses too much CPU"};
constexpr Code too_much_memory{"memory", "a process uses too much memory"};
constexpr Code too_long{"time", "a process has run for too long"};
constexpr Code codes[] = {too_much_cpu, too_much_memory, too_long};

constexpr std::size_t most_offenders = 50;

/// Which processes an entry speaks of.
class Selector {
public:
    Selector(const Node& node, const Settings& settings)
        : node_{node},
          name_{settings.find(process_name)},
          command_{settings.find(command)},
          people_{node} {
        const auto picks = [](const auto& pattern) { return pattern && !pattern->negated(); };
        system_ = settings.find(system_users)
                      .value_or(picks(name_) || picks(command_) || picks(settings.find(user)));
        if (settings.given(user)) user_.emplace(node, settings[user]);
    }

    /// Its uid, if it is one of them.
    [[nodiscard]] std::optional<std::uint64_t> select(const Process& process) const {
        if (name_ ? !name_matches(*name_, process) : process.kernel_thread) return std::nullopt;
        const auto uid = real_uid_of(node_, process.pid);
        if (!uid || !(system_ || people_.include(*uid))) return std::nullopt;
        if (user_ && !user_->matches(*uid)) return std::nullopt;
        if (command_ && !command_->matches(join(command_line_of(node_, process.pid), " "))) {
            return std::nullopt;
        }
        return uid;
    }

private:
    const Node& node_;
    std::optional<Pattern> name_;
    std::optional<Pattern> command_;
    std::optional<UserPattern> user_;
    People people_;
    bool system_ = false;
};

/// The limits, parsed once.
struct Limits {
    Limits(const Node& node, const Settings& settings)
        : cpu{settings.find(max_cpu)},
          memory{settings.given(max_memory)
                     ? settings[max_memory].of(read_meminfo(node, "MemTotal"))
                     : unlimited},
          address_space{settings.find(max_virtual).value_or(unlimited)},
          cpu_time{settings.find(max_cpu_time).value_or(Duration::max())},
          age{settings.find(max_age).value_or(Duration::max())} {}

    /// Whether the machine's totals leave room for any process to be above a limit.
    [[nodiscard]] bool can_be_exceeded(const Node& node) const {
        if (address_space != unlimited || std::min(cpu_time, age) != Duration::max()) return true;
        if (cpu) {
            // Not just those online: a process may have used others before they went offline.
            const auto cpus =
                parse_number_list(peek_text(node, "/sys/devices/system/cpu/possible").value_or(""));
            if (!cpus || cpus->empty() || *cpu < 100.0 * static_cast<double>(cpus->size()))
                return true;
        }
        if (memory == unlimited) return false;
        const auto resident = [&](auto kind) {
            return find_meminfo(node, kind).value_or(unlimited);
        };
        return memory < capped_sum(resident("AnonPages"), resident("Mapped"));
    }

    /// For each that is exceeded: the parameter, what was found and the limit.
    [[nodiscard]] Json exceeded_by(const Process& process, Duration lived) const {
        Json list = Json::array();
        const auto add = [&](const ParamInfo& param, const std::string& found,
                             const std::string& limit) {
            list.push(Json::array({param.name, found, limit}));
        };
        const Duration used = sys::ticks_to_time(process.cpu_ticks);
        const auto resident = capped_product(process.resident_pages, sys::page_size());
        // Ticks are too coarse to give a rate for less than a second.
        const double percent = lived < 1s ? 0 : 100 * to_seconds(used) / to_seconds(lived);
        if (cpu && percent > *cpu) {
            add(max_cpu, fmt::format("{:.0f}% CPU", percent), fmt::format("{}%", *cpu));
        }
        if (resident > memory) {
            add(max_memory, format_bytes(resident) + " resident", format_bytes(memory));
        }
        if (process.virtual_bytes > address_space) {
            add(max_virtual, format_bytes(process.virtual_bytes) + " virtual",
                format_bytes(address_space));
        }
        if (used > cpu_time) {
            add(max_cpu_time, format_duration(used) + " of CPU time", format_duration(cpu_time));
        }
        if (lived > age) {
            add(max_age, format_duration(lived) + " since it started", format_duration(age));
        }
        return list;
    }

    std::optional<double> cpu;
    std::uint64_t memory;
    std::uint64_t address_space;
    Duration cpu_time;
    Duration age;
};

Reply find_offenders(const ProbeCall& call) {
    const Settings settings = from_arguments(call.args);
    const Limits bounds{call.node, settings};
    const Selector selector{call.node, settings};
    if (!bounds.can_be_exceeded(call.node)) return {Json::object({{"count", 0}})};
    const Table& table = read_table(call.node);
    const Duration uptime = read_uptime(call.node);
    Json offenders = Json::array();
    std::size_t count = 0;
    for (const Process* process : table.others) {
        const Json exceeded = bounds.exceeded_by(*process, age_of(*process, uptime));
        const auto uid = exceeded.items().empty() ? std::nullopt : selector.select(*process);
        if (!uid || ++count > most_offenders) continue;
        offenders.push(Json::object({{"pid", process->pid},
                                     {"name", process->name},
                                     {"uid", *uid},
                                     {"exceeded", exceeded}}));
    }
    return {Json::object({{"count", count}, {"offenders", offenders}})};
}

constexpr Probe usage_probe{"process.usage", Probe::Runs::here, find_offenders, true};

bool has_limit(const Settings& settings) {
    return std::any_of(std::begin(limits), std::end(limits),
                       [&](const ParamInfo& limit) { return settings.given(limit); });
}

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    if (!has_limit(settings)) throw Skip{"no limit on processes is configured"};
    require_whole_table(context.node, true);
    Probe probe = usage_probe;
    // Reading a command line waits for a lock that a stuck process may hold.
    if (settings.given(command)) probe.runs = Probe::Runs::isolated;
    const Json found =
        context.node.probe(probe, to_arguments(settings, params)).require("the process table");
    const auto count = found["count"].count();
    verdict.metric("offenders", count);
    verdict.summary(count == 0 ? "none above its limits" : fmt::format("{} above a limit", count));
    for (const Json& offender : found["offenders"].items()) {
        const auto pid = offender["pid"].integer();
        const std::string owner = user_label(context.node, offender["uid"].count());
        const Remedy cure = offender["uid"] == 0
                                ? Remedy{Who::admin, "Restart the service that it belongs to.",
                                         fmt::format("systemctl status {}", pid)}
                                : Remedy{Who::admin, "End it if it has run away.",
                                         fmt::format("sudo kill {}", pid)};
        for (const Json& excess : offender["exceeded"].items()) {
            const Strings parts = excess.texts();
            const auto is = [&](const ParamInfo& param) { return param.name == parts.at(0); };
            const ParamInfo& limit = *std::find_if(std::begin(limits), std::end(limits) - 1, is);
            verdict.fail({
                .code = is(max_cpu)                         ? too_much_cpu
                        : is(max_memory) || is(max_virtual) ? too_much_memory
                                                            : too_long,
                .subject = offender["name"].text(),
                .observed = fmt::format("{} (pid {} of {})", parts.at(1), pid, owner),
                .expected = fmt::format("at most {}{}", parts.at(2), settings.cite(limit)),
                .source = fmt::format("/proc/{}/stat", pid),
                .remedies = {Remedy{Who::admin, "See what it is.", fmt::format("ps -F -p {}", pid)},
                             cure},
            });
        }
    }
}

void validate(const Settings& settings) {
    if (settings.empty() || has_limit(settings)) return;
    throw BadInput{"give a limit: max_cpu, max_memory, max_virtual, max_cpu_time or max_age"};
}

constexpr Manual manual{
    .symptoms = R"(
A login node is slow for everybody, or a compute node has less memory free with every week.)",
    .cause = R"(
Somebody computes where they should not, or a daemon leaks or spins.)",
    .reads = R"(
The process table. Each process is judged alone, and fails when it is above a limit. CPU use is the
average over its life, as in ps; a percentage of memory is of MemTotal.

    [[check]]
    id = "process.usage"
    process = "slurmd"
    max_memory = "2GiB"

System accounts count when 'process', 'command' or 'user' picks processes out, and otherwise only
with 'system_users'. Kernel threads count only with 'process'. A pattern for 'user' sees only the
names in /etc/passwd; a plain name is also looked up in the directory. Reports list the first 50
processes, and hold no command lines.)",
    .cures = R"(
End or restart the process. On login nodes, CPUQuota and MemoryMax on systemd's user slices hold
users to their share.)",
};

}  // namespace

extern constexpr Check check{
    .id = "process.usage",
    .summary = "No process is above a CPU, memory or time limit",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
};

}  // namespace cluster_check::process_usage
