// check_fs_*.
#include <algorithm>

#include "core/pattern.h"
#include "nhc/call.h"

namespace cluster_check::nhc {
namespace {

bool names_a_device(std::string_view place) {
    static const Pattern disk{
        "/^/dev/((s|h|v|xv)d[a-z]+[0-9]*$|(nvme|md|dm-|loop|mmcblk)[0-9]|(mapper|disk|md)/"
        "|root$)/"};
    return disk.matches(place) || (!place.empty() && !place.starts_with('/'));
}

/// /proc/mounts writes a blank as \040, and NHC compares with that.
std::string decode_mount_point(std::string_view place) { return replaced(place, "\\040", " "); }

struct WantedMount {
    Strings places;
    Strings sources;
    Strings types;
    Strings options;
};

WantedMount read_wanted_mount(const Call& call, const Flags& flags) {
    if (!call.arg(0).starts_with('/')) {
        WantedMount wanted{flags.all("fF"), flags.all("s"), flags.all("t"), flags.all("o")};
        wanted.places.insert(wanted.places.end(), flags.operands.begin(), flags.operands.end());
        return wanted;
    }
    const auto given = [&](std::size_t i) {
        return call.arg(i).empty() ? Strings{} : Strings{call.arg(i)};
    };
    return {given(0), given(1), given(2), given(3)};
}

/// Mounts it anew where it is mounted already, and otherwise mounts it.
Strings mount_command(const WantedMount& wanted, const std::string& place,
                      const std::string& options) {
    Strings argv{"sh",
                 "-c",
                 R"(o=$1 d=$2; shift 2; mount -o "remount,$o" "$d" || mount -o "$o" "$@" "$d")",
                 "sh",
                 options,
                 place};
    if (wanted.types.size() == 1 && wanted.sources.size() == 1 && is_literal(wanted.types[0]) &&
        is_literal(wanted.sources[0])) {
        argv.insert(argv.end(), {"-t", wanted.types[0], wanted.sources[0]});
    }
    return argv;
}

}  // namespace

void translate_mount(Call& call) {
    const Flags flags{call.args, "0rs:t:o:O:e:E:f:F:"};
    if (flags.has("E")) throw NeedsNhc{"it acts when all is well"};
    if (flags.has("r") && flags.has("e")) throw NeedsNhc{"it has two actions"};
    const WantedMount wanted = read_wanted_mount(call, flags);
    if (wanted.places.empty()) throw NeedsNhc{"it names no mount point"};
    const std::string access = call.name == "check_fs_mount" ? "" : call.name.substr(15);
    for (const auto& encoded : wanted.places) {
        if (names_a_device(encoded)) {
            call.mistakes.push_back(fmt::format(
                "{} is no mount point, so this always fails; name the folder", encoded));
        }
        const std::string place = decode_mount_point(encoded);
        // All of the match strings must hold, and an entry takes one of each kind.
        const auto count = std::max({wanted.types.size(), wanted.sources.size(), std::size_t{1}});
        for (std::size_t i = 0; i < count; ++i) {
            Json& entry = call.add("fs.mounts", {{"path", place}});
            if (i < wanted.types.size()) entry.add("type", to_pattern(wanted.types[i]));
            if (i < wanted.sources.size()) entry.add("source", to_pattern(wanted.sources[i]));
            if (i == 0 && !access.empty()) entry.add("options", access);
            if (i == 0 && !wanted.options.empty()) {
                entry.add("option_list", one_or_many(to_patterns(wanted.options)));
            }
            if (!flags.has("r")) continue;
            const auto options = flags.last("O").value_or(access.empty() ? "defaults" : access);
            entry.add("repair", mount_command(wanted, place, options));
        }
    }
    call.handle(flags);
}

void translate_space(Call& call) {
    const std::string place = call.arg(0);
    if (names_a_device(place)) {
        call.mistakes.push_back(fmt::format(
            "{} is a device name, not a mount point, so this always passed; left out. Name the "
            "folder that it is mounted on",
            place));
        return;
    }
    const std::string kind = call.name.substr(9);
    const bool inodes = kind.starts_with('i');
    const auto amount = [&](const std::string& text, std::uint64_t less) -> Json {
        const auto percent = call.percent(text);
        const auto value = percent ? *percent : inodes ? call.count(text) : call.size(text);
        if (value < less) throw NeedsNhc{"its limit of 0 always fails"};
        if (percent) return fmt::format("{}%", std::min<std::uint64_t>(value - less, 100));
        if (inodes) return std::min<std::uint64_t>(value - less, INT64_MAX);
        return spell_kib(value - less);
    };
    Json& entry = call.add("fs.space", {{"path", place}});
    if (kind.ends_with("free")) {
        entry.add(inodes ? "min_free_inodes" : "min_free", amount(call.arg(1), 0));
    } else if (kind.ends_with("used")) {
        // NHC fails on reaching the limit, and df rounds a percentage up: 89.1% reaches 90%.
        entry.add(inodes ? "max_used_inodes" : "max_used", amount(call.arg(1), 1));
    } else {
        if (!call.arg(1).empty()) entry.add("min_" + kind, amount(call.arg(1), 0));
        if (!call.arg(2).empty()) entry.add("max_" + kind, amount(call.arg(2), 0));
    }
}

}  // namespace cluster_check::nhc
