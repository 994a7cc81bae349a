#include "checks/mpi/table.h"

#include <algorithm>

namespace cluster_check::mpi {
namespace {

/// Word processors and spreadsheets put other kinds of space round numbers and inside them.
std::string with_plain_spaces(std::string text) {
    for (const std::string_view space : {"\u00a0", "\u202f", "\u2009"}) {
        text = replaced(text, space, " ");
    }
    if (!contains(text, "\n")) std::replace(text.begin(), text.end(), '\r', '\n');
    return text;
}

/// Quotes protect a separator. Blanks as the separator come in runs, and a unit may follow one.
Row cells_of(std::string_view text, std::size_t line, char separator) {
    Row kept;
    for (const auto& piece : split_cells(text, separator == ' ' ? " \t" : std::string{separator})) {
        Cell cell{lowercase(piece), line};
        const bool unit = cell.text.starts_with('(') || cell.text.starts_with('[') ||
                          cell.text == "s" || cell.text == "ms" || cell.text == "min";
        if (separator == ' ' && unit && !kept.empty()) {
            kept.back().text += " " + cell.text;
        } else if (separator != ' ' || !cell.text.empty()) {
            kept.push_back(std::move(cell));
        }
    }
    return kept;
}

}  // namespace

bool starts_number(std::string_view text) {
    const auto first = text.find_first_not_of("+-.");
    return first < text.size() && text[first] >= '0' && text[first] <= '9';
}

std::size_t numbers_in(const Row& row) {
    return std::count_if(row.begin(), row.end(),
                         [](const Cell& cell) { return starts_number(cell.text); });
}

std::vector<Row> rows_of(std::string text) {
    text = with_plain_spaces(std::move(text));
    std::vector<Row> best;
    std::size_t most = 0;
    for (const char separator : {';', '\t', '|', ',', ' '}) {
        std::vector<Row> rows;
        std::size_t number = 0;
        std::size_t score = 0;
        for (const auto line : lines(text)) {
            // A comment may be the header, as gnuplot's users write it.
            const bool comment = trim(line).starts_with('#');
            Row row = cells_of(comment ? trim(line).substr(1) : cut(line, '#').first, ++number,
                               separator);
            if (comment && numbers_in(row) > 0) continue;
            // "4 0,6" splits at its comma, too, but not into numbers.
            const bool clean = std::none_of(row.begin(), row.end(), [](const Cell& cell) {
                const auto parts = words(cell.text);
                return parts.size() > 1 && starts_number(parts[0]) && starts_number(parts[1]) &&
                       parts[1].size() != 3;
            });
            if (numbers_in(row) >= 2 && clean) ++score;
            rows.push_back(std::move(row));
        }
        if (score > most) {
            most = score;
            best = std::move(rows);
        }
    }
    return best;
}

}  // namespace cluster_check::mpi
