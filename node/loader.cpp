#include "node/loader.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "core/lists.h"
#include "node/library_search.h"
#include "sys/command.h"
#include "sys/files.h"

namespace cluster_check {
namespace {

std::string own_loader() { return read_binary("/proc/self/exe").interpreter; }

std::string with_colons(std::string list, char other_separator) {
    std::replace(list.begin(), list.end(), other_separator, ':');
    return list;
}

FoundLibrary describe_library(const std::string& name, std::string via,
                              const std::optional<LibrarySearch::Found>& found) {
    if (!found) return {.name = name};
    const Binary& binary = found->binary;
    const std::string trouble =
        binary.trouble.empty() ? "a program, not a library" : binary.trouble;
    return {.name = name,
            .path = found->path,
            .via = std::move(via),
            .trouble = binary.shared_object ? "" : trouble,
            .soname = binary.soname};
}

/// Follows a program's needs breadth first, as the loader does.
class Tracer {
public:
    Tracer(Binary program, const LoaderEnvironment& environment, Loading& loading)
        : loading_{loading},
          search_{program.architecture,
                  program.interpreter.empty() ? own_loader() : program.interpreter} {
        const std::string origin{dir_name(resolved_or_same(loading.path))};
        const bool secure = program.changes_identity;
        objects_.push_back({loading.path, origin, std::move(program)});
        if (const std::string& loader = objects_[0].binary.interpreter; !loader.empty()) {
            Binary binary = read_binary(loader);
            loading.loader_found = binary.kind != FileKind::absent;
            loading.usual_loader = (loader.starts_with("/lib") || loader.starts_with("/usr/lib")) &&
                                   !contains(loader, "musl");
            add(loader, {loader, std::move(binary)}, objects_[0]);
        }
        if (secure) return;
        library_path_ = search_.folders(with_colons(environment.library_path, ';'), origin);
        const std::string preloads = with_colons(environment.preload, ' ');
        for (const auto name : split(preloads, ':')) {
            if (!name.empty()) preload(std::string{name});
        }
    }

    void trace() {
        // The list grows on the way.
        for (std::size_t next = 0; next < objects_.size();) {
            const Object& object = objects_[next++];
            for (const auto& name : object.binary.needed) load(name, object);
        }
        for (const Object& object : objects_) {
            for (const VersionNeed& need : object.binary.versions_needed) {
                check_version(need, object);
            }
        }
    }

private:
    static constexpr std::size_t most_libraries = 4096;

    struct Object {
        std::string path;
        std::string origin;
        Binary binary;
        const Object* parent = nullptr;
    };
    using Outcome = std::pair<std::optional<LibrarySearch::Found>, std::string>;

    Outcome search(const std::string& name, const Object& asker) {
        if (contains(name, "/")) return {search_.at(search_.expand(name, asker.origin)), "path"};
        // An RPATH also serves all that is loaded below its file. A RUNPATH does not.
        for (const Object* above = &asker; above && !asker.binary.runpath; above = above->parent) {
            const Strings folders =
                search_.folders(above->binary.rpath.value_or(""), above->origin);
            if (auto found = search_.in_folders(folders, name)) return {found, "RPATH"};
        }
        if (auto found = search_.in_folders(library_path_, name)) return {found, "LD_LIBRARY_PATH"};
        const Strings folders = search_.folders(asker.binary.runpath.value_or(""), asker.origin);
        if (auto found = search_.in_folders(folders, name)) return {found, "RUNPATH"};
        return {search_.in_system(name, !asker.binary.no_default_folders), "system"};
    }

    void add(const std::string& name, LibrarySearch::Found found, const Object& asker) {
        const std::string origin{dir_name(sys::absolute_path(found.path))};
        const Object& object =
            objects_.emplace_back(Object{found.path, origin, std::move(found.binary), &asker});
        by_name_.emplace(name, &object);
        if (!object.binary.soname.empty()) by_name_.emplace(object.binary.soname, &object);
    }

    /// The loader goes on without a preloaded library that it cannot load.
    void preload(const std::string& name) {
        auto found = search(name, objects_[0]).first;
        if (!found || !found->binary.shared_object) return;
        loading_.libraries.push_back(describe_library(name, "LD_PRELOAD", found));
        add(name, std::move(*found), objects_[0]);
    }

    void load(const std::string& name, const Object& asker) {
        if (by_name_.contains(name)) return;
        if (loading_.libraries.size() >= most_libraries) {
            throw Unreadable{fmt::format("it needs more than {} libraries", most_libraries)};
        }
        auto [found, via] = search(name, asker);
        loading_.libraries.push_back(describe_library(name, via, found));
        loading_.libraries.back().needed_by = asker.path;
        if (found && found->binary.shared_object) {
            add(name, std::move(*found), asker);
        } else {
            by_name_.emplace(name, nullptr);
        }
    }

    void check_version(const VersionNeed& need, const Object& asker) {
        const auto known = by_name_.find(need.library);
        if (known == by_name_.end() || known->second == nullptr) return;
        const Strings& defined = known->second->binary.versions_defined;
        if (is_among(need.version, defined)) return;
        loading_.missing_versions.push_back(
            {need.version, known->second->path, asker.path, !defined.empty()});
    }

    Loading& loading_;
    LibrarySearch search_;
    Strings library_path_;
    std::deque<Object> objects_;
    std::map<std::string, const Object*> by_name_;  ///< Null for one that cannot be loaded.
};

bool may_execute(const std::string& path) {
    return ::faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0;
}

/// As a shell does: the first that can be run, or else the first that is there.
std::string search_program(const std::string& name, std::string_view folders) {
    if (contains(name, "/")) return name;
    std::string first;
    for (const auto folder : split(folders.empty() ? sys::default_path : folders, ':')) {
        std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
        struct stat info {};
        if (::stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) continue;
        if (may_execute(path)) return path;
        if (first.empty()) first = path;
    }
    return first;
}

Reply trace_in_probe(const ProbeCall& call) {
    const LoaderEnvironment environment{call.args[1], call.args[2], call.args[3]};
    Loading loading{.path = search_program(call.args[0], environment.path)};
    Binary binary = read_binary(loading.path);
    loading.kind = binary.kind;
    loading.trouble = binary.trouble;
    loading.executable = may_execute(loading.path);
    loading.interpreter = binary.interpreter;
    if (binary.kind == FileKind::elf) {
        loading.architecture = binary.architecture.name();
        loading.runs_here = Architecture::native().runs(binary.architecture);
        if (loading.runs_here) Tracer{std::move(binary), environment, loading}.trace();
    }
    return reply_of(loading);
}

Reply find_libraries_in_probe(const ProbeCall& call) {
    LibrarySearch search{Architecture::native(), own_loader(), call.args[1]};
    const Strings folders = search.folders(with_colons(call.args[0], ';'), ".");
    std::vector<FoundLibrary> libraries;
    for (const auto& name : std::span{call.args}.subspan(2)) {
        const bool is_path = contains(name, "/");
        auto found = is_path ? search.at(name) : search.in_folders(folders, name);
        const char* const via = is_path ? "path" : found ? "LD_LIBRARY_PATH" : "system";
        if (!found && !is_path) found = search.in_system(name);
        FoundLibrary& library = libraries.emplace_back(describe_library(name, via, found));
        if (!found) continue;
        library.real_path = resolved_or_same(found->path);
        library.versions = found->binary.versions_defined;
        library.has_symbol = found->binary.has_symbol;
    }
    return reply_of(libraries);
}

constexpr Probe trace_probe{trace_probe_name, Probe::Runs::isolated, trace_in_probe};
constexpr Probe find_libraries_probe{find_libraries_probe_name, Probe::Runs::isolated,
                                     find_libraries_in_probe};

/// The system's own folders are not worth a process: nothing runs if they hang.
constexpr Probe system_libraries_probe{find_libraries_probe_name, Probe::Runs::here,
                                       find_libraries_in_probe};

std::vector<FoundLibrary> libraries_from(const Json& list) {
    std::vector<FoundLibrary> libraries;
    for (const Json& json : list.items()) {
        libraries.push_back({json["name"].text(), json["path"].text(), json["via"].text(),
                             json["needed_by"].text(), json["trouble"].text(),
                             json["soname"].text(), json["real_path"].text(),
                             json["versions"].texts(), json["has_symbol"].flag()});
    }
    return libraries;
}

}  // namespace

Reply reply_of(const std::vector<FoundLibrary>& libraries) {
    Json list = Json::array();
    for (const FoundLibrary& library : libraries) {
        list.push(Json::object({{"name", library.name},
                                {"path", library.path},
                                {"via", library.via},
                                {"needed_by", library.needed_by},
                                {"trouble", library.trouble},
                                {"soname", library.soname},
                                {"real_path", library.real_path},
                                {"versions", library.versions},
                                {"has_symbol", library.has_symbol}}));
    }
    return {list};
}

Reply reply_of(const Loading& loading) {
    Json versions = Json::array();
    for (const MissingVersion& missing : loading.missing_versions) {
        versions.push(Json::object({{"version", missing.version},
                                    {"library", missing.library},
                                    {"needed_by", missing.needed_by},
                                    {"fatal", missing.fatal}}));
    }
    return {Json::object({{"path", loading.path},
                          {"kind", static_cast<int>(loading.kind)},
                          {"trouble", loading.trouble},
                          {"executable", loading.executable},
                          {"interpreter", loading.interpreter},
                          {"architecture", loading.architecture},
                          {"runs_here", loading.runs_here},
                          {"loader_found", loading.loader_found},
                          {"usual_loader", loading.usual_loader},
                          {"libraries", reply_of(loading.libraries).value},
                          {"missing_versions", versions}})};
}

Loading trace_program(const Node& node, const std::string& program,
                      const LoaderEnvironment& environment) {
    const Strings args{program, environment.path, environment.library_path, environment.preload};
    const Json json = node.probe(trace_probe, args).require("reading " + program);
    Loading loading{
        .path = json["path"].text(),
        .kind = static_cast<FileKind>(json["kind"].integer()),
        .trouble = json["trouble"].text(),
        .executable = json["executable"].flag(),
        .interpreter = json["interpreter"].text(),
        .architecture = json["architecture"].text(),
        .runs_here = json["runs_here"].flag(),
        .loader_found = json["loader_found"].flag(),
        .usual_loader = json["usual_loader"].flag(),
        .libraries = libraries_from(json["libraries"]),
    };
    for (const Json& missing : json["missing_versions"].items()) {
        loading.missing_versions.push_back({missing["version"].text(), missing["library"].text(),
                                            missing["needed_by"].text(), missing["fatal"].flag()});
    }
    return loading;
}

std::vector<FoundLibrary> find_libraries(const Node& node, const Strings& names,
                                         const std::string& library_path,
                                         const std::string& symbol) {
    Strings args{library_path, symbol};
    args.insert(args.end(), names.begin(), names.end());
    const bool system_only = library_path.empty() && !contains(join(names, ""), "/");
    const Probe& probe = system_only ? system_libraries_probe : find_libraries_probe;
    return libraries_from(node.probe(probe, args).require("looking for " + join(names, ", ")));
}

}  // namespace cluster_check
