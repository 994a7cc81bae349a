#include "checks/kernel/records.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/input.h"
#include "sys/fd.h"

namespace cluster_check::kernel_log {
namespace {

using Visitor = std::function<void(const Record&)>;

std::optional<Record> parse_kmsg(std::string_view line) {
    const auto [header, text] = cut(line, ';');
    const auto [level, after_level] = cut(header, ',');
    const auto [number, after_number] = cut(after_level, ',');
    const auto position = to_unsigned(number);
    const auto time = to_signed(cut(after_number, ',').first);
    if (!position || !time || *time < 0 || !to_unsigned(level)) return std::nullopt;
    return Record{*position, true, Duration{*time}, text};
}

std::optional<Record> parse_dmesg(std::string_view line) {
    const auto [stamp, rest] = cut(cut(line, '[').second, ']');
    const auto [whole, fraction] = cut(trim(stamp), '.');
    const auto seconds = to_unsigned(whole);
    const auto micros = to_unsigned(fraction);
    if (!seconds || !micros || fraction.size() != 6 || *seconds > UINT32_MAX) return std::nullopt;
    const std::uint64_t time = *seconds * 1'000'000 + *micros;
    // With CONFIG_PRINTK_CALLER, "[ T123]" follows the time.
    return Record{time, false, Duration{time},
                  trim(rest.starts_with('[') ? cut(rest, ']').second : rest)};
}

/// The kernel hands out one record for each read, and cannot seek to a given one.
int read_ring(const ProbeCall& call, const Visitor& visit) {
    const sys::Fd ring{::open(ring_path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    struct stat info {};
    if (!ring || ::fstat(ring.get(), &info) != 0) return errno;
    // Some containers put the console or /dev/null in its place.
    if (info.st_rdev != makedev(1, 11)) return ENOENT;
    char buffer[8192];
    for (std::size_t count = 1;; ++count) {
        if (count % 4096 == 0 && sys::now() >= call.deadline) return Reply::expired;
        const long length = ::read(ring.get(), buffer, sizeof buffer);
        if (length < 0 && (errno == EPIPE || errno == EINTR)) continue;  // EPIPE: overwritten.
        if (length <= 0) return length == 0 || errno == EAGAIN ? 0 : errno;
        const std::string_view whole{buffer, static_cast<std::size_t>(length)};
        if (const auto record = parse_kmsg(cut(whole, '\n').first)) visit(*record);
    }
}

int read_saved(const Node& node, const std::string& path, const Visitor& visit) {
    const Answer answer = node.read(path);
    if (answer.error == EFBIG) throw Unreadable{"it is larger than the limit of 64 MiB"};
    if (answer.error != 0) return answer.error;
    const std::string text = plain_text(answer.text);
    std::optional<Record> last;
    for (const auto line : lines(text)) {
        if (const auto record = parse_record(line)) {
            last = record;
        } else if (last && !last->numbered && line.starts_with(' ')) {
            last->text = trim(line);  // dmesg indents a message's further lines.
        } else {
            continue;
        }
        visit(*last);
    }
    if (last || trim(text).empty()) return 0;
    throw Unreadable{
        "line 1 has no time since boot, nor has any other; save the log with plain dmesg"};
}

}  // namespace

std::optional<Record> parse_record(std::string_view line) {
    if (const auto record = parse_kmsg(line)) return record;
    return parse_dmesg(line);
}

int read_records(const ProbeCall& call, const std::string& path, const Visitor& visit) {
    const bool ring =
        path == ring_path && !call.node.captured() && S_ISCHR(call.node.stat(path).mode);
    return ring ? read_ring(call, visit) : read_saved(call.node, path, visit);
}

}  // namespace cluster_check::kernel_log
