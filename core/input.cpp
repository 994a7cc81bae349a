#include "core/input.h"

#include <fmt/core.h>
#include <iconv.h>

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

std::string from_utf16(std::string bytes) {
    std::string text(bytes.size() * 2, '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) != -1) {
        ::iconv(converter, &in, &in_left, &out, &out_left);
        ::iconv_close(converter);
    }
    if (in_left != 0) throw BadInput{"cannot be read as UTF-16; save it as UTF-8"};
    text.resize(text.size() - out_left);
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
    for (const unsigned char c : bytes) {
        if (c >= 0x80) text += static_cast<char>(0xc0 | c >> 6);
        text += static_cast<char>(c >= 0x80 ? c & 0xbf : c);
    }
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
        bytes = converted = from_utf16(std::string{bytes});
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
