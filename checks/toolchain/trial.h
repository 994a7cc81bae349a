// Building and running a tiny program in a folder that is removed again.
#pragma once

#include "node/node.h"

namespace cluster_check::toolchain {

struct Language {
    std::string_view name;
    std::string_view file;  ///< Its suffix tells the compiler the language.
    std::string_view variable;
    std::string_view compilers;  ///< The usual names, parted by blanks.
    std::string_view mpi_variable;
    std::string_view wrappers;
    std::string_view source;
    std::string_view mpi_source;  ///< It links MPI but does not start it, so it needs no launcher.
};

std::span<const Language> languages();

struct Trial {
    const Language* language;
    bool mpi = false;
    Strings compiler;
};

struct Outcome {
    enum class End { works, no_compiler, no_build, no_run, untold };

    End end = End::untold;
    std::string detail;  ///< The version if it works, and otherwise what went wrong.
    Duration took{};     ///< To build.
};

/// All at once.
std::vector<Outcome> run_trials(const Node& node, std::span<const Trial> trials);

// How an outcome crosses the seam, for the tests' fake. The compiler is the third argument.
inline constexpr std::string_view trial_probe_name = "compile";
Reply reply_of(const Outcome& outcome);

}  // namespace cluster_check::toolchain
