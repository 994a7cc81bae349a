#include "checks/mpi/hostfile_ssh.h"

#include "core/nodeset.h"
#include "node/commands.h"

namespace cluster_check::mpi_hostfile {
namespace {

constexpr std::size_t logins_at_once = 64;

struct Failures {
    Code code;
    Strings names;
    std::string first_complaint;
    std::string first_login;
};

std::string login_of(const Host& host) {
    return host.user.empty() ? host.name : host.user + "@" + host.name;
}

Command login_command(Strings argv, const Host& host, Duration timeout) {
    const auto seconds = std::max<std::int64_t>(1, timeout / 1s);
    argv.insert(argv.end(),
                {"-n", "-o", "BatchMode=yes", "-o", fmt::format("ConnectTimeout={}", seconds), "--",
                 login_of(host), "true"});
    return {argv};
}

/// ssh's own words come last, after any banner.
std::string last_words(const Finished& finished) {
    const auto said = lines(trim(finished.err));
    return said.empty() || finished.end != Finished::End::exited ? "ssh " + finished.how_it_ended()
                                                                 : shortened(said.back(), 200);
}

Remedy cure_for(const Failures& failures) {
    const std::string login = shell_quote(failures.first_login);
    if (failures.code.name == ssh_denied.name) {
        return {
            Who::user,
            "Install your key there (ssh-keygen makes one); with a shared home, once is enough. "
            "Some sites let you in only while you have a job on the node.",
            "ssh-copy-id " + login};
    }
    if (failures.code.name == ssh_host_key.name) {
        return {Who::user, "Log in to each once, and check its key before you accept it.",
                fmt::format("ssh {} true", login)};
    }
    return {Who::user, "See where it stops, or take those hosts out of the file.",
            fmt::format("ssh -v {} true", login)};
}

}  // namespace

Strings try_logins(const Node& node, std::span<const Host> hosts, const Strings& ssh,
                   Duration timeout, Verdict& verdict) {
    Failures groups[] = {{ssh_denied}, {ssh_host_key}, {ssh_failed}};
    Strings reached;
    Strings untried;
    for (std::size_t start = 0; start < hosts.size(); start += logins_at_once) {
        const auto batch = hosts.subspan(start, std::min(logins_at_once, hosts.size() - start));
        std::vector<Command> commands;
        for (const Host& host : batch) commands.push_back(login_command(ssh, host, timeout));
        // Time beyond ssh's own limit lets it say why. Once a login was cut short, none is left.
        const auto ends = untried.empty()
                              ? run_programs(node, commands, timeout * 3 / 2 + 1s)
                              : std::vector(batch.size(), Finished{Finished::End::timed_out});
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const Finished& end = ends[i];
            if (end.end == Finished::End::not_started) {
                throw Unreadable{fmt::format("{} {}", ssh[0], end.how_it_ended())};
            }
            if (end.succeeded() || (end.end == Finished::End::timed_out && end.took < timeout)) {
                (end.succeeded() ? reached : untried).push_back(batch[i].name);
                continue;
            }
            Failures& group = groups[contains(end.err, "Permission denied")       ? 0
                                     : contains(end.err, "Host key verification") ? 1
                                                                                  : 2];
            if (group.names.empty()) group = {group.code, {}, last_words(end), login_of(batch[i])};
            group.names.push_back(batch[i].name);
        }
    }
    for (const Failures& group : groups) {
        if (group.names.empty()) continue;
        verdict.fail({group.code, fold_names(group.names), group.first_complaint,
                      "a login that asks nothing", shell_join(ssh), cure_for(group)});
    }
    if (!untried.empty()) verdict.unknown(fold_names(untried), "no time was left to log in");
    return reached;
}

}  // namespace cluster_check::mpi_hostfile
