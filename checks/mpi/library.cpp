#include "checks/mpi/library.h"

#include "node/commands.h"

namespace cluster_check::mpi {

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
