// What would be loaded if a program were started: ldd's answer, with nothing run.
#pragma once

#include "node/elf.h"
#include "node/node.h"

namespace cluster_check {

/// The variables that steer the search, as the job will see them.
struct LoaderEnvironment {
    std::string path;          ///< PATH; the usual folders if empty.
    std::string library_path;  ///< LD_LIBRARY_PATH.
    std::string preload;       ///< LD_PRELOAD.
};

/// From anything with a `variable(name)`, such as a check's context.
template <class Variables>
LoaderEnvironment loader_environment(const Variables& from) {
    return {from.variable("PATH").value_or(""), from.variable("LD_LIBRARY_PATH").value_or(""),
            from.variable("LD_PRELOAD").value_or("")};
}

struct FoundLibrary {
    std::string name;  ///< As it was asked for: "libmpi.so.40".
    std::string path;  ///< Where the search ends; empty if it finds nothing.
    std::string via;   ///< "RPATH", "LD_LIBRARY_PATH", "RUNPATH", "system", "LD_PRELOAD" or "path".
    std::string needed_by;  ///< The path of the first file that asks for it.
    std::string trouble;    ///< Why the file at `path` cannot be loaded; empty if it can.
    std::string soname;
    // Only `find_libraries` gives these.
    std::string real_path;
    Strings versions;
    bool has_symbol = false;
};

struct MissingVersion {
    std::string version;    ///< "GLIBCXX_3.4.32".
    std::string library;    ///< The path of the file that lacks it.
    std::string needed_by;  ///< A path, too.
    bool fatal = true;  ///< Not if the library has no versions at all: the loader only complains.
};

struct Loading {
    std::string path;  ///< Where the program was found; empty if it is not on PATH.
    FileKind kind = FileKind::absent;
    std::string trouble;      ///< As in Binary.
    bool executable = false;  ///< By the caller, on that mount.
    std::string interpreter;  ///< As in Binary. A script's interpreter is not followed.
    std::string architecture;
    bool runs_here = true;  ///< If not, no library is looked for.
    bool loader_found = true;
    /// Whether the loader is the system's glibc. Another one has default folders of its own.
    bool usual_loader = true;
    std::vector<FoundLibrary> libraries;  ///< All that it needs, directly or not, in load order.
    std::vector<MissingVersion> missing_versions;
};

/// `program` is a path, or a name to look for on PATH; a library's path will do as well. Throws
/// Skip on a captured tree, and Unreadable if a folder on the way does not answer.
Loading trace_program(const Node& node, const std::string& program,
                      const LoaderEnvironment& environment);

/// What dlopen would find for each name, in a program of this architecture that has no RPATH.
/// `symbol` is looked for in each. Throws as above.
std::vector<FoundLibrary> find_libraries(const Node& node, const Strings& names,
                                         const std::string& library_path,
                                         const std::string& symbol = {});

// How they cross the seam, for the tests' fake. The first argument is the program, or the library
// path.
inline constexpr std::string_view trace_probe_name = "loader.trace";
inline constexpr std::string_view find_libraries_probe_name = "loader.find";
Reply reply_of(const Loading& loading);
Reply reply_of(const std::vector<FoundLibrary>& libraries);

}  // namespace cluster_check
