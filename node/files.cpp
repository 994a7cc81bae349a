#include "node/files.h"

#include <fmt/core.h>

#include "core/escape.h"
#include "node/live.h"
#include "sys/files.h"

namespace cluster_check {
namespace {

std::optional<std::uint64_t> to_count(std::string_view text) {
    return to_unsigned(text, text.starts_with("0x") ? 16 : 10);
}

std::uint64_t count_in(const std::string& path, std::string_view text) {
    if (const auto count = to_count(text)) return *count;
    throw malformed(path, text, "a count");
}

Unreadable cannot_read(const std::string& path, int error) {
    const std::string top = path.substr(0, path.find('/', 1));
    return Unreadable{
        fmt::format("cannot read {}: {}", path,
                    error == unmounted ? top + " is not mounted" : error_text(error))};
}

}  // namespace

bool is_absent(int error) { return error == ENOENT || error == ENOTDIR; }

Unreadable malformed(std::string_view path, std::string_view text, std::string_view wanted) {
    return Unreadable{fmt::format("{} holds '{}', not {}", path, shortened(text, 60), wanted)};
}

std::string read_text(const Node& node, const std::string& path) {
    if (auto text = find_text(node, path)) return std::move(*text);
    if (node.captured()) throw Skip{path + " is not in this tree"};
    throw cannot_read(path, ENOENT);
}

std::optional<std::string> find_text(const Node& node, const std::string& path) {
    const Answer answer = node.read(path);
    if (is_absent(answer.error)) return std::nullopt;
    if (answer.error != 0) throw cannot_read(path, answer.error);
    return std::string{trim(answer.text)};
}

std::optional<std::string> peek_text(const Node& node, const std::string& path) {
    const Answer answer = node.read(path);
    if (answer.error != 0) return std::nullopt;
    return std::string{trim(answer.text)};
}

std::uint64_t read_count(const Node& node, const std::string& path) {
    return count_in(path, read_text(node, path));
}

std::optional<std::uint64_t> find_count(const Node& node, const std::string& path) {
    const auto text = find_text(node, path);
    if (!text) return std::nullopt;
    return count_in(path, *text);
}

std::optional<std::uint64_t> peek_count(const Node& node, const std::string& path) {
    return to_count(peek_text(node, path).value_or(""));
}

Strings find_names(const Node& node, const std::string& path) {
    Listing listing = node.list(path);
    if (listing.error != 0 && !is_absent(listing.error)) throw cannot_read(path, listing.error);
    return std::move(listing.names);
}

std::vector<std::uint64_t> find_numbered(const Node& node, const std::string& path,
                                         std::string_view prefix) {
    std::vector<std::uint64_t> numbers;
    for (const auto& name : find_names(node, path)) {
        if (!name.starts_with(prefix)) continue;
        if (const auto number = to_unsigned(name.substr(prefix.size()))) numbers.push_back(*number);
    }
    return numbers;
}

bool exists(const Node& node, const std::string& path) { return node.stat(path).error == 0; }

std::optional<std::string> peek_link_name(const Node& node, const std::string& path) {
    const Answer target = node.readlink(path);
    if (target.error != 0) return std::nullopt;
    return std::string{base_name(target.text)};
}

std::optional<std::string> real_path(const Node& node, const std::string& path) {
    const auto reader = [&](const std::string& step, std::string& target) {
        Answer answer = node.readlink(step);
        target = std::move(answer.text);
        return answer.error;
    };
    std::string resolved;
    if (sys::resolve_path(path, reader, resolved) != 0) return std::nullopt;
    return resolved;
}

std::optional<std::string_view> field(std::string_view text, std::string_view name) {
    while (!text.empty()) {
        const auto [line, rest] = cut(text, '\n');
        if (line.starts_with(name)) {
            const auto [label, value] = cut(line, ':');
            if (trim(label) == name) return trim(value);
        }
        text = rest;
    }
    return std::nullopt;
}

std::optional<std::uint64_t> size_field(std::string_view text, std::string_view name) {
    const auto kib = to_unsigned(cut(field(text, name).value_or(""), ' ').first);
    if (!kib) return std::nullopt;
    return capped_product(*kib, KiB);
}

std::optional<std::vector<std::uint64_t>> parse_number_list(std::string_view text) {
    constexpr std::uint64_t most = 1 << 20;
    std::vector<std::uint64_t> numbers;
    if (trim(text).empty()) return numbers;
    for (const auto part : split(trim(text), ',')) {
        const auto first = to_unsigned(cut(part, '-').first);
        const auto last = contains(part, "-") ? to_unsigned(cut(part, '-').second) : first;
        if (!first || !last || *last < *first || *last >= most || numbers.size() >= most) {
            return std::nullopt;
        }
        for (auto number = *first; number <= *last; ++number) numbers.push_back(number);
    }
    return numbers;
}

std::string format_number_list(std::span<const std::uint64_t> numbers) {
    Strings runs;
    for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
        runs.push_back(first == last ? std::to_string(numbers[first])
                                     : fmt::format("{}-{}", numbers[first], numbers[last]));
    }
    return join(runs, ",");
}

}  // namespace cluster_check
