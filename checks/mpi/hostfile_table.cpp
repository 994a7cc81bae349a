#include "checks/mpi/hostfile_table.h"

#include <algorithm>

namespace cluster_check::mpi_hostfile {

Strings cells_of(std::string_view text, char separator) {
    Strings cells{""};
    bool quoted = false;
    for (const char c : text) {
        if (c == '"') {
            quoted = !quoted;
        } else if (c == separator && !quoted) {
            cells.emplace_back();
        } else {
            cells.back() += c;
        }
    }
    for (auto& cell : cells) cell = std::string{trim(cell)};
    return cells;
}

std::optional<Columns> columns_of(std::string_view text) {
    for (const char separator : {',', ';', '\t'}) {
        if (text.find(separator) == text.npos) continue;
        const Strings cells = cells_of(lowercase(text), separator);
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
