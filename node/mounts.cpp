#include "node/mounts.h"

#include <algorithm>

#include "core/lists.h"
#include "node/files.h"

namespace cluster_check {
namespace {

/// The kernel writes a blank, tab, newline or backslash as "\040" and so on.
std::string unescaped(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto code = text[i] == '\\' && i + 3 < text.size()
                              ? to_unsigned(text.substr(i + 1, 3), 8)
                              : std::nullopt;
        result += code ? static_cast<char>(*code) : text[i];
        if (code) i += 3;
    }
    return result;
}

void add_options(Mount& mount, std::string_view options) {
    for (const auto option : split(options, ',')) {
        if (!mount.has_option(option)) mount.options.push_back(unescaped(option));
    }
    // After an error, a file system is read-only under a mount that still says rw.
    if (mount.has_option("ro")) std::erase(mount.options, "rw");
}

/// "ID PARENT DEVICE ROOT PATH OPTIONS [TAG...] - TYPE SOURCE OPTIONS". SOURCE may be empty.
std::optional<Mount> parse_mountinfo_line(std::string_view line) {
    const auto fields = split(line, ' ');
    const auto dash = std::find(fields.begin(), fields.end(), "-");
    if (dash - fields.begin() < 6 || fields.end() - dash < 4) return std::nullopt;
    Mount mount{std::string{fields[0]}, unescaped(fields[4]), unescaped(dash[1]),
                unescaped(dash[2]), unescaped(fields[3])};
    add_options(mount, fields[5]);
    add_options(mount, dash[3]);
    return mount;
}

/// "SOURCE PATH TYPE OPTIONS 0 0".
std::optional<Mount> parse_mounts_line(std::string_view line) {
    const auto fields = split(line, ' ');
    if (fields.size() < 4) return std::nullopt;
    Mount mount{"", unescaped(fields[1]), unescaped(fields[2]), unescaped(fields[0]), "/"};
    add_options(mount, fields[3]);
    return mount;
}

}  // namespace

MountTable read_mounts_afresh(const Node& node) {
    MountTable table{"/proc/self/mountinfo"};
    auto text = find_text(node, table.source);
    const auto parse = text ? parse_mountinfo_line : parse_mounts_line;
    if (!text) text = read_text(node, table.source = "/proc/mounts");
    const auto rows = lines(*text);
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
        if (auto mount = parse(*row)) table.mounts.push_back(std::move(*mount));
    }
    if (table.mounts.empty()) throw malformed(table.source, *text, "a mount table");
    // The last line for a path is the mount on top; reversed and sorted stably, it comes first.
    auto& mounts = table.mounts;
    std::stable_sort(mounts.begin(), mounts.end(),
                     [](const Mount& a, const Mount& b) { return a.path < b.path; });
    mounts.erase(std::unique(mounts.begin(), mounts.end(),
                             [](const Mount& a, const Mount& b) { return a.path == b.path; }),
                 mounts.end());
    return table;
}

bool Mount::has_option(std::string_view option) const { return is_among(option, options); }

bool Mount::is_network() const {
    constexpr std::string_view types[] = {
        "9p",     "afs",   "beegfs",  "ceph",  "ceph-fuse", "cifs",   "daos",    "dfuse",
        "dvs",    "fhgfs", "gcsfuse", "gfs2",  "glusterfs", "gpfs",   "juicefs", "lustre",
        "mfs",    "nfs",   "nfs4",    "ocfs2", "orangefs",  "panfs",  "pvfs2",   "quobyte",
        "rclone", "s3fs",  "smb3",    "smbfs", "sshfs",     "wekafs",
    };
    std::string_view name = type;
    if (name.starts_with("fuse.")) name.remove_prefix(5);
    return std::find(std::begin(types), std::end(types), name) != std::end(types) ||
           (type == "fuse" && source == "cvmfs2");
}

const Mount* MountTable::at(std::string_view path) const {
    const auto found =
        std::lower_bound(mounts.begin(), mounts.end(), path,
                         [](const Mount& mount, std::string_view key) { return mount.path < key; });
    return found != mounts.end() && found->path == path ? &*found : nullptr;
}

const Mount* MountTable::holding(std::string_view path) const {
    for (; path.starts_with('/'); path = dir_name(path)) {
        if (const Mount* mount = at(path)) return mount;
        if (path == "/") break;
    }
    return nullptr;
}

const MountTable& read_mounts(const Node& node) { return node.once(read_mounts_afresh); }

}  // namespace cluster_check
