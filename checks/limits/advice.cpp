#include "checks/limits/advice.h"

namespace cluster_check {
namespace {

std::string in_units(const LimitNames& names, std::uint64_t value) {
    return value == unlimited ? "unlimited" : std::to_string(value / names.unit);
}

}  // namespace

std::string ulimit_command(const LimitNames& names, std::uint64_t value) {
    return fmt::format("ulimit -S{} {}", names.ulimit, in_units(names, value));
}

std::optional<std::uint64_t> ulimit_value(const LimitNames& names, std::string_view command) {
    const std::string start = fmt::format("ulimit -S{} ", names.ulimit);
    if (!command.starts_with(start)) return std::nullopt;
    const auto value = command.substr(start.size());
    const auto count = value == "unlimited" ? unlimited : to_unsigned(value);
    return count ? std::optional{capped_product(*count, names.unit)} : std::nullopt;
}

Remedy raise_limit(const LimitNames& names, Limit limit, std::uint64_t needed,
                   std::uint64_t ample) {
    ample = std::max(ample, needed);
    if (limit.hard >= needed) {
        return {Who::user, "Raise the soft limit in the shell or job script; it needs no root.",
                ulimit_command(names, std::min(ample, limit.hard))};
    }
    return {Who::admin,
            fmt::format("Raise the hard limit. For jobs, set {}={} in the batch daemon's systemd "
                        "unit, which does not read limits.conf, and restart it. For logins:",
                        names.systemd, ample == unlimited ? "infinity" : std::to_string(ample)),
            fmt::format("echo '* - {0} {1}' | sudo tee /etc/security/limits.d/90-{0}.conf",
                        names.pam, in_units(names, ample))};
}

void add_raise_to_hard(Remedies& remedies, const LimitNames& names, Limit limit) {
    if (limit.soft >= limit.hard || remedies.list.front().who == Who::user) return;
    remedies.list.emplace_back(Who::user, "Meanwhile, take all that the hard limit allows.",
                               ulimit_command(names, limit.hard));
}

Json limit_fact(std::uint64_t limit) {
    return limit == unlimited ? Json{"unlimited"} : Json{limit};
}

Remedy lower_stack_limit() {
    return {Who::user,
            "Lower the stack limit. If the main thread needs a deep stack, use 'unlimited' "
            "instead, which gives other threads small ones.",
            "ulimit -Ss 8192"};
}

}  // namespace cluster_check
