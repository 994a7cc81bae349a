#include "hooks/surroundings.h"

#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "sys/command.h"
#include "sys/files.h"
#include "sys/system.h"

namespace cluster_check::hooks {
namespace {

std::string value_of(const char* name) { return name == nullptr ? "" : sys::own_variable(name); }

/// Its environment is its pod's, which is where a container's GPU libraries are named.
bool runs_in_pod(const Consumer& consumer) { return consumer.name == "node-problem-detector"; }

}  // namespace

const Consumer* started_as(std::string_view argv0) {
    if (const Consumer* consumer = find_consumer(base_name(argv0))) return consumer;
    const auto* const started = reinterpret_cast<const char*>(::getauxval(AT_EXECFN));
    std::string path = started == nullptr ? "" : started;
    constexpr int most_links = 40;
    for (int links = 0; links < most_links; ++links) {
        if (const Consumer* consumer = find_consumer(base_name(path))) return consumer;
        std::string target;
        if (sys::read_link(path, target) != 0) break;
        path = target.starts_with('/') ? target : path.substr(0, path.rfind('/') + 1) + target;
    }
    return nullptr;
}

void shed_loader_settings(const Consumer& consumer, const Strings& arguments) {
    if (consumer.role == Role::adviser || runs_in_pod(consumer)) return;
    bool any = false;
    for (const auto& entry : sys::own_environment()) {
        if (!entry.starts_with("LD_") || !contains(entry, "=")) continue;
        any = ::unsetenv(std::string{cut(entry, '=').first}.c_str()) == 0 || any;
    }
    Strings argv{""};
    if (!any || sys::read_link("/proc/self/exe", argv[0]) != 0) return;
    // A copy under a hook's name adds "hook NAME" by itself.
    const bool adds_name = find_consumer(base_name(argv[0])) != nullptr;
    argv.insert(argv.end(), arguments.begin() + (adds_name ? 2 : 0), arguments.end());
    sys::execute(argv);
}

Surroundings leave_surroundings(const Consumer& consumer) {
    Surroundings found{.job = value_of(consumer.job_variable)};
    if (consumer.role == Role::adviser) {
        const std::string task = value_of("SLURM_LOCALID");
        found.later_task = !task.empty() && task != "0";
        found.job_environment = sys::own_environment();
    } else if (consumer.family == "slurm") {
        // slurmd makes the environment of these hooks itself.
        found.node = value_of("SLURMD_NODENAME");
        found.config_file = value_of("SLURM_CONF");
    }
    const char* const pod_mark = "KUBERNETES_SERVICE_HOST";
    const std::string pod = runs_in_pod(consumer) ? value_of(pod_mark) : "";
    ::clearenv();
    ::setenv("PATH", sys::default_path, 1);
    if (!pod.empty()) ::setenv(pod_mark, pod.c_str(), 1);
    if (consumer.role != Role::adviser) std::ignore = ::chdir("/");
    ::umask(022);
    std::signal(SIGCHLD, SIG_DFL);
    std::signal(SIGPIPE, SIG_IGN);  // To die of it would count as a failing prologue.
    return found;
}

}  // namespace cluster_check::hooks
