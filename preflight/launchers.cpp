// mpirun and mpiexec of Open MPI, MPICH and Intel MPI, whose options hardly clash; and srun.
#include <fmt/core.h>

#include <algorithm>

#include "core/input.h"
#include "preflight/tool.h"

namespace cluster_check {
namespace {

constexpr Syntax mpirun_syntax{
    .style = Syntax::Style::whole_word,
    .flags =
        R"(allow-run-as-root bind-to-core bind-to-none bind-to-socket bycore bynode byslot check_mpi
        continuous d debug debug-daemons debug-devel disable-* display-* do-not-* enable-* envall envnone
        genvall genvnone get-stack-traces l leave-session-attached merge-stderr-to-stdout nolocal
        nooversubscribe noprefix ordered-output oversubscribe pernode preload-binary prepend-rank
        print-all-exitcodes print-rank-map profile q quiet report-bindings report-state-on-timeout rr
        show-progress tag-output timestamp-output trace use-hwthread-cpus v verbose xml)",
    .valued =
        R"(am app bind-to binding bootstrap bootstrap-exec c configfile cpu-list cpu-set cpus-per-proc
        cpus-per-rank default-hostfile demux display envlist errfile-pattern f genvexcl genvlist
        gpus-per-proc grr gtool gwdir H host hostfile hosts iface launch-agent launcher launcher-exec
        localhost machine machinefile map-by membind N n np npernode npersocket outfile-pattern output
        output-filename path perhost ppn prefix preload-files prepend-pattern rank-by rankfile report-pid
        report-uri rf rmk stdin timeout topolib tune usize wd wdir x)",
    .paired = "env genv mca gmca omca prtemca pmixmca",
};

constexpr Syntax srun_syntax{
    .style = Syntax::Style::getopt,
    .flags =
        R"(E H l O Q s u v X Z contiguous disable-status exact hold label multi-prog no-allocate
        overcommit overlap oversubscribe preserve-env pty quiet spread-job test-only unbuffered
        use-min-nodes verbose)",
    .valued =
        R"(A B b C c D d e F G i J L M m N n o p q r S T t W w x accel-bind account begin chdir
        clusters comment constraint cores-per-socket cpu-bind cpu-freq cpu_bind cpus-per-gpu cpus-per-task
        dependency distribution epilog error exclude export gpu-bind gpu-freq gpus gpus-per-* gres
        gres-flags het-group hint input job-name jobid licenses mail-type mail-user mem mem-bind mem-per-*
        mpi network nodefile nodelist nodes ntasks ntasks-per-* open-mode output partition prolog qos
        relative reservation signal slurmd-debug sockets-per-node task-epilog task-prolog tasks-per-node
        threads-per-core time time-min tmp wait)",
    .attached = "I K k bcast compress exclusive immediate kill-on-bad-exit nice no-kill propagate",
};

constexpr auto oversubscribing = "OMPI_MCA_rmaps_base_oversubscribe=1";

void start_launcher(const std::string& word, Reading& reading) {
    if (!reading.launch.name.empty()) {
        reading.not_understood.push_back(
            fmt::format("two launchers; {} is judged, and {} is not", word, reading.launch.name));
    }
    reading.launch = {std::string{base_name(word)}};
    reading.job.launcher = {word};
}

/// "ppr:4:node:pe=2", "socket:PE=4".
void read_mapping(const std::string& value, Reading& reading) {
    Launch& launch = reading.launch;
    const std::string& policy = launch.mapping = lowercase(value);
    const auto parts = split(policy, ':');
    for (const auto part : parts) {
        for (const auto qualifier : split(part, ',')) {
            if (qualifier.starts_with("pe=")) launch.cpus_per_rank = positive(qualifier.substr(3));
            if (qualifier == "oversubscribe") reading.job.environment.emplace_back(oversubscribing);
        }
    }
    if (parts.size() < 3 || parts[0] != "ppr") return;
    if (cut(parts[2], ',').first != "node")
        throw BadInput{"only ppr:N:node is counted; give --ranks"};
    launch.per_node = positive(parts[1]);
}

void take_mpirun_option(std::string_view name, const std::string& value, Reading& reading) {
    Launch& launch = reading.launch;
    if (among("n np c", name)) {
        launch.total = launch.total.value_or(0) + positive(value);
    } else if (among("N npernode ppn perhost grr", name)) {
        launch.per_node = positive(value);
    } else if (name == "pernode") {
        launch.per_node = 1;
    } else if (among("cpus-per-*", name)) {
        launch.cpus_per_rank = positive(value);
    } else if (name == "map-by") {
        read_mapping(value, reading);
    } else if (among("H host hosts", name)) {
        launch.hosts += (launch.hosts.empty() ? "" : ",") + value;
    } else if (among("f hostfile machinefile machine default-hostfile", name)) {
        reading.job.hostfile = value;
    } else if (among("x env genv", name)) {
        // A bare -x NAME passes on what the environment has anyway.
        if (contains(value, "=")) reading.job.environment.push_back(value);
    } else if (among("mca gmca omca", name)) {
        reading.job.environment.push_back("OMPI_MCA_" + value);
    } else if (name == "prtemca") {
        reading.job.environment.push_back("PRTE_MCA_" + value);
    } else if (among("wd wdir gwdir", name)) {
        launch.folder = value;
    } else if (name == "path") {
        launch.path = value;
    } else if (name == "oversubscribe") {
        reading.job.environment.emplace_back(oversubscribing);
    } else if (name == "npersocket") {
        throw BadInput{"ranks per socket are not counted; give --ranks"};
    } else if (among("app configfile gtool rankfile rf", name)) {
        throw BadInput{"what it adds to the job was not read"};
    }
}

void take_srun_option(std::string_view name, const std::string& value, Reading& reading) {
    Launch& launch = reading.launch;
    if (among("n ntasks", name)) {
        launch.total = launch.total.value_or(0) + positive(value);
    } else if (among("N nodes", name)) {
        launch.nodes =
            positive(cut(value, '-').first);  // The fewest, which is the most ranks on each.
    } else if (among("ntasks-per-node tasks-per-node", name)) {
        launch.per_node = positive(value);
    } else if (among("c cpus-per-task", name)) {
        launch.cpus_per_rank = positive(value);
    } else if (among("w nodelist", name)) {
        launch.hosts = value;
    } else if (among("D chdir", name)) {
        launch.folder = value;
    } else if (name == "export") {
        for (const auto item : split(value, ',')) {
            if (is_assignment(item)) reading.job.environment.emplace_back(item);
        }
    } else if (name == "multi-prog") {
        reading.lost = true;
        throw BadInput{"its file of programs was not read"};
    }
}

/// "-n 1 a : -n 4 b" starts several programs. The ranks add up, and the first program is judged.
Words read_launcher(Words words, const Syntax& syntax, Reading& reading,
                    void (*take)(std::string_view, const std::string&, Reading&)) {
    start_launcher(words[0], reading);
    std::optional<Words> first;
    std::string folder;
    for (auto start = words.begin(); start != words.end();) {
        const auto end = std::find(start + 1, words.end(), ":");
        const Words command = read_options(reading.launch.name, {start + 1, end}, syntax, reading,
                                           [&](auto name, auto& value) {
                                               reading.launch.options.emplace_back(name);
                                               take(name, value, reading);
                                           });
        if (!first) {
            first = command;
            folder = reading.launch.folder;
        } else if (!command.empty()) {
            reading.assumed.push_back(
                fmt::format("{}, after the colon, loads, and needs no more than the first program",
                            command[0]));
        }
        start = end;
    }
    reading.launch.folder = folder;
    return reading.lost ? Words{} : *first;
}

}  // namespace

Words read_mpirun(Words words, Reading& reading) {
    return read_launcher(words, mpirun_syntax, reading, take_mpirun_option);
}

Words read_srun(Words words, Reading& reading) {
    return read_launcher(words, srun_syntax, reading, take_srun_option);
}

}  // namespace cluster_check
