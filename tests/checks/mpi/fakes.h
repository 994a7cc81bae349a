// MPI installations in memory, laid out as their packages lay them out.
#pragma once

#include "checks/mpi/ranks.h"
#include "tests/support/support.h"

namespace cluster_check::mpi {

/// Open MPI and MPICH side by side, with the alternatives pointing at Open MPI.
inline FakeNode debian_node(unsigned cpus = 4) {
    return FakeNode::typical(cpus)
        .variable("PATH", "/usr/bin")
        .file("/usr/bin/orterun", "\177ELF", 0755)
        .file("/usr/bin/opal_wrapper", "\177ELF", 0755)
        .file("/usr/bin/ompi_info", "\177ELF", 0755)
        .file("/usr/share/openmpi/mpicc-wrapper-data.txt", "project=Open MPI\nversion=4.1.4\n")
        .file("/usr/bin/mpiexec.hydra", "\177ELF", 0755)
        .file("/usr/bin/mpicc.mpich", "#! /bin/bash\nMPICH_VERSION=\"4.0.2\"\n", 0755)
        .link("/usr/bin/mpirun.mpich", "mpiexec.hydra")
        .link("/usr/bin/mpirun", "/etc/alternatives/mpirun")
        .link("/usr/bin/mpicc", "/etc/alternatives/mpi")
        .link("/etc/alternatives/mpirun", "/usr/bin/orterun")
        .link("/etc/alternatives/mpi", "/usr/bin/opal_wrapper");
}

/// `version` is what follows "Version " in the launcher.
inline FakeNode intel_node(const std::string& version = std::string{"%s Build %s\0002021.17", 19}) {
    return FakeNode::typical()
        .variable("PATH", "/opt/intel/bin")
        .file("/opt/intel/bin/mpirun", "#!/bin/sh\n# Intel Corporation\nI_MPI_MPIRUN=1\n", 0755)
        .file("/opt/intel/bin/mpiexec.hydra",
              "\177ELF Intel(R) MPI Library for Linux* OS, Version " + version, 0755)
        .file("/opt/intel/bin/impi_info", "\177ELF", 0755)
        .file("/opt/intel/lib/release/libmpi.so.12", "\177ELF");
}

/// The lines of one world, with what every rank prints.
inline std::vector<Json> world_of(std::uint64_t size, const char* banner = "Open MPI v4.1.4") {
    std::vector<Json> lines;
    for (std::uint64_t rank = 0; rank < size; ++rank) {
        lines.push_back(Json::object({{"rank", rank},
                                      {"size", size},
                                      {"host", "cn1"},
                                      {"entered_us", 100'000},
                                      {"ready_us", 300'000},
                                      {"done_us", 350'000},
                                      {"library", "/lib/libmpi.so"},
                                      {"banner", banner}}));
    }
    return lines;
}

inline Reply ended_well(std::vector<Json> lines, Duration took = 400ms) {
    return {Json::object({{"trouble", ""},
                          {"refused", false},
                          {"took_us", took.count()},
                          {"ranks", Json::array(std::move(lines))}})};
}

inline Reply ended_badly(const char* trouble) {
    return {Json::object({{"trouble", trouble}, {"refused", true}, {"took_us", 1000}})};
}

}  // namespace cluster_check::mpi
