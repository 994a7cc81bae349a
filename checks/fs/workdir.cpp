#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "checks/check.h"
#include "checks/mpi/hostfile_source.h"
#include "node/mounts.h"
#include "sys/fd.h"

namespace cluster_check::fs_workdir {
namespace {

constexpr Param<Path> where{"path", "", "Judge this folder instead of the working one.",
                            ParamInfo::target};
constexpr Param<Time> within{"within", "2s", "How long the folder may take to answer."};
constexpr ParamInfo params[] = {where, within};

constexpr Code not_writable{"not-writable", "the working folder is not writable"};
constexpr Code full{"full", "there is no room in the working folder"};
constexpr Code gone{"gone", "the working folder is gone"};
constexpr Code hung{"hung", "the working folder does not answer"};
constexpr Code not_shared{"not-shared", "the working folder is on this node only"};
constexpr Code codes[] = {not_writable, full, gone, hung, not_shared};

constexpr Tolerance tolerances[] = {{"*", Compare::everywhere}};

/// Writes to a file that has no name, so nothing is left even if we are killed. Only a write shows
/// a full quota. Where there are no such files, as on NFS, the permissions must do.
int write_unnamed(int folder) {
    const sys::Fd file{::openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)};
    if (!file) return errno == ENOSPC || errno == EDQUOT || errno == EROFS ? errno : 0;
    std::signal(SIGXFSZ, SIG_IGN);
    return sys::write_all(file.get(), "x");
}

int why_not_writable(int folder, const struct stat& info, bool write) {
    struct statvfs room {};
    if (::faccessat(folder, ".", W_OK | X_OK, AT_EACCESS) != 0) return errno;
    if (info.st_nlink == 0) return ENOENT;
    if (::fstatvfs(folder, &room) != 0) return errno;
    if (room.f_blocks > 0 && (::geteuid() == 0 ? room.f_bfree : room.f_bavail) == 0) return ENOSPC;
    return write ? write_unnamed(folder) : 0;
}

/// The arguments are the folder, "write" or "look", and its path, which only keys the answer.
Reply try_folder(const ProbeCall& call) {
    const sys::Fd folder{::open(call.args[0].c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
    struct stat info {};
    if (!folder || ::fstat(folder.get(), &info) != 0) return {Json::object({{"error", errno}})};
    return {Json::object({
        {"error", why_not_writable(folder.get(), info, call.args[1] == "write")},
        {"path", call.node.readlink(fmt::format("/proc/self/fd/{}", folder.get())).text},
        {"inode", info.st_ino},
    })};
}

constexpr Probe local_probe{"workdir", Probe::Runs::here, try_folder};
constexpr Probe remote_probe{"workdir", Probe::Runs::isolated, try_folder};

/// Kinds that are surely this node's own, and that do not hang while the node works at all.
bool is_local(const Mount* mount) {
    constexpr std::string_view kinds[] = {"ext2", "ext3",  "ext4",  "xfs",     "btrfs",
                                          "zfs",  "tmpfs", "ramfs", "overlay", "rootfs"};
    return mount != nullptr && std::count(std::begin(kinds), std::end(kinds), mount->type) != 0;
}

Problem describe(int error, const std::string& path) {
    const std::string quoted = shell_quote(path);
    const auto problem = [&](const Code& code, const char* advice, const std::string& command) {
        return Problem{code,
                       path,
                       error_text(error),
                       "a folder that output can be written to",
                       path,
                       Remedy{Who::user, advice, command}};
    };
    if (error == ENOSPC || error == EDQUOT) {
        return problem(full, "Delete files, or work elsewhere.",
                       error == EDQUOT ? "quota -s" : "df -h " + quoted);
    }
    if (is_absent(error) || error == ESTALE) {
        return problem(gone, "It was removed or replaced. Enter it again, or make it anew.",
                       fmt::format("mkdir -p {0} && cd {0}", quoted));
    }
    return problem(not_writable,
                   "Start jobs in a folder of your own, such as your home or scratch.",
                   "ls -ld " + quoted);
}

/// Nodes that see the same folder give the same facts; a local folder is never the same one.
void record_identity(const Mount* mount, const std::string& path, const Json& inode,
                     Verdict& verdict) {
    const bool shared = mount != nullptr && mount->is_network();
    verdict.fact("path", path);
    verdict.fact("shared", shared);
    if (shared) {
        verdict.fact("source", mount->source);
        verdict.fact("inode", inode.to_string());  // As text, so that no tolerance applies.
    }
    verdict.summary(fmt::format("{} writable{}", shortened(path, 60), shared ? " and shared" : ""));
}

void run(const Context& context, Verdict& verdict) {
    const Node& node = context.node;
    if (node.captured()) throw Skip{"needs a live node"};
    const auto given = context.settings.find(where);
    // The kernel answers this from memory, even if the folder hangs.
    std::string path = given ? *given : node.readlink("/proc/self/cwd").text;
    const bool needed = given || context.job.planned();
    const Status status = needed ? Status::fail : Status::warn;

    const bool safe = !needed && is_local(read_mounts(node).holding(path));
    const Reply reply = node.probe(safe ? local_probe : remote_probe,
                                   {given.value_or("."), needed ? "write" : "look", path},
                                   context.settings[within]);
    if (reply.error == Reply::expired && reply.waited() >= 100ms) {
        return verdict.report(
            status,
            {hung, path, reply.why(), "an answer from the file system", path,
             Remedies{Remedy{Who::user, "Work on another file system."},
                      Remedy{Who::admin, "See which mount hangs.", "cluster-check fs.mounts"}}});
    }
    const Json& answer = reply.require(path);
    path = answer["path"].text_or(path);
    const Mount* const mount = read_mounts(node).holding(path);
    auto error = static_cast<int>(answer["error"].integer());
    // Root has permission everywhere, but can create nothing in these.
    if (error == 0 && mount != nullptr && (mount->type == "proc" || mount->type == "sysfs"))
        error = EROFS;
    if (is_absent(error) && path.ends_with(" (deleted)")) path.erase(path.rfind(' '));
    if (error != 0) return verdict.report(status, describe(error, path));

    record_identity(mount, path, answer["inode"], verdict);
    if (!is_local(mount) || !mpi_hostfile::spans_nodes(context)) return;
    verdict.warn({
        .code = not_shared,
        .subject = path,
        .observed = fmt::format("on {} ({})", mount->path, mount->type),
        .expected = "a shared file system, for a job over several nodes",
        .source = read_mounts(node).source,
        .remedies = {Who::user,
                     "Unless this node exports the folder, work on a shared file system or copy "
                     "the job's files to each node."},
    });
}

constexpr Manual manual{
    .symptoms = R"(
A job or a profiler runs to its end and cannot save its results. Or ranks on other nodes cannot
find their input, or the shell hangs on every command.)",
    .cause = R"(
Jobs start in the folder that they were submitted from. It may be someone else's, mounted read-only
on compute nodes, over its quota, deleted meanwhile, or on a disk that only one node has.)",
    .reads = R"(
The folder's permissions and free space. For a planned job or a 'path' it also writes one byte to a
file that has no name, where the file system allows that; nothing is left behind. Only then is a
finding a failure: a prologue or a daemon often starts in a folder that it cannot write to.

Nodes that see the same shared folder have equal facts 'path', 'source' and 'inode', so a fleet
shows one that does not. 'shared' is false on a local disk.)",
    .cures = R"(
Submit from a folder of your own on a shared file system. To compare nodes:

    cluster-check fleet -w NODES fs.workdir --set fs.workdir.path="$PWD")",
};

}  // namespace

extern constexpr Check check{
    .id = "fs.workdir",
    .summary = "The working folder is writable",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = for_any_job,
    .tolerances = tolerances,
};

}  // namespace cluster_check::fs_workdir
