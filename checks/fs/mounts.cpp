#include "node/mounts.h"

#include <fcntl.h>
#include <sys/statfs.h>

#include "checks/check.h"
#include "core/lists.h"
#include "node/paths.h"
#include "sys/fd.h"

namespace cluster_check::fs_mounts {
namespace {

constexpr Param<Path> where{"path", "", "A mount point. With none: every network and FUSE mount.",
                            ParamInfo::target};
constexpr Param<Match> type{"type", "", "Its type, such as lustre or nfs*."};
constexpr Param<Match> source{"source", "", "Its device or server, such as server:/home."};
constexpr Param<Commas<Match>> options{
    "options", "", "Options that it must have, such as rw; after a !, must not."};
constexpr Param<Many<Match>> option_list{"option_list", "",
                                         "A pattern for all of its options, joined by commas."};
constexpr ParamInfo params[] = {where, type, source, options, option_list};

constexpr Code not_mounted{"not-mounted", "nothing is mounted there"};
constexpr Code wrong_type{"wrong-type", "the wrong kind of file system is mounted"};
constexpr Code wrong_source{"wrong-source", "the wrong file system is mounted"};
constexpr Code wrong_options{"wrong-options", "it is mounted with the wrong options"};
constexpr Code hung{"hung", "the mount does not answer"};
constexpr Code stale{"stale", "it is mounted, but unusable"};
constexpr Code codes[] = {not_mounted, wrong_type, wrong_source, wrong_options, hung, stale};

/// A shorter silence than this shows nothing about a mount.
constexpr Duration least_wait = 100ms;

/// Unlike stat, which a cache may answer, statfs goes to the server. The second argument is the
/// mount's id, so that a process still stuck on an earlier mount does not speak for a new one.
Reply touch_mount(const ProbeCall& call) {
    struct statfs info {};
    // A file system that does not know its size has answered all the same.
    const bool answered =
        ::statfs(call.args[0].c_str(), &info) == 0 || errno == ENOSYS || errno == EOPNOTSUPP;
    return {.error = answered ? 0 : errno};
}

/// Follows links, and wakes the automounter. Replies with the mount that is there then, or null.
Reply find_mount(const ProbeCall& call) {
    const sys::Fd folder{::open(call.args[0].c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
    if (!folder) return {.error = is_absent(errno) ? 0 : errno};
    const MountTable table = read_mounts_afresh(call.node);
    const Mount* const mount =
        table.at(call.node.readlink(fmt::format("/proc/self/fd/{}", folder.get())).text);
    if (mount == nullptr || mount->type == "autofs") return {};
    return {Json::array({mount->id, mount->path, mount->type, mount->source, mount->options})};
}

constexpr Probe touch_probe{"mount.touch", Probe::Runs::isolated, touch_mount};
constexpr Probe find_probe{"mount.find", Probe::Runs::isolated, find_mount};

/// Reports a reply that shows a fault. Returns false if it shows nothing either way.
bool judge_reply(const Mount& mount, const Reply& reply, Status status, Action action,
                 Verdict& verdict) {
    // A soft mount gives up by itself.
    constexpr int given_up[] = {ETIMEDOUT, EHOSTDOWN, EHOSTUNREACH};
    constexpr int faults[] = {ESTALE,       EIO,    ENOTCONN,  ESHUTDOWN, ECONNABORTED,
                              ECONNREFUSED, ENODEV, EREMOTEIO, ECOMM};
    const auto gave = [&](std::span<const int> errors) {
        return reply.value.is_null() && std::count(errors.begin(), errors.end(), reply.error) != 0;
    };
    const bool silent =
        (reply.error == Reply::expired && reply.waited() >= least_wait) || gave(given_up);
    if (!silent && !gave(faults)) return reply.error == 0;
    verdict.report(status,
                   {
                       .code = silent ? hung : stale,
                       .subject = mount.path,
                       .observed = mount.type.empty() ? reply.why()
                                                      : fmt::format("{}  ({} from {})", reply.why(),
                                                                    mount.type, mount.source),
                       .expected = "an answer from the file system",
                       .source = "statfs",
                       .remedies = {Who::admin,
                                    silent ? "Check the server and the network to it. If it is "
                                             "gone for good, detach the mount:"
                                           : "Check the server, or the file system's daemon. Then "
                                             "detach the mount, and mount it again:",
                                    "sudo umount --force --lazy " + shell_quote(mount.path)},
                       .action = action,
                   });
    return true;
}

void judge_description(const Context& context, const Mount& mount, Verdict& verdict) {
    const Settings& settings = context.settings;
    const auto differs = [&](const Code& code, const ParamInfo& param, const std::string& observed,
                             const std::string& expected, const char* advice) {
        verdict.fail({
            .code = code,
            .subject = settings[where],
            .observed = observed,
            .expected = expected + settings.cite(param),
            .source = read_mounts(context.node).source,
            .remedies = {Who::admin, advice, "findmnt --fstab " + shell_quote(mount.path)},
        });
    };
    const char* const remount = "Correct its entry, and mount it again.";
    if (const auto wanted = settings.find(type); wanted && !wanted->matches(mount.type)) {
        differs(wrong_type, type, mount.type, wanted->text(), remount);
    }
    if (const auto wanted = settings.find(source); wanted && !wanted->matches(mount.source)) {
        differs(wrong_source, source, mount.source, wanted->text(), remount);
    }
    for (const Pattern& wanted : settings.all(option_list)) {
        const std::string list = join(mount.options, ",");
        if (!wanted.matches(list))
            differs(wrong_options, option_list, list, wanted.text(), remount);
    }
    Strings unmet;
    for (const Pattern& wanted : settings.all(options)) {
        const bool found =
            std::any_of(mount.options.begin(), mount.options.end(),
                        [&](const std::string& option) { return wanted.finds(option); });
        if (found == wanted.negated()) unmet.push_back(wanted.text());
    }
    if (unmet.empty()) return;
    differs(wrong_options, options, join(mount.options, ","), join(unmet, ","),
            mount.has_option("ro")
                ? "A file system turns read-only after errors, so read dmesg first. Then "
                  "correct its entry, and mount it again."
                : remount);
}

void run_one(const Context& context, const std::string& path, Verdict& verdict) {
    const Node& node = context.node;
    const MountTable& table = read_mounts(node);
    std::optional<Mount> mount;
    if (const Mount* listed = table.at(path)) mount = *listed;
    if ((!mount || mount->type == "autofs") && !node.captured()) {
        const Mount* const above = table.holding(path);
        const Reply found = node.probe(find_probe, {path, above == nullptr ? "" : above->id});
        if (!judge_reply({.path = path}, found, Status::fail, Action::drain, verdict)) {
            throw Unreadable{fmt::format("{}: {}", path, found.why())};
        }
        if (found.error != 0) return;
        mount.reset();
        if (const auto& parts = found.value.items(); !parts.empty()) {
            mount = Mount{parts[0].text(), parts[1].text(), parts[2].text(), parts[3].text(), "",
                          parts[4].texts()};
        }
    }
    if (!mount) {
        const Mount* const above = table.holding(path);
        verdict.summary(path + " is not mounted");
        return verdict.fail({
            .code = not_mounted,
            .subject = path,
            .observed = above == nullptr ? "no mount"
                                         : fmt::format("no mount; the path lies on {} ({})",
                                                       above->path, above->type),
            .expected = "a mount" + context.settings.cite(where),
            .source = table.source,
            .remedies = {Who::admin, "Mount it.", "sudo mount " + shell_quote(path)},
        });
    }
    verdict.fact("type", mount->type);
    if (mount->is_network()) verdict.fact("source", mount->source);
    verdict.summary(fmt::format("{} mounted ({})", path, mount->type));
    judge_description(context, *mount, verdict);
    if (node.captured()) return verdict.note("a captured tree cannot show whether it answers");
    const Strings call{mount->path, mount->id};
    const Reply reply = probe_paths(node, touch_probe, {&call, 1}).front();
    if (!judge_reply(*mount, reply, Status::fail, Action::drain, verdict))
        verdict.unknown(path, reply.why());
}

/// One that an ordinary user made, such as an sshfs, is no fault of the node's.
bool is_a_users(const Mount& mount) {
    return mount.type.starts_with("fuse") && !mount.has_option("user_id=0") &&
           std::any_of(mount.options.begin(), mount.options.end(),
                       [](auto& o) { return o.starts_with("user_id="); });
}

/// NFS mounts a server's snapshot when it is entered, and it goes stale when the server drops it.
bool is_snapshot(const Mount& mount) {
    return contains(mount.path, "/.snapshot/") || contains(mount.path, "/.zfs/snapshot/");
}

/// The caller has no right to it, or no valid Kerberos ticket.
bool is_barred(int error) {
    constexpr int refusals[] = {EACCES, EPERM, ENOKEY, EKEYEXPIRED, EKEYREVOKED, EKEYREJECTED};
    return is_absent(error) || is_among(error, refusals);
}

bool can_hang(const Mount& mount) {
    if (is_snapshot(mount)) return false;
    return mount.is_network() ||
           ((mount.type == "fuse" || mount.type.starts_with("fuse.")) && !is_a_users(mount));
}

void run_all(const Node& node, Verdict& verdict) {
    std::vector<Mount> mounts = read_mounts(node).mounts;
    std::erase_if(mounts, [](const Mount& mount) { return !can_hang(mount); });
    verdict.metric("network_mounts", mounts.size());
    if (mounts.empty()) throw Skip{"no network mounts"};
    const std::string counted = plural(mounts.size(), "network mount");
    if (node.captured()) throw Skip{counted + ", which a captured tree cannot try"};

    std::vector<Strings> calls;
    for (const Mount& mount : mounts) calls.push_back({mount.path, mount.id});
    const auto replies = node.probe_each(touch_probe, calls, {});
    std::size_t answered = 0;
    std::size_t barred = 0;
    for (std::size_t i = 0; i < mounts.size(); ++i) {
        const Reply& reply = replies[i];
        if (reply.error == 0) ++answered;
        // Nobody has said that jobs need it, and its server is shared: no reason to drain.
        if (judge_reply(mounts[i], reply, is_a_users(mounts[i]) ? Status::warn : Status::fail,
                        Action::none, verdict)) {
            continue;
        }
        if (is_barred(reply.error)) {
            ++barred;
            verdict.note(
                fmt::format("{} is out of this user's reach: {}", mounts[i].path, reply.why()));
        } else {
            verdict.unknown(mounts[i].path, reply.why());
        }
    }
    if (barred == mounts.size()) throw Skip{counted + ", out of this user's reach"};
    verdict.summary(fmt::format("{} of {} answered", answered, counted));
}

void run(const Context& context, Verdict& verdict) {
    if (const auto path = context.settings.find(where)) return run_one(context, *path, verdict);
    run_all(context.node, verdict);
}

void validate(const Settings& settings) {
    settings.require_for({type, source, options, option_list}, where);
}

/// Whether it comes and goes with its users, so that a healthy node may lack it.
bool is_passing(const MountTable& table, const Mount& mount) {
    for (const char* place :
         {"/run/", "/media/", "/var/lib/kubelet/", "/var/lib/docker/", "/var/lib/containers/"}) {
        if (mount.path.starts_with(place)) return true;
    }
    for (const Mount* above = &mount; above->path != "/";) {
        above = table.holding(dir_name(above->path));
        if (above == nullptr) break;
        // Like the automounter, NFS mounts what lies within an export when it is entered.
        const bool within_export =
            mount.type.starts_with("nfs") && above->path != "/" && above->type == mount.type &&
            mount.source == above->source + mount.path.substr(above->path.size());
        if (above->type == "autofs" || within_export) return true;
    }
    return is_a_users(mount) || is_snapshot(mount);
}

std::vector<Pin> baseline(const Context& context) {
    const MountTable& table = read_mounts(context.node);
    std::vector<Pin> pins;
    for (const Mount& mount : table.mounts) {
        const bool disk = mount.source.starts_with("/dev/") &&
                          !mount.source.starts_with("/dev/loop") && mount.root == "/";
        if ((!disk && !mount.is_network()) || is_passing(table, mount)) continue;
        Json entry = Json::object({{"path", mount.path}, {"type", literal_pattern(mount.type)}});
        // A disk's device name can change from one boot to the next.
        if (!disk) entry.add("source", literal_pattern(mount.source));
        if (mount.has_option("rw")) entry.add("options", "rw");
        pins.push_back({disk ? "A local disk." : "A network mount.", entry});
    }
    if (!pins.empty()) pins.push_back({"Any other network mount must answer too.", Json::object()});
    return pins;
}

constexpr Manual manual{
    .symptoms = R"(
Jobs and logins hang in state D, or fail with 'Stale file handle', while the mount table looks fine.
df never returns. Output lands on the local disk, under a mount point with nothing mounted on it.)",
    .cause = R"(
A file server or the network to it is down, a client was evicted, a file system's daemon died, or
the mount failed at boot.)",
    .reads = R"(
/proc/self/mountinfo. Then each mount is asked for its size (statfs) from another process, so one
that hangs fails alone and the run ends on time. A process that cannot even be killed is noted in the
state folder, and later runs report it instead of adding another.

A path that is named is reached through links and the automounter, and its failure drains the node.
With no path, every network and FUSE mount is tried, and a failure is only reported. Naming paths
replaces that sweep; add an entry without one to keep it. Asking an automounted file system counts as
using it, so frequent runs keep it from expiring.)",
    .cures = R"(
Bring the server back; a hard NFS mount then recovers by itself. Otherwise detach it and mount it anew:

    sudo umount --force --lazy PATH && sudo mount PATH)",
};

}  // namespace

extern constexpr Check check{
    .id = "fs.mounts",
    .summary = "File systems are mounted, and answer",
    .scope = Scope::node,
    .cost = Cost::prolog,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .baseline = baseline,
};

}  // namespace cluster_check::fs_mounts
