#include "preflight/limits.h"

#include <sys/resource.h>

#include "checks/limits/advice.h"

namespace cluster_check {
namespace {

struct Raisable {
    const LimitNames& names;
    decltype(RLIMIT_NOFILE) resource;
    std::string_view what;
};

const Raisable raisable[] = {
    {open_files_limit, RLIMIT_NOFILE, "open files"},
    {processes_limit, RLIMIT_NPROC, "processes"},
    {memlock_limit, RLIMIT_MEMLOCK, "locked memory"},
    {address_space_limit, RLIMIT_AS, "address space"},
    {data_limit, RLIMIT_DATA, "data size"},
};

/// The most that any of the report's remedies sets the limit to.
std::uint64_t most_advised(const Report& report, const LimitNames& names) {
    std::uint64_t most = 0;
    for (const Result& result : report.results) {
        for (const Finding& finding : result.findings) {
            for (const Remedy& remedy : finding.remedies) {
                most = std::max(most, ulimit_value(names, remedy.command).value_or(0));
            }
        }
    }
    return most;
}

}  // namespace

Strings raise_soft_limits(const Report& report) {
    static_assert(RLIM_INFINITY == unlimited);
    Strings raised;
    for (const auto& [names, resource, what] : raisable) {
        rlimit limit{};
        ::getrlimit(resource, &limit);
        const rlimit wanted{std::min<std::uint64_t>(most_advised(report, names), limit.rlim_max),
                            limit.rlim_max};
        if (wanted.rlim_cur <= limit.rlim_cur || ::setrlimit(resource, &wanted) != 0) continue;
        const auto format = names.unit == 1 ? format_count : format_bytes;
        raised.push_back(fmt::format("raised the soft limit on {} from {} to {}", what,
                                     format(limit.rlim_cur), format(wanted.rlim_cur)));
    }
    return raised;
}

}  // namespace cluster_check
