#include "checks/named_path.h"

namespace cluster_check {

bool path_answered(const std::string& path, const Reply& reply, Verdict& verdict, Action action) {
    const bool dead = reply.error == Reply::expired || reply.error == ESTALE ||
                      reply.error == ENOTCONN || reply.error == EHOSTDOWN ||
                      reply.error == ESHUTDOWN;
    if (!dead) {
        std::ignore = reply.require(path);
        return true;
    }
    verdict.fail({
        .code = path_silent,
        .subject = path,
        .observed = reply.why(),
        .expected = "an answer at once",
        .remedies = {Who::admin, "Find the mount that it lies on, and revive its server.",
                     "cluster-check fs.mounts"},
        .action = action,
    });
    return false;
}

Problem missing_path(const std::string& path, const std::string& why) {
    return {
        .code = path_missing,
        .subject = path,
        .observed = "no such file or folder",
        .expected = "it exists" + why,
        .remedies = {Who::admin, "Restore it, or mount what holds it. See where the path breaks:",
                     "namei -l " + shell_quote(path)},
    };
}

}  // namespace cluster_check
