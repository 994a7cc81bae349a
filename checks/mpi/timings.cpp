#include "checks/mpi/timings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checks/mpi/table.h"
#include "core/escape.h"
#include "core/input.h"

namespace cluster_check::mpi {
namespace {

constexpr std::string_view digits = "0123456789";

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

double seconds_per_unit(std::string_view label) {
    if (mentions(label, {"ms", "msec", "milli"})) return 0.001;
    // A bare "min" may be the minimum.
    return mentions(label, {"minute"}) || contains(label, "(min)") || contains(label, "[min]") ? 60
                                                                                               : 1;
}

/// The positions of the cells that are not empty and that `fits` accepts.
template <class Fits>
std::vector<std::size_t> columns_where(const Row& row, Fits fits) {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (!row[i].text.empty() && fits(row[i].text)) columns.push_back(i);
    }
    return columns;
}

std::vector<std::size_t> filled_columns(const Row& row) {
    return columns_where(row, [](std::string_view) { return true; });
}

struct Header {
    std::size_t row;
    std::size_t ranks;
    std::size_t time;
    bool ambiguous;  ///< Other columns could be meant, too.
};

/// The last row that names both columns, of those above the numbers.
std::optional<Header> find_header(const std::vector<Row>& rows) {
    std::optional<Header> header;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::size_t numbers = numbers_in(rows[i]);
        if (numbers >= 2 && header) break;
        const auto is_time = [](auto& text) { return names_time(text) && !names_ranks(text); };
        const auto times = columns_where(rows[i], is_time);
        auto ranks = columns_where(rows[i], names_ranks);
        if (ranks.empty() && filled_columns(rows[i]).size() == 2) {
            ranks = columns_where(rows[i], [&](auto& text) { return !is_time(text); });
        }
        if (numbers == 0 && !ranks.empty() && !times.empty()) {
            header = {i, ranks[0], times[0], ranks.size() + times.size() > 2};
        }
        if (numbers >= 2 && numbers == filled_columns(rows[i]).size()) break;
    }
    return header;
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
        const double unit = seconds_per_unit(series.time_label);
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
        if (cell.text.empty()) return refusal(cell.line, "a value is missing");
        return refusal(cell.line, fmt::format("'{}' {}", shortened(cell.text, 40), why));
    }

    [[nodiscard]] Series series_in_columns(const std::vector<Row>& rows) const {
        const auto header = find_header(rows);
        const std::size_t width = header ? rows[header->row].size() : 0;
        Series series{.time_label = header ? rows[header->row][header->time].text : ""};
        for (Row row : std::span{rows}.subspan(header ? header->row : 0)) {
            if (numbers_in(row) == 0) continue;
            const auto filled = filled_columns(row);
            const std::size_t line = row[0].line;
            // A header that is cut at blanks has more cells than its two columns.
            const bool headed = header && (row.size() >= width || filled.size() != 2);
            row.resize(std::max(row.size(), width), Cell{"", line});
            const Cell& ranks = row[headed ? header->ranks : filled[0]];
            if (!starts_number(ranks.text)) {
                const bool title = !header && series.ranks.empty();
                if (title || mentions(row[filled[0]].text, {"total", "sum", "mean", "average"})) {
                    continue;
                }
            } else if (headed ? filled.back() >= width : filled.size() != 2) {
                throw refusal(line, plural(filled.size(), "value") +
                                        "; give ranks and seconds, or name every column");
            } else if (headed && header->ambiguous && filled.size() > 2) {
                throw refusal(rows[header->row][0].line,
                              "several columns could be the ranks or the time; keep one of each");
            }
            series.ranks.push_back(ranks);
            series.times.push_back(row[headed ? header->time : filled.back()]);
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
    const std::string text = at_place(file, [&] { return plain_text(bytes); });
    auto timings = TableReader{file}.read(rows_of(text));
    if (timings.empty()) {
        throw BadInput{file + ": no line gives ranks and seconds, as in '64, 3.5'"};
    }
    return timings;
}

}  // namespace cluster_check::mpi
