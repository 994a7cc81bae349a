#include "checks/mpi/family.h"

#include <fmt/core.h>

#include "node/commands.h"
#include "node/files.h"

namespace cluster_check::mpi {
namespace {

/// Scripts are a site's files, so only what they betray of their origin leaves the probe.
Reply read_script(const ProbeCall& call) {
    const std::string& path = call.args[0];
    if (call.node.stat(path).size > 128 * KiB) return {Json::object()};
    const std::string text = call.node.read(path).text;
    if (!text.starts_with("#!")) return {Json::object()};

    Json marks = Json::object({{"mpd", contains(text, "mpdlib")}});
    constexpr std::string_view key = "\nMPICH_VERSION=\"";
    if (const auto at = text.find(key); at != std::string::npos) {
        marks.set("version", cut(std::string_view{text}.substr(at + key.size(), 32), '"').first);
    }
    // A site's script may name several families, so only the makers' own marks count.
    marks.set("intel", contains(text, "Intel Corporation") && contains(text, "I_MPI_"));
    marks.set("mpich", contains(text, key) || contains(text, "Argonne National Laboratory"));
    return {marks};
}

/// Intel's launcher holds its version in its banner, or as the string that follows the banner.
Reply read_intel_version(const ProbeCall& call) {
    const std::string bytes = call.node.read(call.args[0]).text;
    constexpr std::string_view banner = "MPI Library for Linux* OS, Version ";
    const auto at = bytes.find(banner);
    if (at == std::string::npos) return {""};
    for (const auto text : split(std::string_view{bytes}.substr(at + banner.size(), 64), '\0')) {
        if (major_of(text)) return {cut(text, ' ').first};
    }
    return {""};
}

constexpr Probe script_probe{"mpi.script", Probe::Runs::here, read_script, true};
constexpr Probe intel_version_probe{"mpi.intel-version", Probe::Runs::here, read_intel_version,
                                    true};

/// MPICH's kin name their files alike, but each installs something that the others lack.
Family kin_of_mpich(const Node& node, const Part& part) {
    constexpr std::pair<std::string_view, Family> marks[] = {
        {"../bin/IMB-MPI1", Family::intel},     {"../bin/impi_info", Family::intel},
        {"../../bin/impi_info", Family::intel},  // From lib/release.
        {"../bin/mpirun_rsh", Family::mvapich}, {"../lib/pkgconfig/mvapich.pc", Family::mvapich},
    };
    for (const auto& [mark, family] : marks) {
        if (exists(node, fmt::format("{}/{}", dir_name(part.real), mark))) return family;
    }
    return Family::mpich;
}

std::string open_mpi_version(const Node& node, const Part& program) {
    const auto text = peek_text(node, program.prefix() + "/share/openmpi/mpicc-wrapper-data.txt");
    if (!text) return {};
    for (const auto line : lines(*text)) {
        if (line.starts_with("version=")) return std::string{cut(line, '=').second};
    }
    return {};
}

}  // namespace

std::string_view name_of(Family family) {
    constexpr std::string_view names[] = {"an unknown MPI", "Open MPI", "MPICH", "MVAPICH",
                                          "Intel MPI"};
    return names[static_cast<int>(family)];
}

bool clash(Family one, Family other) {
    return one != Family::unknown && other != Family::unknown &&
           (one == Family::open_mpi) != (other == Family::open_mpi);
}

std::string Part::prefix() const {
    const auto above = dir_name(dir_name(real));
    return std::string{above == "/" ? "" : above};
}

Part identify_program(const Node& node, const std::string& path) {
    const auto here = path.starts_with('/') ? std::nullopt : real_path(node, "/proc/self/cwd");
    Part part{path, real_path(node, here ? *here + "/" + path : path).value_or(path)};
    const auto name = base_name(part.real);
    if (name == "orterun" || name == "opal_wrapper" || name == "prte" || name == "prterun" ||
        name.ends_with(".openmpi")) {
        part.family = Family::open_mpi;
    } else if (name == "mpiexec.hydra" || name == "mpiexec.gforker" || name == "mpirun_rsh") {
        part.family = kin_of_mpich(node, part);
    } else if (name.starts_with("mpi")) {
        const Json marks = node.probe(script_probe, {part.real}).require(part.real);
        part.mpd = marks["mpd"] == true;
        if (marks["intel"] == true) {
            part.family = Family::intel;
        } else if (marks["mpich"] == true || part.mpd) {
            part.family = kin_of_mpich(node, part);
        } else if (marks["mpd"].is_null() && exists(node, part.prefix() + "/bin/ompi_info")) {
            part.family = Family::open_mpi;  // From version 5, mpirun is a program of its own.
        }
    }
    return part;
}

Part identify_library(const Node& node, const std::string& path, bool loads_opal) {
    Part part{path, real_path(node, path).value_or(path)};
    const auto name = base_name(path);
    if (name.starts_with("libmpi.so.40") || name.starts_with("libmpi.so.20") || loads_opal) {
        part.family = Family::open_mpi;
    } else if (name.starts_with("libmpich") || name.starts_with("libmpi.so.")) {
        part.family = contains(path, "/") ? kin_of_mpich(node, part) : Family::mpich;
    }
    return part;
}

std::optional<Part> find_launcher(const Node& node, const Job& job) {
    const Strings names =
        job.launcher.empty() ? Strings{"mpirun", "mpiexec"} : Strings{job.launcher[0]};
    for (const auto& name : names) {
        if (const auto path = find_program(node, name)) return identify_program(node, *path);
    }
    return std::nullopt;
}

Part require_launcher(const Node& node, const Job& job) {
    if (node.captured()) throw Skip{"needs a live node"};
    if (auto launcher = find_launcher(node, job)) return std::move(*launcher);
    if (job.launcher.empty()) throw Skip{"no mpirun or mpiexec on PATH"};
    throw Unreadable{
        fmt::format("the launcher {} was not found; is its module loaded?", job.launcher[0])};
}

std::string version_of(const Node& node, const Part& program) {
    const std::string folder{dir_name(program.real)};
    switch (program.family) {
        case Family::unknown: return {};
        case Family::open_mpi: return open_mpi_version(node, program);
        case Family::intel:
            return node.probe(intel_version_probe, {folder + "/mpiexec.hydra"}).value.text_or("");
        case Family::mpich:
        case Family::mvapich: break;
    }
    for (const char* wrapper : {"/mpicc.mpich", "/mpicc"}) {
        const Json marks = node.probe(script_probe, {folder + wrapper}).require(folder + wrapper);
        if (marks["version"].is_text()) return marks["version"].text();
    }
    return {};
}

std::optional<std::uint64_t> major_of(std::string_view version) {
    return to_unsigned(version.substr(0, version.find_first_not_of("0123456789")));
}

}  // namespace cluster_check::mpi
