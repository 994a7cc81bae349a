#include "checks/check.h"
#include "checks/toolchain/trial.h"
#include "core/lists.h"
#include "node/commands.h"

namespace cluster_check::toolchain_compile {
namespace {

using toolchain::Language;
using toolchain::Outcome;
using toolchain::Trial;

struct LanguageName {
    static constexpr std::string_view name = "C, C++ or Fortran";
    static const Language* parse(std::string_view text) {
        constexpr std::string_view names[] = {"c", "c++", "fortran"};
        return &toolchain::languages()[choose("language", text, names)];
    }
};

constexpr Param<Commas<LanguageName>> wanted{
    "languages", "", "Those that must work; else all that have a compiler."};
constexpr Param<Flag> with_mpi{"mpi", "",
                               "Whether MPI wrappers must work; else those found are tried."};
constexpr ParamInfo params[] = {wanted, with_mpi};

constexpr Code no_compiler{"no-compiler", "the compiler is not there"};
constexpr Code no_build{"build-failed", "the compiler cannot build a tiny program"};
constexpr Code no_run{"run-failed", "what the compiler builds does not run"};
constexpr Code codes[] = {no_compiler, no_build, no_run};

std::string variable_of(const Trial& trial) {
    return std::string{trial.mpi ? trial.language->mpi_variable : trial.language->variable};
}

std::string label_of(const Trial& trial) {
    return fmt::format("{}{}", trial.language->name, trial.mpi ? " with MPI" : "");
}

/// As a build system would: from the variable, or else by the usual names.
Strings choose_compiler(const Context& context, const Trial& trial) {
    const std::string variable = variable_of(trial);
    Strings argv =
        at_place(variable, [&] { return shell_split(context.variable(variable).value_or("")); });
    if (!argv.empty()) return argv;
    // Debian's mpirun.mpich goes with mpicc.mpich.
    const std::string suffix{trial.mpi && !context.job.launcher.empty()
                                 ? cut(base_name(context.job.launcher[0]), '.').second
                                 : ""};
    for (const auto name :
         words(trial.mpi ? trial.language->wrappers : trial.language->compilers)) {
        const std::string matching = fmt::format("{}.{}", name, suffix);
        if (!suffix.empty() && find_program(context.node, matching)) return {matching};
        if (find_program(context.node, std::string{name})) return {std::string{name}};
    }
    return {};
}

Remedy cure(const Trial& trial, const Outcome& outcome) {
    const std::string said = lowercase(outcome.detail);
    if (outcome.end == Outcome::End::no_compiler) {
        return {Who::user, fmt::format("Load its module, or set {} to it.", variable_of(trial))};
    }
    if (contains(said, "licen"))
        return {Who::user, "Check its licence.", "cluster-check license.servers"};
    if (outcome.end == Outcome::End::no_run) {
        return {Who::user,
                "Load the compiler's own module, so that its run-time libraries are found first."};
    }
    if (trial.mpi) {
        return {Who::user,
                "Load the compiler that this MPI was built with, and have the MPI's development "
                "files installed. This shows what the wrapper calls:",
                shell_join(trial.compiler) + " -show"};
    }
    return {Who::user,
            "Reload its module, or build on a login node: compute nodes often lack headers and the "
            "linker.",
            shell_join(trial.compiler) + " -v"};
}

void report(const Context& context, const Trial& trial, const Outcome& outcome, Verdict& verdict) {
    const std::string command = shell_join(trial.compiler);
    const std::string observed = command.empty() ? outcome.detail : command + ": " + outcome.detail;
    if (outcome.end == Outcome::End::untold) return verdict.unknown(label_of(trial), observed);
    // Packages that only run MPI programs bring wrappers along, without the headers.
    const bool asked =
        !trial.mpi || context.settings.given(with_mpi) || context.variable(variable_of(trial));
    verdict.report(
        asked ? Status::fail : Status::warn,
        {
            .code = outcome.end == Outcome::End::no_compiler ? no_compiler
                    : outcome.end == Outcome::End::no_build  ? no_build
                                                             : no_run,
            .subject = label_of(trial),
            .observed = observed,
            .expected = "a tiny program that builds and runs" + context.settings.cite(wanted),
            .source = command,
            .remedies = cure(trial, outcome),
        });
}

std::vector<Trial> plan_trials(const Context& context, Verdict& verdict) {
    const auto named = context.settings.all(wanted);
    const std::optional<bool> mpi = context.settings.find(with_mpi);
    std::vector<Trial> trials;
    for (const Language& language : toolchain::languages()) {
        if (!named.empty() && !is_among(&language, named)) continue;
        const auto plan = [&](Trial trial, bool needed) {
            trial.compiler = choose_compiler(context, trial);
            if (!trial.compiler.empty()) {
                trials.push_back(trial);
            } else if (needed) {
                const auto names = trial.mpi ? language.wrappers : language.compilers;
                report(context, trial,
                       {Outcome::End::no_compiler, fmt::format("none on PATH of: {}", names)},
                       verdict);
            }
            return !trial.compiler.empty();
        };
        // A wrapper is of no use without a compiler for its language, unless it was asked for.
        const bool found = plan({&language, false}, !named.empty());
        if (mpi.value_or(found)) plan({&language, true}, mpi && (found || !named.empty()));
    }
    return trials;
}

void run(const Context& context, Verdict& verdict) {
    if (context.node.captured()) throw Skip{"needs a live node"};
    const std::vector<Trial> trials = plan_trials(context, verdict);
    if (trials.empty()) throw Skip{"no compiler"};
    const auto outcomes = toolchain::run_trials(context.node, trials);
    Strings working;
    Strings spoken;
    for (std::size_t i = 0; i < trials.size(); ++i) {
        if (outcomes[i].end != Outcome::End::works) {
            report(context, trials[i], outcomes[i], verdict);
            continue;
        }
        const std::string key = lowercase(variable_of(trials[i]));
        verdict.fact(key, outcomes[i].detail);
        verdict.metric(key + "_ms", to_milliseconds(outcomes[i].took));
        working.emplace_back(base_name(trials[i].compiler[0]));
        if (!trials[i].mpi) spoken.emplace_back(trials[i].language->name);
    }
    verdict.fact("languages", spoken);
    if (!working.empty()) verdict.summary("built and ran with " + join(working, ", "));
}

constexpr Manual manual{
    .symptoms = R"(
configure says 'C compiler cannot create executables', mpif90 cannot read mpi.mod, or a program
that has just been built does not start.)",
    .cause = R"(
A compute node lacks the headers or the linker, the loaded MPI was built for another compiler, the
compiler's run-time libraries are not on the path, or it gets no licence.)",
    .reads = R"(
It builds and runs a tiny program in each language, in a temporary folder that it removes: with CC,
CXX and FC or else the first usual compiler on PATH, and with MPICC, MPICXX and MPIFC or else mpicc,
mpicxx and mpifort. The MPI programs link MPI but do not start it; mpi.launch does that. A wrapper
that was merely found on PATH only warns.)",
    .cures = R"(
Load a compiler and an MPI that belong together, starting from 'module purge'. Build on a login
node if the compute nodes have no development packages.)",
};

}  // namespace

extern constexpr Check check{
    .id = "toolchain.compile",
    .summary = "The compilers and MPI wrappers build programs that run",
    .scope = Scope::process,
    .cost = Cost::active,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_any_job,
    .timeout = 1min,
};

}  // namespace cluster_check::toolchain_compile
