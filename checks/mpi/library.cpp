#include "checks/mpi/library.h"

#include "node/loader.h"

namespace cluster_check::mpi {

std::vector<LinkedLibrary> linked_libraries(const Context& context) {
    if (context.job.program.empty()) return {};
    const auto all =
        trace_program(context.node, context.job.program[0], loader_environment(context)).libraries;
    const auto loads = [&](std::string_view start) {
        return std::any_of(all.begin(), all.end(),
                           [&](const FoundLibrary& each) { return each.name.starts_with(start); });
    };
    const bool early_open_mpi =
        loads("libopen-pal.") && !loads("libmpi.so.40") && !loads("libmpi.so.20");
    std::vector<LinkedLibrary> linked;
    for (const FoundLibrary& library : all) {
        const auto stem = cut(base_name(library.name), '.').first;
        if (stem != "libmpi" && stem != "libmpich" && stem != "libmpi_abi") continue;
        const bool found = !library.path.empty();
        linked.push_back({identify_library(context.node, found ? library.path : library.name,
                                           early_open_mpi && stem != "libmpich"),
                          found, library.via, loads("libopen-rte.")});
    }
    return linked;
}

std::optional<std::string> library_beside(const Node& node, const Part& program) {
    const Strings names = program.family == Family::open_mpi
                              ? Strings{"libmpi.so.40", "libmpi.so.20", "libmpi.so"}
                              : Strings{"libmpich.so.12", "libmpi.so.12", "libmpi.so.0"};
    for (const char* folder : {"lib/release", "lib64", "lib"}) {
        for (const auto& name : names) {
            std::string path = fmt::format("{}/{}/{}", program.prefix(), folder, name);
            if (exists(node, path)) return path;
        }
    }
    return std::nullopt;
}

std::string library_to_load(const Context& context, const Part& launcher) {
    for (const LinkedLibrary& library : linked_libraries(context)) {
        if (library.found) return library.part.path;
    }
    const Node& node = context.node;
    // srun and a site's script start any MPI, so take the one that the user has loaded.
    const auto owner = launcher.family != Family::unknown ? launcher : find_launcher(node, {});
    if (!owner || owner->family == Family::unknown) return {};
    if (auto library = library_beside(node, *owner)) return std::move(*library);
    // Under srun a rank has none of the variables by which it would know Open MPI.
    return owner->family == Family::open_mpi && base_name(launcher.real) == "srun" ? "libmpi.so.40"
                                                                                   : "";
}

}  // namespace cluster_check::mpi
