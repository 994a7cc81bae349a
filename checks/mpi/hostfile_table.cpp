#include "checks/mpi/hostfile_table.h"

#include <algorithm>

namespace cluster_check::mpi_hostfile {

std::optional<Columns> columns_of(std::string_view text) {
    for (const char separator : {',', ';', '\t'}) {
        if (text.find(separator) == text.npos) continue;
        const Strings cells = split_cells(lowercase(text), {&separator, 1});
        const auto column = [&](std::string_view titles) {
            const auto all = words(titles);
            return static_cast<std::size_t>(
                std::find_first_of(cells.begin(), cells.end(), all.begin(), all.end()) -
                cells.begin());
        };
        const Columns columns{separator,
                              column("host hosts hostname node nodes nodename machine name"),
                              column("slots count cpu cpus ncpus cores ranks np")};
        if (std::max(columns.name, columns.count) < cells.size()) return columns;
    }
    return std::nullopt;
}

}  // namespace cluster_check::mpi_hostfile
