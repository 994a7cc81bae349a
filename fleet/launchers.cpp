#include "fleet/launchers.h"

#include <fmt/core.h>

#include "checks/mpi/family.h"
#include "core/escape.h"
#include "core/input.h"
#include "node/commands.h"
#include "node/live.h"
#include "runner/errand.h"
#include "sys/files.h"
#include "sys/system.h"

namespace cluster_check::fleet {
namespace {

void extend(Strings& words, const Strings& more) {
    words.insert(words.end(), more.begin(), more.end());
}

std::int64_t whole_seconds(Duration duration) {
    return std::chrono::ceil<std::chrono::seconds>(duration).count();
}

sys::Command clush_command(const Dispatch& dispatch) {
    sys::Command command{.environment = {"PYTHONUNBUFFERED=1"}};
    command.argv = {"--hostfile=" + dispatch.nodes_path, "--color=never",
                    fmt::format("--connect_timeout={}", whole_seconds(dispatch.node_timeout) + 1),
                    fmt::format("--command_timeout={}", to_seconds(dispatch.node_timeout))};
    if (dispatch.input_path.empty()) command.argv.emplace_back("--nostdin");
    extend(command.argv, {"--", shell_join(dispatch.command)});
    return command;
}

/// Debian's pdsh would use rsh unless it is told otherwise.
std::string pdsh_transport() {
    std::string name = sys::own_variable("PDSH_RCMD_TYPE");
    if (name.empty()) sys::read_file("/etc/pdsh/rcmd_default", name, KiB);
    return trim(name).empty() ? "ssh" : std::string{trim(name)};
}

sys::Command pdsh_command(const Dispatch& dispatch) {
    const std::string transport = pdsh_transport();
    const bool piped = !dispatch.input_path.empty();
    const std::string seconds = std::to_string(whole_seconds(dispatch.node_timeout));
    sys::Command command{{"-b", "-K", "-u", seconds, "-w", "^" + dispatch.nodes_path}};
    extend(command.argv,
           piped ? Strings{"-R", "exec", "--"} : Strings{"-t", seconds, "-R", transport, "--"});
    std::string line;
    for (const char c : shell_join(dispatch.command)) {
        line.append(c == '%' && (piped || transport == "ssh") ? 2 : 1, c);
    }
    if (piped) {
        // pdsh passes on no stdin, and pdcp would have to be installed on the nodes.
        extend(command.argv,
               {"/bin/sh", "-c", R"(exec "$@" <"$0")", dispatch.input_path, transport});
        if (transport == "ssh") {
            extend(command.argv, shell_split(sys::own_variable("PDSH_SSH_ARGS_APPEND")));
            extend(command.argv, {"-a", "-x", "-oBatchMode=yes"});
        }
        command.argv.emplace_back("%h");
    }
    command.argv.push_back(line);
    return command;
}

sys::Command srun_command(const Wave& wave, const Dispatch& dispatch) {
    const std::size_t count = wave.nodes.size();
    // The arbitrary distribution gives rank N to line N of the file.
    sys::Command command{
        {"--job-name=cluster-check", "--nodelist=" + dispatch.nodes_path,
         "--distribution=arbitrary", fmt::format("--ntasks={}", count), "--label",
         "--disable-status", "--kill-on-bad-exit=0", "--no-kill", "--wait=0", "--mpi=none",
         "--chdir=/tmp",
         fmt::format("--immediate={}",
                     std::min<std::int64_t>(whole_seconds(dispatch.node_timeout), 10)),
         dispatch.input_path.empty() ? "--input=none" : "--input=all"}};
    // srun would take these from the job's environment as options of its own.
    command.environment = {"SLURM_NNODES",
                           "SLURM_JOB_NUM_NODES",
                           "SLURM_NTASKS_PER_NODE",
                           "SLURM_NTASKS_PER_GPU",
                           "SLURM_NTASKS_PER_TRES",
                           "SLURM_NTASKS_PER_CORE",
                           "SLURM_NTASKS_PER_SOCKET",
                           "SLURM_CPU_BIND",
                           "SLURM_HOSTFILE",
                           "SLURM_STDOUTMODE",
                           "SLURM_STDERRMODE",
                           "SLURM_UNBUFFEREDIO"};
    extend(command.argv, wave.options);
    extend(command.argv, dispatch.command);
    return command;
}

sys::Command mpirun_command(Via via, const Wave& wave, const Dispatch& dispatch) {
    sys::Command command{{"-n", std::to_string(wave.nodes.size())}};
    if (via == Via::open_mpi) {
        extend(command.argv, {"--hostfile", dispatch.nodes_path, "--map-by", "seq", "--bind-to",
                              "none", "--tag-output", "--allow-run-as-root"});
    } else {
        command.argv.insert(command.argv.begin(),
                            {"-f", dispatch.nodes_path, "-ppn", "1", "-prepend-rank"});
    }
    extend(command.argv, dispatch.command);
    return command;
}

/// Where the shell would find a program; empty if nowhere, or if PATH does not answer.
std::string locate_program(const std::string& name, Duration patience) {
    const Errand look = [&] { return find_program(LiveNode{}, name).value_or(""); };
    const Reply reply = run_errands({&look, 1}, patience).front();
    return reply.error == 0 ? reply.value.text() : "";
}

}  // namespace

Launcher find_launcher(const std::string& name, const Strings& nodes,
                       const std::optional<BatchJob>& job, Duration patience) {
    std::vector<Launcher> known{{Via::clush, "clush"}, {Via::pdsh, "pdsh"}, {Via::srun, "srun"}};
    if (job && job->slurm && plan_waves(known.back(), nodes, job, 0, sys::never).left_out.empty()) {
        std::rotate(known.begin(), known.end() - 1, known.end());
    }
    for (Launcher& launcher : known) {
        if (!name.empty() && name != launcher.path) continue;
        launcher.path = locate_program(launcher.path, patience);
        if (!launcher.path.empty()) return launcher;
    }
    throw BadInput{name.empty()
                       ? "no launcher is on PATH: install ClusterShell, pdsh or Slurm's srun"
                       : fmt::format("--via {0}: there is no {0} on PATH", name)};
}

std::optional<Launcher> find_mpirun(const Job& job, Duration patience) {
    const Errand look = [&] {
        const auto found = mpi::find_launcher(LiveNode{}, job);
        if (!found || found->family == mpi::Family::unknown || found->mpd ||
            contains(base_name(found->path), "_rsh")) {
            return Json{};
        }
        return Json::array({found->path, found->family == mpi::Family::open_mpi});
    };
    const Reply reply = run_errands({&look, 1}, patience).front();
    if (reply.error != 0 || reply.value.is_null()) return std::nullopt;
    const auto& parts = reply.value.items();
    return Launcher{parts[1].flag() ? Via::open_mpi : Via::hydra, parts[0].text()};
}

sys::Command launch_command(const Launcher& launcher, const Wave& wave, const Dispatch& dispatch) {
    sys::Command command = launcher.via == Via::clush  ? clush_command(dispatch)
                           : launcher.via == Via::pdsh ? pdsh_command(dispatch)
                           : launcher.via == Via::srun
                               ? srun_command(wave, dispatch)
                               : mpirun_command(launcher.via, wave, dispatch);
    command.argv.insert(command.argv.begin(), launcher.options.begin(), launcher.options.end());
    command.argv.insert(command.argv.begin(), launcher.path);
    return command;
}

}  // namespace cluster_check::fleet
