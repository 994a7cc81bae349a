#include "checks/check.h"
#include "checks/mpi/family.h"
#include "core/lists.h"
#include "node/loader.h"

namespace cluster_check::udev_shadow {
namespace {

constexpr Code empty{"empty", "an empty libudev hides the real one"};
constexpr Code foreign{"foreign", "a foreign libudev hides the system's"};
constexpr Code codes[] = {empty, foreign};

/// Every libudev has it.
constexpr auto entry_point = "udev_new";

struct Fault {
    Code code;
    std::string what;
};

std::optional<Fault> fault_of(const Node& node, const FoundLibrary& library) {
    if (!library.trouble.empty()) return Fault{empty, "is " + library.trouble};
    if (!library.soname.empty() && !library.soname.starts_with("libudev")) {
        return Fault{foreign, "is really " + library.soname};
    }
    if (!library.has_symbol) return Fault{empty, "has none of libudev's functions"};
    if (library.via == "system") return std::nullopt;
    // A whole copy, such as conda's, does no harm unless it is older than what programs here need.
    const FoundLibrary system = find_libraries(node, {library.name}, "").front();
    Strings lacking = system.versions;
    std::erase_if(lacking, [&](const std::string& version) {
        return is_among(version, library.versions) || version == system.soname;
    });
    if (lacking.empty()) return std::nullopt;
    return Fault{foreign,
                 fmt::format("lacks {}, which {} has", join_some(lacking, 2), system.path)};
}

/// The first of the job's programs that this very file would stop, if there is one. A missing
/// function stops only a program that calls it, as Open MPI's launcher does and Hydra need not.
std::string victim_of(const Context& context, const FoundLibrary& library) {
    for (const Strings* command : {&context.job.launcher, &context.job.program}) {
        if (command->empty()) continue;
        const std::string& name = command->front();
        const Loading loading = trace_program(context.node, name, loader_environment(context));
        for (const MissingVersion& missing : loading.missing_versions) {
            if (missing.library == library.path && missing.fatal) return name;
        }
        const bool calls_it =
            mpi::identify_program(context.node, loading.path).family == mpi::Family::open_mpi;
        const bool deadly = !library.trouble.empty() || (!library.has_symbol && calls_it);
        for (const FoundLibrary& needed : loading.libraries) {
            if (needed.path == library.path && deadly) return name;
        }
    }
    return {};
}

/// The command that takes the folder of `file` off the path.
std::string path_without(std::string_view library_path, std::string_view file) {
    std::string_view folder = dir_name(file);
    folder = folder.substr(0, folder.rfind("/glibc-hwcaps/"));
    Strings kept;
    for (const auto element : split(library_path, ':')) {
        const auto bare = element.substr(0, element.find_last_not_of('/') + 1);
        if ((element.empty() ? "." : bare) != folder) kept.emplace_back(element);
    }
    const std::string rest = join(kept, ":");
    if (rest == library_path) return {};
    return rest.empty() ? "unset LD_LIBRARY_PATH" : "export LD_LIBRARY_PATH=" + shell_quote(rest);
}

Remedies cures(const FoundLibrary& library, const std::string& library_path) {
    const Remedy wrapper{Who::user,
                         "If it is there to speed up a licensed compiler, wrap that one program "
                         "instead. This prints how, given its command:",
                         "cluster-check udev.scan --set 'udev.scan.argv=icpc -V'"};
    if (library.via == "system") {
        return {Remedy{Who::admin,
                       "Remove that file, or reinstall libudev if it is the package's. Then:",
                       "sudo ldconfig"},
                wrapper};
    }
    return {Remedy{Who::user,
                   library.path.starts_with("./")
                       ? "An empty element of LD_LIBRARY_PATH means the working folder. Drop it:"
                       : "Remove that file, or take its folder off the path:",
                   path_without(library_path, library.path)},
            wrapper};
}

void run(const Context& context, Verdict& verdict) {
    const std::string library_path = context.variable("LD_LIBRARY_PATH").value_or("");
    const auto libraries =
        find_libraries(context.node, {"libudev.so.1", "libudev.so.0"}, library_path, entry_point);
    if (libraries[0].path.empty() && libraries[1].path.empty()) throw Skip{"no libudev"};
    const FoundLibrary& first = libraries[libraries[0].path.empty() ? 1 : 0];
    verdict.fact("library", first.real_path);
    verdict.summary(first.via == "system" ? "the system's libudev" : "libudev from " + first.path);
    for (const FoundLibrary& library : libraries) {
        const auto fault = library.path.empty() ? std::nullopt : fault_of(context.node, library);
        if (!fault) continue;
        const std::string victim = victim_of(context, library);
        verdict.summary(std::string{fault->code.title});
        verdict.report(victim.empty() ? Status::warn : Status::fail,
                       {
                           .code = fault->code,
                           .subject = library.name,
                           .observed = fmt::format("{} {}", library.path, fault->what) +
                                       (victim.empty() ? "" : "; " + victim + " needs it"),
                           .expected = "the system's libudev first on the loader's path",
                           .source = library.via == "system" ? "/etc/ld.so.cache" : library.via,
                           .remedies = cures(library, library_path),
                       });
    }
}

constexpr Manual manual{
    .symptoms = R"(
mpirun, lstopo and other programs exit with status 127: 'undefined symbol: udev_new', 'no version
information available' or 'file too short'.)",
    .cause = R"(
An empty libudev.so.1 or .0 on LD_LIBRARY_PATH is a known way to spare a licensed compiler its scan
of all devices. Exported from a profile or a module, it breaks whatever uses libudev, as hwloc and
so most MPIs do.)",
    .reads = R"(
It looks for both names as the loader would: along LD_LIBRARY_PATH, where an empty element is the
working folder, in glibc-hwcaps, then in the system's folders. Nothing is loaded. A file without
libudev's functions is empty; another library, or a libudev older than the system's, is foreign.
Either warns, and fails if it would stop the planned launcher or program. A whole copy passes.)",
    .cures = R"(
Take the folder off LD_LIBRARY_PATH, and set that path only in a wrapper script around the one
compiler. udev.scan with 'argv' prints such a wrapper.)",
};

}  // namespace

extern constexpr Check check{
    .id = "udev.shadow",
    .summary = "No empty or foreign libudev hides the system's",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .codes = codes,
    .run = run,
    .preflight = for_any_job,
};

}  // namespace cluster_check::udev_shadow
