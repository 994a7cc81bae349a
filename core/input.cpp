#include "core/input.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/escape.h"

namespace cluster_check {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> old = older;
    std::vector<std::size_t> row = older;
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(old);
        old.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1])});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

void append_utf8(std::string& text, std::uint32_t point) {
    constexpr std::uint32_t marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>(marks[more] | point >> 6 * more);
    while (more-- > 0) text += static_cast<char>(0x80 | (point >> 6 * more & 0x3f));
}

/// `bytes` start with a byte order mark. Not by iconv, which needs modules that a small image
/// lacks, and whose header is another library's under conda.
std::string from_utf16(std::string_view bytes) {
    const auto malformed = [] { return BadInput{"cannot be read as UTF-16; save it as UTF-8"}; };
    const std::size_t high = bytes[0] == '\xfe' ? 0 : 1;
    const auto take_unit = [&]() -> std::uint32_t {
        if (bytes.size() < 2) throw malformed();
        const std::string_view unit = std::exchange(bytes, bytes.substr(2));
        return static_cast<std::uint8_t>(unit[high]) << 8 |
               static_cast<std::uint8_t>(unit[1 - high]);
    };
    std::string text;
    for (take_unit(); !bytes.empty();) {
        std::uint32_t point = take_unit();
        if (point >= 0xd800 && point < 0xe000) {
            const std::uint32_t second = take_unit();
            if (point >= 0xdc00 || second < 0xdc00 || second >= 0xe000) throw malformed();
            point = 0x10000 + ((point - 0xd800) << 10) + (second - 0xdc00);
        }
        append_utf8(text, point);
    }
    return text;
}

/// Whether every byte above ASCII is part of a sequence of UTF-8's shape.
bool looks_like_utf8(std::string_view bytes) {
    int awaited = 0;
    for (const char c : bytes) {
        const int ones = std::countl_one(static_cast<unsigned char>(c));
        if ((ones == 1) != (awaited > 0)) return false;
        awaited = ones == 1 ? awaited - 1 : std::max(ones - 1, 0);
    }
    return awaited == 0;
}

std::string from_latin1(std::string_view bytes) {
    std::string text;
    for (const unsigned char c : bytes) append_utf8(text, c);
    return text;
}

}  // namespace

BadInput unknown_name(std::string_view kind, std::string_view name, const Strings& known) {
    const std::string shown = shortened(name, 80);
    const std::string typed = lowercase(shown);
    const std::string* nearest = nullptr;
    std::size_t least = std::max<std::size_t>(2, typed.size() / 2) + 1;
    for (const auto& candidate : known) {
        std::size_t distance = edit_distance(typed, lowercase(candidate));
        if (typed.size() >= 3 && contains(candidate, typed)) distance = std::min(distance, 2UL);
        if (distance < least) {
            least = distance;
            nearest = &candidate;
        }
    }
    std::string message = fmt::format("unknown {} '{}'", kind, shown);
    if (nearest != nullptr)
        return BadInput{fmt::format("{}; did you mean '{}'?", message, *nearest)};
    if (!known.empty()) message += "; there are " + join_some(known, 14);
    return BadInput{message};
}

std::size_t choose(std::string_view kind, std::string_view name,
                   std::span<const std::string_view> names) {
    auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) found = std::find(names.begin(), names.end(), lowercase(trim(name)));
    if (found == names.end()) throw unknown_name(kind, name, Strings(names.begin(), names.end()));
    return static_cast<std::size_t>(found - names.begin());
}

std::string plain_text(std::string_view bytes) {
    std::string converted;
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        bytes = converted = from_utf16(bytes);
    }
    if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
    if (!looks_like_utf8(bytes)) bytes = converted = from_latin1(bytes);
    std::string text;
    text.reserve(bytes.size());
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (bytes[i] != '\r') {
            text += bytes[i];
        } else if (i + 1 == bytes.size() || bytes[i + 1] != '\n') {
            text += '\n';
        }
    }
    return text;
}

}  // namespace cluster_check
