#include "tests/support/fake_node.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/pattern.h"
#include "node/state.h"
#include "sys/files.h"
#include "sys/state_folder.h"

namespace cluster_check {

FakeNode::FakeNode() { items_["/"] = {{.mode = S_IFDIR | 0755}}; }

FakeNode FakeNode::typical(unsigned cpus) {
    FakeNode node;
    const std::string all = fmt::format("0-{}", cpus - 1);
    node.file("/sys/devices/system/cpu/online", all)
        .file("/proc/sys/kernel/hostname", "cn001\n")
        .file("/proc/uptime", "100000.00 0.00\n")
        .file("/proc/loadavg", "0.10 0.20 0.30 1/200 4321\n")
        .file("/proc/meminfo",
              "MemTotal: 67108864 kB\nMemFree: 60000000 kB\nMemAvailable: 62000000 kB\n"
              "SwapTotal: 0 kB\nSwapFree: 0 kB\nCommitLimit: 33554432 kB\nCommitted_AS: 1048576 "
              "kB\n");
    node.limit("open files", 1024, 524288)
        .limit("processes", 250000, 250000)
        .limit("locked memory", 8 * MiB, 8 * MiB)
        .limit("stack size", 8 * MiB, unlimited)
        .limit("data size", unlimited, unlimited)
        .limit("address space", unlimited, unlimited);
    node.status("Uid", "1000 1000 1000 1000")
        .status("Gid", "1000 1000 1000 1000")
        .status("VmSize", "8192 kB")
        .status("VmData", "1024 kB")
        .status("CapEff", "0000000000000000")
        .status("Seccomp", "0")
        .status("Cpus_allowed_list", all);
    node.mount("/", "ext4", "/dev/sda1").mount("/proc", "proc").process(1, "systemd");
    return node;
}

FakeNode& FakeNode::put(const std::string& path, Item item) {
    forget_gathered();
    // A path through a link lands where the link leads, as it would on a disk.
    const std::string above{dir_name(path)};
    if (locate(above).error != 0) folder(above);
    const std::string parent = locate(above).text;
    items_[fmt::format("{}/{}", parent == "/" ? "" : parent, base_name(path))] = std::move(item);
    return *this;
}

FakeNode& FakeNode::file(const std::string& path, std::string_view text, std::uint32_t mode) {
    return put(path, {{.mode = S_IFREG | mode, .size = text.size()}, std::string{text}});
}

FakeNode& FakeNode::folder(const std::string& path) {
    return put(path, {{.mode = S_IFDIR | 0755}});
}

FakeNode& FakeNode::link(const std::string& path, const std::string& target) {
    return put(path, {{.mode = S_IFLNK | 0777}, target});
}

FakeNode& FakeNode::broken(const std::string& path, int error) {
    return put(path, {{.mode = S_IFREG}, "", error});
}

FakeNode& FakeNode::remove(const std::string& path) {
    forget_gathered();
    const std::string place = items_.contains(path) ? path : locate(path).text;
    std::erase_if(items_, [&](const auto& item) {
        return !place.empty() && (item.first == place || item.first.starts_with(place + "/"));
    });
    return *this;
}

FakeNode& FakeNode::info(const std::string& path, FileInfo info) {
    items_.at(locate(path).text).info = info;
    return *this;
}

FakeNode& FakeNode::put_line(const std::string& path, const std::string& start,
                             const std::string& rest) {
    const std::string old = read(path).text;
    std::string text;
    for (const auto line : lines(old)) {
        if (!line.starts_with(start)) text.append(line).append("\n");
    }
    return file(path, text + start + rest + "\n");
}

FakeNode& FakeNode::variable(const std::string& name, const std::string& value) {
    forget_gathered();
    variables_[name] = value;
    return *this;
}

FakeNode& FakeNode::limit(const std::string& name, std::uint64_t soft, std::uint64_t hard) {
    return put_line("/proc/self/limits", fmt::format("Max {} ", name),
                    fmt::format("  {}  {}  units", format_count(soft), format_count(hard)));
}

FakeNode& FakeNode::status(const std::string& name, const std::string& value) {
    return put_line("/proc/self/status", name + ":\t", value);
}

FakeNode& FakeNode::root() { return status("Uid", "0 0 0 0").status("CapEff", "000001ffffffffff"); }

FakeNode& FakeNode::mount(const std::string& path, const std::string& type,
                          const std::string& source, const std::string& options) {
    return put_line("/proc/self/mountinfo", fmt::format("{} ", ++mounts_),
                    fmt::format("1 0:1 / {} rw shared:1 - {} {} {}", path, type, source, options));
}

FakeNode& FakeNode::process(int pid, const std::string& name, std::uint64_t uid, char state,
                            std::uint64_t threads) {
    const std::string at = fmt::format("/proc/{}/", pid);
    return file(at + "stat",
                fmt::format("{} ({}) {} 1 {} {} 0 -1 0 0 0 0 0 0 0 0 0 20 0 {} 0 100 4096 1 0", pid,
                            name.substr(0, 15), state, pid, pid, threads))
        .file(at + "status", fmt::format("Name:\t{0}\nUid:\t{1}\t{1}\t{1}\t{1}\n", name, uid))
        .file(at + "cmdline", name + '\0');
}

FakeNode& FakeNode::answer(std::string_view probe, Reply reply) {
    return answer(probe, [reply = std::move(reply)](const Strings&) { return reply; });
}

FakeNode& FakeNode::answer(std::string_view probe, Prober prober) {
    forget_gathered();
    probers_[std::string{probe}] = std::move(prober);
    return *this;
}

FakeNode& FakeNode::command(const std::string& glob, Finished finished) {
    forget_gathered();
    commands_.emplace(commands_.begin(), glob, std::move(finished));
    return *this;
}

FakeNode& FakeNode::as_captured() {
    captured_ = true;
    return *this;
}

Answer FakeNode::locate(std::string_view path) const {
    const auto reader = [&](const std::string& step, std::string& target) {
        const auto item = items_.find(step);
        if (item == items_.end()) return ENOENT;
        target = item->second.text;
        return S_ISLNK(item->second.info.mode) ? 0 : EINVAL;
    };
    Answer place;
    place.error = sys::resolve_path(path, reader, place.text);
    return place;
}

Answer FakeNode::read(const std::string& path) const {
    const Answer place = locate(path);
    if (place.error != 0) return {.error = place.error};
    const Item& item = items_.at(place.text);
    return {item.text, S_ISDIR(item.info.mode) ? EISDIR : item.error};
}

Listing FakeNode::list(const std::string& path) const {
    const Answer place = locate(path);
    if (place.error != 0) return {.error = place.error};
    const Item& item = items_.at(place.text);
    if (!S_ISDIR(item.info.mode)) return {.error = item.error != 0 ? item.error : ENOTDIR};
    Listing listing;
    for (auto at = items_.upper_bound(place.text);
         at != items_.end() && at->first.starts_with(place.text); ++at) {
        if (dir_name(at->first) == place.text) listing.names.emplace_back(base_name(at->first));
    }
    std::sort(listing.names.begin(), listing.names.end(), natural_less);
    return listing;
}

Answer FakeNode::readlink(const std::string& path) const {
    const Answer parent = locate(dir_name(path));
    const auto item =
        items_.find(fmt::format("{}/{}", parent.text == "/" ? "" : parent.text, base_name(path)));
    if (parent.error != 0 || item == items_.end()) return {.error = ENOENT};
    return S_ISLNK(item->second.info.mode) ? Answer{item->second.text} : Answer{.error = EINVAL};
}

FileInfo FakeNode::stat(const std::string& path) const {
    const Answer place = locate(path);
    return place.error != 0 ? FileInfo{.error = place.error} : items_.at(place.text).info;
}

Reply FakeNode::reply_to(const Probe& probe, const Strings& args) const {
    if (captured_ && !probe.files_only) return {.error = Reply::not_captured};
    if (const auto prober = probers_.find(probe.name); prober != probers_.end())
        return prober->second(args);
    if (probe.files_only) return call_probe(probe, {*this, args, sys::never, "", {}});
    if (probe.name == recall_probe_name) return {records_[args[0]]};
    if (probe.name == remember_probe_name) {
        records_[args[0]] = Json::parse(args[1]);
        return {};
    }
    if (probe.name == "env") {
        return {variables_.contains(args[0]) ? Json{variables_.at(args[0])} : Json{}};
    }
    if (probe.name == "env.names") {
        Strings names;
        for (const auto& [name, value] : variables_) {
            if (glob_matches(args[0], name)) names.push_back(name);
        }
        return {names};
    }
    if (probe.name == command_probe_name) {
        const std::string line =
            join({std::find(args.begin(), args.end(), "--") + 1, args.end()}, " ");
        for (const auto& [glob, finished] : commands_) {
            if (glob_matches(glob, line)) return reply_of(finished);
        }
        return reply_of(Finished{.code = ENOENT});
    }
    return {"the test gave no answer for " + probe_key(probe.name, args), ENOSYS};
}

std::vector<Reply> FakeNode::probe_each(const Probe& probe, std::span<const Strings> calls,
                                        std::optional<Duration>) const {
    std::vector<Reply> replies;
    for (const Strings& args : calls) replies.push_back(reply_to(probe, args));
    return replies;
}

Finished exited(int status, std::string out, std::string err) {
    return {Finished::End::exited, status, std::move(out), std::move(err)};
}

}  // namespace cluster_check
