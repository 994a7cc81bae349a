#include "fleet/frames.h"

#include <fmt/core.h>

#include <array>

namespace cluster_check::fleet {
namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

constexpr auto base64_values = [] {
    std::array<int, 256> values{};
    values.fill(-1);
    for (int value = 0; value < 64; ++value) values[base64_digits[value]] = value;
    return values;
}();

std::string frame_line(std::string_view tag, std::size_t index, std::size_t count,
                       std::string_view data) {
    return fmt::format("{}{} {} {} {} .\n", frame_mark, tag, index, count, to_base64(data));
}

}  // namespace

std::string greeting_frames(std::string_view tag, std::string_view version) {
    // Twice, in case pdsh joins one to what another node left without a line end.
    const std::string line = frame_line(tag, 0, 0, version);
    return "\n" + line + line;
}

std::string report_frames(std::string_view tag, std::string_view report) {
    const std::size_t count = (report.size() + frame_bytes - 1) / frame_bytes;
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
        text += frame_line(tag, i + 1, count, report.substr(i * frame_bytes, frame_bytes));
    }
    return text;
}

std::optional<Frame> parse_frame(std::string_view text) {
    if (!text.starts_with(frame_mark) || text.size() > 1024) return std::nullopt;
    const auto parts = split(text.substr(frame_mark.size()), ' ');
    if (parts.size() != 5 || parts[0].empty() || parts[4] != ".") return std::nullopt;
    const auto index = to_unsigned(parts[1]);
    const auto count = to_unsigned(parts[2]);
    auto data = from_base64(parts[3]);
    if (!index || !count || *index > *count || !data || data->size() > frame_bytes) {
        return std::nullopt;
    }
    return Frame{parts[0], *index, *count, std::move(*data)};
}

std::string to_base64(std::string_view bytes) {
    std::string text;
    unsigned held = 0;
    int bits = 0;
    for (const char byte : bytes) {
        held = held << 8 | static_cast<unsigned char>(byte);
        for (bits += 8; bits >= 6; bits -= 6) text += base64_digits[held >> (bits - 6) & 63];
    }
    if (bits > 0) text += base64_digits[held << (6 - bits) & 63];
    return text;
}

std::optional<std::string> from_base64(std::string_view text) {
    std::string bytes;
    unsigned held = 0;
    int bits = 0;
    for (const char digit : text) {
        const int value = base64_values[static_cast<unsigned char>(digit)];
        if (value < 0) return std::nullopt;
        held = held << 6 | static_cast<unsigned>(value);
        bits += 6;
        if (bits >= 8) bytes += static_cast<char>(held >> (bits -= 8));
    }
    return bytes;
}

}  // namespace cluster_check::fleet
