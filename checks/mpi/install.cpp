#include "checks/mpi/library.h"
#include "node/commands.h"

namespace cluster_check::mpi_install {
namespace {

using mpi::Family;
using mpi::LinkedLibrary;
using mpi::Part;

constexpr Code wrapper_differs{"wrapper-mismatch", "launcher and compiler are of different MPIs"};
constexpr Code library_differs{"library-mismatch", "launcher and program are of different MPIs"};
constexpr Code version_differs{"version-mismatch",
                               "launcher and program are of different Open MPI versions"};
constexpr Code library_missing{"library-missing", "the program's MPI library is not found"};
constexpr Code two_libraries{"two-libraries", "the program loads two different MPIs"};
constexpr Code codes[] = {wrapper_differs, library_differs, version_differs, library_missing,
                          two_libraries};

constexpr Tolerance tolerances[] = {{"*", Compare::everywhere}};

std::string described(const Part& part) {
    const std::string target = part.real == part.path ? "" : fmt::format(" ({})", part.real);
    return fmt::format("{} is {}'s{}", part.path, name_of(part.family), target);
}

/// Debian tells its MPIs apart by this ending.
std::string debian_suffix(Family family) {
    return family == Family::open_mpi ? ".openmpi" : ".mpich";
}

/// The compiler wrapper that someone who types this launcher would type.
std::optional<std::string> wrapper_for(const Context& context, const Part& launcher) {
    const std::string typed = context.job.launcher.empty() ? "mpirun" : context.job.launcher[0];
    const auto ending = cut(base_name(typed), '.').second;
    if (!ending.empty() && ending != "openmpi" && ending != "mpich") return std::nullopt;
    const std::string name = ending.empty() ? "mpicc" : fmt::format("mpicc.{}", ending);
    return find_program(context.node, contains(typed, "/")
                                          ? fmt::format("{}/{}", dir_name(launcher.path), name)
                                          : name);
}

Remedies wrapper_remedies(const Node& node, const Part& launcher, const Part& wrapper) {
    const std::string matching = "/usr/bin/mpicc" + debian_suffix(launcher.family);
    if (launcher.prefix() == "/usr" && wrapper.prefix() == "/usr" &&
        node.readlink("/etc/alternatives/mpi").error == 0 && exists(node, matching)) {
        return {Remedy{Who::admin, "Point both alternatives at one MPI; then programs are rebuilt.",
                       "sudo update-alternatives --set mpi " + matching},
                Remedy{Who::user, fmt::format("Until then, build with {}.", matching)}};
    }
    return {Who::user,
            "Keep one MPI on PATH, by loading a single MPI module or environment, and rebuild. "
            "This shows what comes first.",
            "type -a mpirun mpicc"};
}

void judge_wrapper(const Context& context, const Part& launcher, Verdict& verdict) {
    const auto path = wrapper_for(context, launcher);
    if (!path) return;
    const Part wrapper = mpi::identify_program(context.node, *path);
    if (!clash(launcher.family, wrapper.family)) return;
    // A program that was named but links no MPI, such as Python, may owe nothing to the wrapper.
    verdict.report(
        context.job.program.empty() ? Status::fail : Status::warn,
        {
            .code = wrapper_differs,
            .observed = fmt::format("{}, but {}", described(launcher), described(wrapper)),
            .expected = "one MPI; otherwise every process is rank 0 of 1",
            .source = wrapper.path,
            .remedies = wrapper_remedies(context.node, launcher, wrapper),
        });
}

Remedies use_own_launcher(const Context& context, const Part& library) {
    auto own = find_program(context.node, library.prefix() + "/bin/mpiexec");
    if (!own && library.real.starts_with("/usr/lib/")) {
        own = find_program(context.node, "/usr/bin/mpirun" + debian_suffix(library.family));
    }
    const Remedy rebuild{Who::user, "Or rebuild the program with the mpicc of this launcher."};
    if (!own) return {Remedy{Who::user, "Load the MPI that the program was built with."}, rebuild};
    const Job& job = context.job;
    return {Remedy{Who::user, "Start it with the launcher of its own MPI.",
                   fmt::format("{} -n {} {}", shell_quote(*own),
                               job.total_ranks.value_or(job.ranks.value_or(2)),
                               shell_join(job.program))},
            rebuild};
}

std::string prepend_to_library_path(std::string_view folder) {
    return fmt::format("export {0}={1}${{{0}:+:${0}}}", "LD_LIBRARY_PATH", shell_quote(folder));
}

void report_missing(const Context& context, const Part& launcher, const Part& library,
                    Verdict& verdict) {
    const auto beside = mpi::library_beside(context.node, launcher);
    const bool at_hand = beside && base_name(*beside) == library.path;
    // Open MPI's launcher may add its own folder to the ranks' search path.
    const bool hope = at_hand && launcher.family == Family::open_mpi;
    verdict.report(
        hope ? Status::warn : Status::fail,
        {
            .code = library_missing,
            .subject = library.path,
            .observed = fmt::format("{} needs {}, which the loader does not find",
                                    context.job.program[0], library.path),
            .expected = "the library on the search path",
            .source = context.job.program[0],
            .remedies =
                at_hand ? Remedies{Who::user, "Put the launcher's own library on the search path.",
                                   prepend_to_library_path(dir_name(*beside))}
                        : Remedies{Who::user,
                                   "Load the MPI that the program was built with, or "
                                   "rebuild it with this one."},
        });
}

void judge_library(const Context& context, const Part& launcher, const LinkedLibrary& linked,
                   Verdict& verdict) {
    const Part& library = linked.part;
    const std::string& program = context.job.program[0];
    if (!linked.found) return report_missing(context, launcher, library, verdict);
    verdict.note(fmt::format("{} loads {} ({})", program, library.path, linked.via));
    if (clash(launcher.family, library.family)) {
        return verdict.fail({
            .code = library_differs,
            .observed = fmt::format("{}, but {} loads {}'s {}", described(launcher), program,
                                    name_of(library.family), library.path),
            .expected = "one MPI; otherwise every process is rank 0 of 1",
            .source = program,
            .remedies = use_own_launcher(context, library),
        });
    }
    // Open MPI 5 kept the library's name but replaced the runtime.
    const bool both_open = launcher.family == Family::open_mpi && library.family == launcher.family;
    const bool old_launcher = base_name(launcher.real) == "orterun";
    if (both_open && old_launcher != linked.with_orte) {
        verdict.warn({
            .code = version_differs,
            .observed = fmt::format("{} is of Open MPI 5 or later, and {} of an earlier one",
                                    old_launcher ? library.path : launcher.path,
                                    old_launcher ? launcher.path : library.path),
            .expected = "one version; otherwise every process may be rank 0 of 1",
            .source = program,
            .remedies = use_own_launcher(context, library),
        });
    }
}

void run(const Context& context, Verdict& verdict) {
    const Part launcher = mpi::require_launcher(context.node, context.job);
    const bool known = launcher.family != Family::unknown;
    // Intel's version takes milliseconds to find, which a run without a job should not pay.
    const bool cheap = launcher.family != Family::intel || context.job.uses_mpi();
    const std::string version = cheap ? mpi::version_of(context.node, launcher) : "";
    if (known) {
        verdict.fact("family", name_of(launcher.family));
        if (!version.empty()) verdict.fact("version", version);
        verdict.summary(std::string{trim(fmt::format("{} {}", name_of(launcher.family), version))});
    }

    const auto libraries = mpi::linked_libraries(context);
    if (libraries.size() > 1 && clash(libraries[0].part.family, libraries[1].part.family)) {
        return verdict.fail({
            .code = two_libraries,
            .observed = fmt::format("{}, and {}", described(libraries[0].part),
                                    described(libraries[1].part)),
            .expected = "one MPI library in a process",
            .source = context.job.program[0],
            .remedies = {Who::user,
                         "One of its libraries, such as HDF5 or PETSc, was built for the other "
                         "MPI. Find it, and link the matching build.",
                         "ldd " + shell_quote(context.job.program[0])},
        });
    }
    if (libraries.empty()) {
        if (known) judge_wrapper(context, launcher, verdict);
    } else {
        judge_library(context, launcher, libraries[0], verdict);
    }
    if (!known) {
        throw Skip{fmt::format("{} belongs to no MPI that is known; mpi.launch can try it",
                               base_name(launcher.path))};
    }
}

constexpr Manual manual{
    .symptoms = R"(
Every process says that it is rank 0 of 1, so the job does all its work many times over. Or the
program does not start for want of libmpi.so, or crashes in its first MPI call.)",
    .cause = R"(
There are two lines of MPI: Open MPI, and MPICH with its kin MVAPICH and Intel MPI. A launcher of
one line cannot introduce the other's ranks to each other, and each then runs alone, without a word.
They get mixed when Debian's alternatives for mpirun and mpicc point apart, when a conda environment
or a second module puts another mpirun first, or when a program is older than the module in use.)",
    .reads = R"(
Where mpirun (or --mpirun) and mpicc really lead, and the files beside them. Nothing is run. Several
MPIs side by side are fine, as long as these two agree.

Under preflight it judges the library that the program would load instead of mpicc, following the
loader's search. srun and a site's own script can start any MPI, so only mpi.launch can judge them.)",
    .cures = R"(
Start a program with the launcher of the MPI that built it, or rebuild it. Load one MPI module at a
time. On Debian and Ubuntu, set both alternatives to the same MPI:

    sudo update-alternatives --config mpi
    sudo update-alternatives --config mpirun)",
};

}  // namespace

extern constexpr Check check{
    .id = "mpi.install",
    .summary = "Launcher, compiler wrapper and library are of one MPI",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = for_mpi_jobs,
    .tolerances = tolerances,
};

}  // namespace cluster_check::mpi_install
