// Hosts in a table with headings, as a spreadsheet saves it.
#pragma once

#include "core/text.h"

namespace cluster_check::mpi_hostfile {

/// Where a spreadsheet's table has its hosts and their counts.
struct Columns {
    char separator;
    std::size_t name;
    std::size_t count;
};

/// If the line is a row of headings that names both.
std::optional<Columns> columns_of(std::string_view text);

}  // namespace cluster_check::mpi_hostfile
