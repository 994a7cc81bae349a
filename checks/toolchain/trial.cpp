#include "checks/toolchain/trial.h"

#include <fmt/core.h>
#include <ftw.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/escape.h"
#include "sys/command.h"
#include "sys/files.h"
#include "sys/system.h"

namespace cluster_check::toolchain {
namespace {

// Each prints 42, by way of its language's own run-time library.
constexpr std::string_view c_source = R"(#include <stdio.h>
int main(void) { printf("%d\n", 6 * 7); return 0; }
)";
constexpr std::string_view cxx_source = R"(#include <cstdio>
#include <string>
int main() { std::string text("4"); std::puts(text.append("2").c_str()); return 0; }
)";
constexpr std::string_view c_mpi_source = R"(#include <mpi.h>
#include <stdio.h>
int main(void) { int started = 1; MPI_Initialized(&started); printf("%d\n", 42 + started); return 0; }
)";
constexpr std::string_view fortran_source = R"(program trial
  print '(i2)', 6 * 7
end program
)";
constexpr std::string_view fortran_mpi_source = R"(program trial
  use mpi
  logical :: started
  integer :: error
  call MPI_Initialized(started, error)
  if (.not. started) print '(i2)', 6 * 7
end program
)";

constexpr Language known_languages[] = {
    {"C", "trial.c", "CC", "cc gcc clang icx icc nvc", "MPICC", "mpicc", c_source, c_mpi_source},
    {"C++", "trial.cpp", "CXX", "c++ g++ clang++ icpx icpc nvc++", "MPICXX", "mpicxx mpic++",
     cxx_source, c_mpi_source},
    {"Fortran", "trial.f90", "FC", "ftn gfortran ifx ifort flang nvfortran", "MPIFC",
     "mpifort mpif90", fortran_source, fortran_mpi_source},
};

class TemporaryFolder {
public:
    TemporaryFolder() {
        const std::string chosen = sys::own_variable("TMPDIR");
        const std::string parent = chosen.empty() ? "/tmp" : chosen;
        path_ = sys::absolute_path(parent + "/cluster-check.XXXXXX");
        if (::mkdtemp(path_.data()) == nullptr) {
            throw Unreadable{fmt::format("cannot build in {}: {}", parent, error_text(errno))};
        }
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        const auto remove = [](const char* path, const struct stat*, int, FTW*) {
            return std::remove(path);
        };
        ::nftw(path_.c_str(), remove, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    }

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// A compiler's first line is often only context; the cause is where it says "error".
std::string first_error(const sys::Finished& finished) {
    for (const auto line : lines(finished.err)) {
        const std::string lower = lowercase(line);
        if (contains(lower, "error") || contains(lower, "cannot"))
            return shortened(trim(line), 300);
    }
    return finished.complaint();
}

Outcome build_and_run(const Language& language, bool mpi, const Strings& compiler,
                      sys::Deadline deadline) {
    using End = sys::Finished::End;
    const TemporaryFolder folder;
    const auto run = [&](Strings argv, const Strings& more) {
        argv.insert(argv.end(), more.begin(), more.end());
        return sys::run_command({argv, {"TMPDIR=" + folder.path()}, folder.path()}, deadline);
    };
    const std::string file{language.file};
    if (const int error = sys::write_whole(folder.path() + "/" + file,
                                           mpi ? language.mpi_source : language.source, 0600)) {
        throw Unreadable{"cannot write to the temporary folder: " + error_text(error)};
    }
    const sys::Finished built = run(compiler, {file, "-o", "trial"});
    if (built.end == End::not_started && built.code == ENOENT)
        return {Outcome::End::no_compiler, "not found"};
    if (built.end == End::timed_out) return {Outcome::End::untold, built.how_it_ended()};
    if (!built.succeeded()) return {Outcome::End::no_build, first_error(built)};

    const sys::Finished ran = run({"./trial"}, {});
    if (ran.end == End::not_started && ran.code == EACCES) {
        return {Outcome::End::untold, "programs may not run in the temporary folder; set TMPDIR"};
    }
    if (ran.end == End::timed_out)
        return {Outcome::End::untold, "its program " + ran.how_it_ended()};
    if (!ran.succeeded()) return {Outcome::End::no_run, "its program " + ran.complaint()};
    if (!contains(ran.out, "42")) return {Outcome::End::no_run, "its program gave a wrong result"};
    const sys::Finished version = run(compiler, {"--version"});
    return {Outcome::End::works, shortened(cut(trim(version.out), '\n').first, 120), built.took};
}

Reply try_compiler(const ProbeCall& call) {
    const auto is_it = [&](const Language& language) { return language.name == call.args[0]; };
    Strings compiler{call.args.begin() + 2, call.args.end()};
    if (contains(compiler[0], "/")) compiler[0] = sys::absolute_path(compiler[0]);
    return reply_of(build_and_run(*std::find_if(languages().begin(), languages().end(), is_it),
                                  call.args[1] == "mpi", compiler,
                                  sys::well_before(call.deadline)));
}

constexpr Probe trial_probe{trial_probe_name, Probe::Runs::together, try_compiler};

}  // namespace

std::span<const Language> languages() { return known_languages; }

Reply reply_of(const Outcome& outcome) {
    return {Json::object({{"end", static_cast<int>(outcome.end)},
                          {"detail", outcome.detail},
                          {"took_us", outcome.took.count()}})};
}

std::vector<Outcome> run_trials(const Node& node, std::span<const Trial> trials) {
    std::vector<Strings> calls;
    for (const Trial& trial : trials) {
        Strings& args = calls.emplace_back(trial.compiler);
        args.insert(args.begin(), {std::string{trial.language->name}, trial.mpi ? "mpi" : "plain"});
    }
    std::vector<Outcome> outcomes;
    for (const Reply& reply : node.probe_each(trial_probe, calls, {})) {
        const Json& json = reply.value;
        outcomes.push_back(
            reply.error != 0 ? Outcome{Outcome::End::untold, reply.why()}
                             : Outcome{static_cast<Outcome::End>(json["end"].integer()),
                                       json["detail"].text(), Duration{json["took_us"].integer()}});
    }
    return outcomes;
}

}  // namespace cluster_check::toolchain
