// This program as a rank of an MPI job:
//
//     cluster-check --mpi-rank SECONDS LIBRARY TASK [ARGUMENT...]
//
// It loads LIBRARY ("-" for the launcher's usual one), does TASK between MPI_Init and
// MPI_Finalize, prints what it saw as one line of JSON, and never lives longer than SECONDS.
// A new task is a function in rank.cpp and a line in its table.
#pragma once

#include "core/text.h"

namespace cluster_check::mpi {

inline constexpr std::string_view rank_option = "--mpi-rank";
/// Stands before a rank's JSON, to tell it from whatever else the launcher prints.
inline constexpr std::string_view rank_mark = "cluster-check-rank ";

/// Takes the words after `rank_option`, and returns the exit status.
int run_as_rank(std::span<const std::string> words);

/// Microseconds since 1970, on the clock that ranks date their steps by.
std::int64_t rank_clock();

}  // namespace cluster_check::mpi
