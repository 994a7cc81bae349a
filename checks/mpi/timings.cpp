#include "checks/mpi/timings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/escape.h"
#include "core/input.h"

namespace cluster_check::mpi {
namespace {

constexpr std::string_view digits = "0123456789";

struct Cell {
    std::string text;
    std::size_t line = 0;
};
using Row = std::vector<Cell>;

bool starts_number(std::string_view text) {
    const auto first = text.find_first_not_of("+-.");
    return first < text.size() && contains(digits, text.substr(first, 1));
}

/// Word processors and spreadsheets put other kinds of space round numbers and inside them.
std::string with_plain_spaces(std::string text) {
    for (const std::string_view space : {"\u00a0", "\u202f", "\u2009"}) {
        for (auto at = text.find(space); at != std::string::npos; at = text.find(space, at)) {
            text.replace(at, space.size(), " ");
        }
    }
    if (!contains(text, "\n")) std::replace(text.begin(), text.end(), '\r', '\n');
    return text;
}

/// Quotes protect a separator. Blanks as the separator come in runs, and a unit may follow one.
Row cells_of(std::string_view text, std::size_t line, char separator) {
    Row row{{"", line}};
    bool quoted = false;
    for (const char c : text) {
        if (c == '"') {
            quoted = !quoted;
        } else if (!quoted && (c == separator || (separator == ' ' && c == '\t'))) {
            row.push_back({"", line});
        } else {
            row.back().text += c;
        }
    }
    Row kept;
    for (Cell& cell : row) {
        cell.text = lowercase(trim(cell.text));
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

std::size_t numbers_in(const Row& row) {
    return std::count_if(row.begin(), row.end(),
                         [](const Cell& cell) { return starts_number(cell.text); });
}

/// Under the separator that gives the most rows of numbers; of equals, the least ambiguous.
std::vector<Row> rows_of(const std::string& text) {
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

bool mentions(std::string_view text, std::initializer_list<std::string_view> starts) {
    for (std::size_t at = 0; at < text.size();) {
        const auto end =
            std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at), text.size());
        const auto word = text.substr(at, end - at);
        // A short name must be the whole word.
        for (const auto start : starts) {
            if (start.size() < 3 ? word == start : word.starts_with(start)) return true;
        }
        at = end + 1;
    }
    return false;
}

bool names_time(std::string_view text) {
    return mentions(text, {"sec", "time", "wall", "elapsed", "duration", "launch", "start", "real",
                           "milli", "min", "msec", "t", "s", "ms"});
}

bool names_ranks(std::string_view text) {
    return mentions(text, {"rank", "nrank", "proc", "nproc", "task", "ntask", "core", "np", "n"}) &&
           !mentions(text, {"per"});
}

/// The two series, and what the header calls the times.
struct Series {
    Row ranks;
    Row times;
    std::string time_label;
};

/// "Ranks 4 16 64" above "Seconds 0.6 0.8 3.5".
std::optional<Series> series_in_rows(const std::vector<Row>& rows) {
    Series series;
    for (Row row : rows) {
        std::erase_if(row, [](const Cell& cell) { return cell.text.empty(); });
        if (numbers_in(row) < 3 || starts_number(row[0].text)) continue;
        std::string label;
        for (; !starts_number(row[0].text); row.erase(row.begin())) label += row[0].text + " ";
        if (series.ranks.empty() && names_ranks(label)) {
            series.ranks = std::move(row);
        } else if (series.times.empty() && names_time(label)) {
            series.times = std::move(row);
            series.time_label = label;
        }
    }
    if (series.ranks.empty() || series.times.empty()) return std::nullopt;
    return series;
}

class TableReader {
public:
    explicit TableReader(const std::string& file) : file_{file} {}

    std::vector<Timing> read(const std::vector<Row>& rows) {
        const auto across = series_in_rows(rows);
        const Series series = across ? *across : series_in_columns(rows);
        if (series.ranks.size() != series.times.size()) {
            throw refusal(series.times[0].line,
                          fmt::format("{} times for {} counts of ranks", series.times.size(),
                                      series.ranks.size()));
        }
        for (const Cell& cell : series.times) learn_decimal_mark(cell.text);
        const double unit =
            mentions(series.time_label, {"ms", "msec", "milli"}) ? 0.001
            : mentions(series.time_label, {"minute"}) || contains(series.time_label, "(min)") ? 60
                                                                                              : 1;
        std::map<std::uint64_t, std::vector<double>> repeats;
        for (std::size_t i = 0; i < series.ranks.size(); ++i) {
            repeats[ranks_in(series.ranks[i])].push_back(seconds_in(series.times[i], unit));
        }
        std::vector<Timing> timings;
        for (auto& [ranks, times] : repeats) {
            std::sort(times.begin(), times.end());
            timings.push_back(
                {ranks, (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2});
        }
        return timings;
    }

private:
    [[nodiscard]] BadInput refusal(std::size_t line, std::string_view why) const {
        return BadInput{fmt::format("{}:{}: {}", file_, line, why)};
    }
    [[nodiscard]] BadInput refusal(const Cell& cell, std::string_view why) const {
        return refusal(cell.line, fmt::format("'{}' {}", shortened(cell.text, 40), why));
    }

    /// The header is the last row above the numbers that names both columns.
    [[nodiscard]] Series series_in_columns(const std::vector<Row>& rows) const {
        Series series;
        std::optional<std::pair<std::size_t, std::size_t>> columns;
        std::size_t width = 0;
        for (const Row& row : rows) {
            std::vector<std::size_t> filled;
            for (std::size_t i = 0; i < row.size(); ++i) {
                if (!row[i].text.empty()) filled.push_back(i);
            }
            if (numbers_in(row) == 0) {
                const auto named = [&](auto&& fits) {
                    return std::find_if(filled.begin(), filled.end(), fits);
                };
                const auto ranks = named([&](auto i) { return names_ranks(row[i].text); });
                const auto time = named(
                    [&](auto i) { return names_time(row[i].text) && !names_ranks(row[i].text); });
                if (series.ranks.empty() && ranks != filled.end() && time != filled.end()) {
                    columns = {*ranks, *time};
                    width = row.size();
                    series.time_label = row[*time].text;
                }
                continue;
            }
            const bool headed = columns && (row.size() >= width || filled.size() != 2);
            const std::size_t ranks = headed ? columns->first : filled[0];
            const std::size_t time = headed ? columns->second : filled.back();
            const auto cell = [&](std::size_t i) {
                return i < row.size() ? row[i] : Cell{"", row[0].line};
            };
            if (!starts_number(cell(ranks).text)) {
                // A title above the numbers, or a total below them.
                const bool sum = mentions(row[filled[0]].text, {"total", "sum", "mean", "average"});
                if (series.ranks.empty() || sum) continue;
            } else if (headed ? filled.back() >= width : filled.size() != 2) {
                throw refusal(
                    row[0].line,
                    fmt::format("{}; give ranks and seconds, or name every column in a header",
                                plural(filled.size(), "value")));
            }
            series.ranks.push_back(cell(ranks));
            series.times.push_back(cell(time));
        }
        return series;
    }

    /// Whether the text is digits in groups of three, as in "1,024".
    static bool is_grouped(std::string_view text, char mark) {
        const auto groups = split(text, mark);
        const auto lead = to_unsigned(groups[0]).value_or(0);
        return groups.size() > 1 && lead >= 1 && groups[0].size() <= 3 &&
               std::all_of(groups.begin() + 1, groups.end(),
                           [](auto group) { return group.size() == 3 && to_unsigned(group); });
    }

    static std::string_view number_part(std::string_view text) {
        return text.substr(0, text.find_last_of(digits) + 1);
    }

    /// "0,6" shows that "1,250" in the same column is not a thousand and more.
    void learn_decimal_mark(std::string_view text) {
        const auto at = number_part(text).find_last_of(".,");
        if (at != std::string_view::npos && !is_grouped(number_part(text), text[at])) {
            decimal_mark_ = text[at];
        }
    }

    [[nodiscard]] std::uint64_t ranks_in(const Cell& cell) const {
        std::string text = cell.text;
        for (const char mark : {',', '.', ' ', '\''}) {
            if (!is_grouped(text, mark)) continue;
            if (text.ends_with(fmt::format("{}000", decimal_mark_.value_or('.')))) {
                throw refusal(cell, "is ambiguous; write the ranks with digits only");
            }
            std::erase(text, mark);
        }
        std::replace(text.begin(), text.end(), ',', '.');
        const double count = to_double(text).value_or(0);
        if (!(count >= 1 && count <= 1e9) ||
            count != static_cast<double>(static_cast<int>(count))) {
            throw refusal(cell, "is not a count of ranks");
        }
        return static_cast<std::uint64_t>(count);
    }

    [[nodiscard]] double seconds_in(const Cell& cell, double unit) const {
        std::string number{number_part(cell.text)};
        const std::string_view suffix = trim(std::string_view{cell.text}.substr(number.size()));
        if (!decimal_mark_ && contains(number, ",")) {
            throw refusal(cell, "is ambiguous; write a decimal point, and no mark for thousands");
        }
        const char thousands = decimal_mark_ == ',' ? '.' : ',';
        if (is_grouped(cut(number, decimal_mark_.value_or('.')).first, thousands)) {
            std::erase(number, thousands);
        }
        std::erase_if(number, [](char c) { return c == ' ' || c == '\''; });
        std::replace(number.begin(), number.end(), ',', '.');
        // 3:22.4 as from time(1) and sacct, and 3m22.4s as from the shell.
        std::replace(number.begin(), number.end(), 'm', ':');
        if (contains(number, ":") || suffix == "s" || suffix.starts_with("sec")) {
            unit = 1;
        } else if (!suffix.empty()) {
            unit = suffix == "ms" ? 0.001 : suffix == "min" ? 60 : 0;
        }
        double seconds = 0;
        for (const auto part : split(number, ':')) {
            seconds = seconds * 60 + to_double(part).value_or(-1e18);
        }
        seconds *= unit;
        if (!(seconds >= 1e-6 && seconds <= 1e9)) throw refusal(cell, "is not a time above zero");
        return seconds;
    }

    const std::string& file_;
    std::optional<char> decimal_mark_;
};

}  // namespace

std::vector<Timing> parse_timings(std::string_view bytes, const std::string& file) {
    const std::string text = with_plain_spaces(at_place(file, [&] { return plain_text(bytes); }));
    auto timings = TableReader{file}.read(rows_of(text));
    if (timings.empty())
        throw BadInput{file + ": no line gives ranks and seconds, as in '64, 3.5'"};
    return timings;
}

}  // namespace cluster_check::mpi
