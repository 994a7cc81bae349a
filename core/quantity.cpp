#include "core/quantity.h"

#include <fmt/core.h>

#include <cmath>

#include "core/input.h"

namespace cluster_check {
namespace {

/// A number as it was written, and the unit after it in lower case.
struct Measure {
    std::string digits;
    long double number;
    std::string unit;
};

BadInput not_a(std::string_view kind, std::string_view text, std::string_view examples) {
    return BadInput{fmt::format("'{}' is not {}, such as {}", text, kind, examples)};
}

std::optional<Measure> measure(std::string_view text) {
    text = trim(text);
    const auto digits = text.substr(0, text.find_first_not_of("0123456789."));
    const auto number = to_double(digits);
    if (!number) return std::nullopt;
    return Measure{std::string{digits}, *number, lowercase(trim(text.substr(digits.size())))};
}

bool means_unlimited(std::string_view text) {
    const std::string word = lowercase(trim(text));
    return word == "unlimited" || word == "infinity";
}

/// `given` times the power of `base` that its one-letter unit names, if that fits 64 bits.
std::optional<std::uint64_t> scaled(const Measure& given, std::uint64_t base) {
    std::uint64_t factor = 1;
    if (!given.unit.empty()) {
        const auto power = std::string_view{"kmgtpe"}.find(given.unit);
        if (given.unit.size() != 1 || power == std::string_view::npos) return std::nullopt;
        for (std::size_t i = 0; i <= power; ++i) factor *= base;
    }
    if (const auto whole = to_unsigned(given.digits)) {
        if (*whole > unlimited / factor) return std::nullopt;
        return *whole * factor;
    }
    const long double value = std::round(given.number * static_cast<long double>(factor));
    if (factor == 1 || value >= 0x1p64L) return std::nullopt;
    return static_cast<std::uint64_t>(value);
}

/// Three or four significant digits, without an exponent or trailing zeros.
std::string rounded(double value) {
    return fmt::format("{}", value >= 100 ? std::round(value) : std::round(value * 10) / 10);
}

}  // namespace

std::uint64_t parse_count(std::string_view text) {
    if (means_unlimited(text)) return unlimited;
    const auto given = measure(text);
    if (const auto count = given ? scaled(*given, 1000) : std::nullopt) return *count;
    throw not_a("a count", text, "4096 or unlimited");
}

std::uint64_t parse_bytes(std::string_view text) {
    if (means_unlimited(text)) return unlimited;
    if (auto given = measure(text)) {
        if (given->unit.ends_with('b')) given->unit.pop_back();
        if (given->unit.size() == 2 && given->unit.ends_with('i')) given->unit.pop_back();
        if (const auto bytes = scaled(*given, 1024)) return *bytes;
    }
    throw not_a("a size", text, "64KiB, 1.5GB or unlimited");
}

Duration parse_duration(std::string_view text) {
    constexpr std::pair<std::string_view, Duration> units[] = {
        {"us", 1us}, {"ms", 1ms},   {"", 1s},  {"s", 1s},  {"sec", 1s},
        {"m", 1min}, {"min", 1min}, {"h", 1h}, {"d", 24h},
    };
    constexpr Duration century = 24h * 36525;
    if (const auto given = measure(text)) {
        for (const auto& [name, unit] : units) {
            const long double value = given->number * static_cast<long double>(unit.count());
            if (given->unit == name && value <= static_cast<long double>(century.count())) {
                return Duration{std::llround(value)};
            }
        }
    }
    throw not_a("a time", text, "500ms, 5s or 2m");
}

double parse_rate(std::string_view text) {
    // "GB/s" would be eight times as much, so it is refused rather than guessed at.
    const auto given = measure(text);
    if (given && !contains(text, "GB") && !contains(text, "MB")) {
        const std::string_view unit = given->unit;
        if (unit.empty()) return static_cast<double>(given->number);
        for (const std::string_view rest : {"", "b", "b/s", "b/sec", "bps", "bit", "bit/s"}) {
            if (unit.substr(1) != rest) continue;
            if (unit[0] == 'g') return static_cast<double>(given->number);
            if (unit[0] == 'm') return static_cast<double>(given->number) / 1000;
        }
    }
    throw not_a("a rate in bits per second", text, "200Gb/s");
}

double parse_number(std::string_view text) {
    const auto number = to_double(trim(text));
    if (!number || *number < 0) throw not_a("a number", text, "1.5");
    return *number;
}

double parse_percent(std::string_view text) {
    const auto given = measure(text);
    if (!given || given->unit != "%" || given->number > 100) throw not_a("a share", text, "10%");
    return static_cast<double>(given->number) / 100;
}

bool parse_flag(std::string_view text) {
    const std::string word = lowercase(trim(text));
    if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
    if (word == "false" || word == "no" || word == "off" || word == "0") return false;
    throw BadInput{fmt::format("'{}' is neither true nor false", text)};
}

std::string format_count(std::uint64_t count) {
    return count == unlimited ? "unlimited" : std::to_string(count);
}

std::string format_bytes(std::uint64_t bytes) {
    if (bytes == unlimited) return "unlimited";
    constexpr std::string_view units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 1024; value /= 1024) ++unit;
    return fmt::format("{} {}", rounded(value), units[unit]);
}

std::string format_duration(Duration duration) {
    const double seconds = to_seconds(duration);
    if (duration < 1ms) return fmt::format("{} us", duration.count());
    if (duration < 1s) return rounded(seconds * 1000) + " ms";
    if (duration < 2min) return rounded(seconds) + " s";
    if (duration < 2h) return rounded(seconds / 60) + " min";
    if (duration < 48h) return rounded(seconds / 3600) + " h";
    return rounded(seconds / 86400) + " days";
}

std::string format_rate(double gbps) {
    return gbps > 0 && gbps < 1 ? rounded(gbps * 1000) + " Mb/s" : fmt::format("{} Gb/s", gbps);
}

std::uint64_t capped_product(std::uint64_t a, std::uint64_t b) {
    return b != 0 && a > unlimited / b ? unlimited : a * b;
}

std::uint64_t capped_sum(std::uint64_t a, std::uint64_t b) {
    return a > unlimited - b ? unlimited : a + b;
}

std::uint64_t left_of(std::uint64_t limit, std::uint64_t used) {
    if (limit == unlimited) return unlimited;
    return limit > used ? limit - used : 0;
}

double to_seconds(Duration duration) { return static_cast<double>(duration.count()) / 1e6; }
double to_milliseconds(Duration duration) { return static_cast<double>(duration.count()) / 1e3; }

}  // namespace cluster_check
