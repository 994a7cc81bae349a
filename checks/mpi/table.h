// Cutting a table of numbers into cells, whatever separator it was typed or saved with.
#pragma once

#include "core/text.h"

namespace cluster_check::mpi {

struct Cell {
    std::string text;  ///< Trimmed, unquoted and in lower case.
    std::size_t line = 0;
};
using Row = std::vector<Cell>;

/// Under the separator that gives the most rows of numbers; of equals, the least ambiguous.
/// Empty if no row holds two numbers.
std::vector<Row> rows_of(std::string text);

bool starts_number(std::string_view text);
/// How many of its cells start as numbers do.
std::size_t numbers_in(const Row& row);

}  // namespace cluster_check::mpi
