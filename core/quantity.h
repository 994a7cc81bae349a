// Counts, sizes, times and rates, as people write and read them. The parsers throw BadInput.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace cluster_check {

using Duration = std::chrono::microseconds;
using namespace std::chrono_literals;

/// Compares above every real count or size.
inline constexpr std::uint64_t unlimited = UINT64_MAX;

inline constexpr std::uint64_t KiB = 1024;
inline constexpr std::uint64_t MiB = 1024 * KiB;
inline constexpr std::uint64_t GiB = 1024 * MiB;

/// "4096", "64k" (powers of 1000) or "unlimited".
std::uint64_t parse_count(std::string_view text);
/// "512", "64KiB", "1.5 GB" or "unlimited". Every prefix is a power of 1024.
std::uint64_t parse_bytes(std::string_view text);
/// "500ms", "5s", "2m", "1h" or "7d"; a bare number is seconds.
Duration parse_duration(std::string_view text);
/// "200Gb/s", "100 Gbps" or "1000Mb/s", in Gb/s; a bare number is Gb/s.
double parse_rate(std::string_view text);
/// A decimal number that is not negative.
double parse_number(std::string_view text);
/// "10%", as 0.1.
double parse_percent(std::string_view text);
/// true, yes, on or 1; false, no, off or 0.
bool parse_flag(std::string_view text);

std::string format_count(std::uint64_t count);
std::string format_bytes(std::uint64_t bytes);
std::string format_duration(Duration duration);
std::string format_rate(double gbps);

/// Arithmetic that stops at 0 and at `unlimited` instead of wrapping.
std::uint64_t capped_product(std::uint64_t a, std::uint64_t b);
std::uint64_t capped_sum(std::uint64_t a, std::uint64_t b);
/// What is left of `limit` after `used`. No limit stays no limit.
std::uint64_t left_of(std::uint64_t limit, std::uint64_t used);

double to_seconds(Duration duration);
/// Rounded to microseconds, for reports.
double to_milliseconds(Duration duration);

}  // namespace cluster_check
