// What it takes to teach preflight a program that runs another: its options, and their meaning.
#pragma once

#include <functional>

#include "preflight/reading.h"

namespace cluster_check {

using Words = std::span<const std::string>;

/// A program's options, by how many values follow. Each list holds names without their dashes,
/// with blanks between; a name may be a glob.
struct Syntax {
    enum class Style {
        getopt,     ///< -abc is three options, and -n4 has a value; long ones have two dashes.
        whole_word  ///< One dash or two, and every option is a word.
    };

    Style style;
    std::string_view flags;
    std::string_view valued;
    std::string_view attached = {};  ///< These take a value only when it is joined on.
    std::string_view paired = {};    ///< These take a name and a value, which come as NAME=VALUE.
};

using OptionReader = std::function<void(std::string_view name, const std::string& value)>;

/// Hands each option at the start of `words` to `take`, and returns the command after them.
/// `take` may throw BadInput at a value, which is then reported as not understood.
Words read_options(std::string_view tool, Words words, const Syntax& syntax, Reading& reading,
                   const OptionReader& take);

/// Whether `name` is among `names`, a list as in Syntax.
bool among(std::string_view names, std::string_view name);

/// A count of at least one. Throws BadInput.
std::uint64_t positive(std::string_view text);

/// How many CPUs a list such as "0-3,8" names. Throws BadInput.
std::uint64_t cpus_in(std::string_view list);

/// Adds the pids of "12,34". Throws BadInput.
void attach_to(std::string_view pids, Reading& reading);

/// Notes that `tool` profiles what follows it, and returns its description to fill in.
Profiling& start_profiler(Profiler tool, Reading& reading);

// Each reads one tool, whose name is the first word, and returns the command that it will run.
Words read_mpirun(Words words, Reading& reading);
Words read_srun(Words words, Reading& reading);
Words read_perf(Words words, Reading& reading);
Words read_vtune(Words words, Reading& reading);
Words read_likwid(Words words, Reading& reading);
Words read_nsys(Words words, Reading& reading);
Words read_ncu(Words words, Reading& reading);
Words read_wrapper(Words words, Reading& reading);

/// The programs that `read_wrapper` knows: they run a command much as it would have run anyway.
inline constexpr std::string_view wrapper_names =
    "env nice nohup numactl stdbuf taskset time timeout";

}  // namespace cluster_check
