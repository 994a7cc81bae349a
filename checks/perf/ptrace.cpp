#include "checks/check.h"
#include "checks/perf/tools.h"

namespace cluster_check::perf_ptrace {
namespace {

using namespace perf;

constexpr Code restricted{"restricted", "Yama bars debuggers and MPI's single-copy transfers"};
constexpr Code tracing_barred{"tracing-barred", "Yama bars this profiler from tracing"};
constexpr Code codes[] = {restricted, tracing_barred};

constexpr Tolerance tolerances[] = {{"*.why", Compare::never}};

constexpr const char* scope_path = "/proc/sys/kernel/yama/ptrace_scope";
constexpr std::string_view meanings[] = {
    "any process of the same user",
    "only descendants",
    "only with CAP_SYS_PTRACE",
    "not at all",
};
constexpr std::uint64_t locked = 3;

Remedy open_up(std::uint64_t scope) {
    if (scope == locked) {
        return {Who::admin, "Scope 3 lasts until a reboot. Find what sets it, and set 0 there.",
                "grep -rs ptrace_scope /etc/sysctl.conf /etc/sysctl.d /usr/lib/sysctl.d"};
    }
    return {Who::admin, "Let users trace their own processes.",
            sysctl_command("kernel.yama.ptrace_scope", 0)};
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    const auto scope = find_count(node, scope_path);
    if (!scope && node.captured()) throw Skip{"Yama's scope was not captured"};
    if (scope > locked) throw malformed(scope_path, std::to_string(*scope), "0 to 3");
    if (scope) verdict.fact("ptrace_scope", *scope);
    if (scope.value_or(0) == 0) return verdict.summary("ptrace allowed");

    const std::string observed = fmt::format("ptrace_scope is {}: {}", *scope, meanings[*scope]);
    verdict.summary(fmt::format("ptrace scope {}", *scope));
    const Profiling& profiling = context.job.profiling;
    if (profiling.tool == Profiler::vtune &&
        (*scope == locked || !holds(node, Capability::sys_ptrace))) {
        verdict.fact("tracing.why", observed);
        if (const VtuneMode mode = vtune_mode(profiling); mode != VtuneMode::hardware) {
            return verdict.report(
                mode == VtuneMode::software ? Status::fail : Status::warn,
                {
                    .code = tracing_barred,
                    .observed = observed,
                    .expected = "0, for VTune's user-mode sampling",
                    .source = scope_path,
                    .remedies = {open_up(*scope),
                                 Remedy{Who::user,
                                        "Or sample by hardware events: give hotspots "
                                        "'-knob sampling-mode=hw'."}},
                    .action = Action::none,
                });
        }
    }
    if (*scope == 1) {
        return verdict.note(
            "at ptrace scope 1, debuggers cannot attach to a running process, and "
            "older MPIs lose single-copy transfers");
    }
    verdict.warn({
        .code = restricted,
        .observed = observed,
        .expected = "0, or at most 1",
        .source = scope_path,
        .remedies = {open_up(*scope),
                     Remedy{Who::user, "Until then, have Open MPI 4 and UCX copy twice.",
                            "export OMPI_MCA_btl_vader_single_copy_mechanism=none UCX_TLS=^cma"}},
    });
}

bool wanted(const Job& job) { return job.uses_mpi() || job.profiling.tool == Profiler::vtune; }

constexpr Manual manual{
    .symptoms = R"(
MPI ranks on one node fail with EPERM from process_vm_readv, or large messages are slow. gdb -p and
strace -p say 'Operation not permitted'. VTune says that the scope of ptrace is limited.)",
    .cause = R"(
The Yama security module narrows who may trace a process or read its memory: at scope 1 only its
ancestors and those it names, at 2 only holders of CAP_SYS_PTRACE, at 3 nobody. Ranks are siblings,
and copy large messages straight out of one another. Current MPIs cope with scope 1. perf does not
use ptrace, even to attach.)",
    .reads = R"(
/proc/sys/kernel/yama/ptrace_scope. Without that file there is no Yama, which is fine. Scope 1 is a
note, and 2 or 3 a warning. VTune's user-mode analyses fail at any scope but 0. Nothing here drains
a node.)",
    .cures = R"(
On nodes that run only their users' own jobs:

    sudo sysctl -w kernel.yama.ptrace_scope=0

Scope 3 cannot be lowered without a reboot.)",
};

}  // namespace

extern constexpr Check check{
    .id = "perf.ptrace",
    .summary = "Tools and MPI ranks may look into their user's processes",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = wanted,
    .tolerances = tolerances,
};

}  // namespace cluster_check::perf_ptrace
