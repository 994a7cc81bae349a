#include "runner/site.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>

#include "node/live.h"
#include "runner/errand.h"
#include "sys/fd.h"
#include "sys/files.h"
#include "sys/system.h"
#include "sys/trust.h"

namespace cluster_check {
namespace {

constexpr std::uint64_t largest_config = 4 * MiB;
constexpr std::string_view site_folder = "/etc/cluster-check";

Json config_from(int fd, const std::string& path, sys::Deadline deadline) {
    std::string bytes;
    if (const int error = fd < 0 ? errno : sys::read_all(fd, bytes, largest_config, deadline)) {
        throw BadInput{fmt::format(
            "{}: {}", path,
            error == EFBIG ? "larger than the limit of 4 MiB for a config" : error_text(error))};
    }
    return Json::object(
        {{"path", path}, {"text", at_place(path, [&] { return plain_text(bytes); })}});
}

Json read_config(const std::string& path) {
    const std::string why = sys::why_untrusted(path, sys::Owners::root);
    const sys::Fd file{::open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC)};
    if (file && !why.empty() && path != "/dev/null") {
        throw BadInput{
            fmt::format("{}: refused: a config for root must be root's alone, but {}", path, why)};
    }
    return config_from(file.get(), path, sys::never);
}

/// Whether a file in one of the usual places is there. Throws Unreadable if that cannot be told.
bool is_there(const std::string& path) {
    if (::access(path.c_str(), R_OK) == 0) return true;
    if (is_absent(errno)) return false;
    throw Unreadable{fmt::format("cannot read {}: {}", path, error_text(errno))};
}

/// Without hidden files, or what editors and package managers leave behind.
Strings files_in(const std::string& folder) {
    Strings names;
    if (const int error = sys::list_folder(folder, names)) {
        throw Unreadable{fmt::format("cannot read {}: {}", folder, error_text(error))};
    }
    std::sort(names.begin(), names.end());
    Strings paths;
    for (const auto& name : names) {
        constexpr std::string_view leftovers[] = {".*",     "#*",       "*~",       "*.bak",
                                                  "*.orig", "*.dpkg-*", "*.rpmnew", "*.rpmsave"};
        if (std::none_of(std::begin(leftovers), std::end(leftovers),
                         [&](auto glob) { return glob_matches(glob, name); })) {
            paths.push_back(fmt::format("{}/{}", folder, name));
        }
    }
    return paths;
}

Json read_site_configs() {
    Json files = Json::array();
    if (const auto main = fmt::format("{}/config.toml", site_folder); is_there(main)) {
        files.push(read_config(main));
    }
    if (const auto more = fmt::format("{}/conf.d", site_folder); is_there(more)) {
        for (const auto& path : files_in(more)) {
            if (path.ends_with(".toml") && is_there(path)) files.push(read_config(path));
        }
    }
    return files;
}

std::string user_config_path() {
    std::string folder = sys::own_variable("XDG_CONFIG_HOME");
    if (!folder.starts_with('/')) folder = sys::own_variable("HOME") + "/.config";
    return folder + "/cluster-check/config.toml";
}

Json find_plugins(const std::string& folder) {
    Json paths = Json::array();
    for (const auto& path : files_in(sys::absolute_path(folder))) {
        // A dangling link stays in, so that a plugin that has gone missing is an error.
        struct stat info {};
        if (::stat(path.c_str(), &info) != 0 ||
            (S_ISREG(info.st_mode) && (info.st_mode & 0111) != 0)) {
            paths.push(path);
        }
    }
    return paths;
}

Json name_of_tree(const std::string& root) {
    const SysrootNode tree{root};
    if (const int error = tree.list("/").error) {
        throw BadInput{fmt::format("--sysroot {}: {}", root, error_text(error))};
    }
    if (!exists(tree, "/sys") && !exists(tree, "/proc")) {
        throw BadInput{fmt::format("--sysroot {}: it has neither sys/ nor proc/", root)};
    }
    for (const char* path : {"/proc/sys/kernel/hostname", "/etc/hostname"}) {
        if (const auto name = peek_text(tree, path); name && !name->empty())
            return cut(*name, '\n').first;
    }
    std::string folder;
    sys::resolve_path(sys::absolute_path(root), sys::read_link, folder);
    return folder.size() > 1 ? base_name(folder) : "sysroot";
}

Result trouble_with(const std::string& what, const std::string& why) {
    return {
        .check = "setup." + what,
        .scope = Scope::process,
        .summary = why,
        .findings = {cannot_tell(
            {unreadable.name, "the checks ran without this"}, "", why,
            {Who::admin, "Make it readable, or name another on the command line."})},
    };
}

/// Collects what to fetch, and where each answer goes.
class Survey {
public:
    Survey(const SiteRequest& request, Duration patience)
        : request_{request}, patience_{patience} {}

    Site run() && {
        if (!request_.sysroot.empty() && !request_.replay.empty())
            throw BadInput{"give --sysroot or --replay, not both"};
        if (!request_.replay.empty()) {
            ask_for_snapshot();
        } else if (request_.live()) {
            utsname names{};
            ::uname(&names);
            site_.full_host = names.nodename;
            ask_for_state();
            ask_for_plugins();
        } else {
            ask(
                "sysroot", request_.sysroot, true, [&] { return name_of_tree(request_.sysroot); },
                [&](const Json& name) { site_.full_host = name.text(); });
        }
        if (request_.shipped) {
            site_.configs = *request_.shipped;
        } else {
            ask_for_configs();
        }
        const auto answers = run_errands(errands_, patience_);
        for (std::size_t i = 0; i < answers.size(); ++i) takers_[i](answers[i]);

        site_.host = site_.snapshot ? site_.full_host : cut(site_.full_host, '.').first;
        if (!request_.host.empty()) site_.host = site_.full_host = request_.host;
        return std::move(site_);
    }

private:
    /// Trouble with what was `named` stops the run; with a usual place, it is one `error`.
    void ask(const std::string& what, const std::string& path, bool named, Errand errand,
             const std::function<void(const Json&)>& take) {
        errands_.push_back(std::move(errand));
        takers_.emplace_back([=, this](const Reply& reply) {
            if (reply.error == 0) return take(reply.value);
            const std::string why = reply.value.is_text() ? reply.why() : path + ": " + reply.why();
            if (named || reply.error == EINVAL) throw BadInput{why};
            site_.troubles.push_back(trouble_with(what, why));
        });
    }

    void ask_for_snapshot() {
        const auto take = [this](const Json& json) {
            const Snapshot& snapshot = site_.snapshot.emplace(json, request_.replay);
            site_.full_host = snapshot.host();
            site_.plugins = snapshot.plugins();
            site_.troubles = snapshot.troubles();
        };
        const std::string& path = request_.replay;
        if (const auto fd = path == "-" ? 0 : sys::descriptor_named(path))
            return take(Snapshot::read(*fd, path, sys::never));
        ask(
            "snapshot", path, true,
            [&] {
                const sys::Fd file{::open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC)};
                return Snapshot::read(file.get(), path, sys::never);
            },
            take);
    }

    void ask_for_state() {
        const sys::StateFolder state{request_.state_dir.empty()
                                         ? sys::StateFolder::default_path()
                                         : sys::absolute_path(request_.state_dir)};
        errands_.emplace_back([state] {
            Json all = Json::array();
            for (const auto& [record, pid, age] : sys::still_stuck(state)) {
                all.push(Json::array({record, pid, age.count()}));
            }
            return all;
        });
        takers_.emplace_back([state, this](const Reply& reply) {
            if (reply.error != 0) return;  // Checks that need state will say that they have none.
            site_.state = state;
            for (const Json& one : reply.value.items()) {
                const auto& parts = one.items();
                site_.stuck.push_back({parts[0].text(), static_cast<pid_t>(parts[1].integer()),
                                       Duration{parts[2].integer()}});
            }
        });
    }

    void ask_for_plugins() {
        const bool named = !request_.plugin_dir.empty();
        const std::string folder =
            named ? request_.plugin_dir : fmt::format("{}/plugins.d", site_folder);
        ask(
            "plugins", folder, named,
            [=] { return named || is_there(folder) ? find_plugins(folder) : Json{}; },
            [&](const Json& paths) { site_.plugins = paths.texts(); });
    }

    void ask_for_configs() {
        const auto take = [this](const Json& files) {
            for (const Json& file : files.items()) {
                site_.configs.push_back({file["path"].text(), file["text"].text()});
            }
        };
        const bool live = request_.live();
        const std::string named = request_.config.empty() && live && request_.personal
                                      ? sys::own_variable("CLUSTER_CHECK_CONFIG")
                                      : request_.config;
        if (const auto fd = sys::descriptor_named(named)) {
            take(Json::array(
                {config_from(*fd, named, sys::now() + patience_)}));  // No worker has it.
        } else if (!named.empty()) {
            ask(
                "config", named, true, [=] { return Json::array({read_config(named)}); }, take);
        } else if (live) {
            ask("config", std::string{site_folder}, false, read_site_configs, take);
            if (!request_.personal) return;
            // After `su`, HOME may well be someone else's, so here unreadable counts as absent.
            const std::string own = user_config_path();
            ask(
                "config", own, false,
                [=] {
                    return ::access(own.c_str(), F_OK) == 0 ? Json::array({read_config(own)})
                                                            : Json{};
                },
                take);
        }
    }

    const SiteRequest& request_;
    Duration patience_;
    Site site_;
    std::vector<Errand> errands_;
    std::vector<std::function<void(const Reply&)>> takers_;
};

}  // namespace

Site survey_site(const SiteRequest& request, Duration patience) {
    return Survey{request, patience}.run();
}

}  // namespace cluster_check
