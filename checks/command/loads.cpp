#include <map>

#include "checks/check.h"
#include "node/loader.h"
#include "node/mounts.h"

namespace cluster_check::command_loads {
namespace {

constexpr Param<Text> program{"program", "", "A path, or a name on PATH; else the planned job's.",
                              ParamInfo::target};
constexpr ParamInfo params[] = {program};

constexpr Code not_found{"not-found", "the program is not there"};
constexpr Code not_executable{"not-executable", "the program may not be run"};
constexpr Code not_a_program{"not-a-program", "the file is not a program"};
constexpr Code crlf{"crlf", "the script has Windows line ends"};
constexpr Code no_interpreter{"no-interpreter", "the program's interpreter is not there"};
constexpr Code wrong_architecture{"wrong-architecture", "the program is for another processor"};
constexpr Code missing_library{"missing-library", "a library is not found"};
constexpr Code bad_library{"bad-library", "a library cannot be loaded"};
constexpr Code missing_version{"missing-version", "a library is too old for the program"};
constexpr Code codes[] = {not_found,      not_executable,     not_a_program,   crlf,
                          no_interpreter, wrong_architecture, missing_library, bad_library,
                          missing_version};

/// As in the kernel.
constexpr int most_interpreters = 5;

/// Whether the kernel hands some ELF files to an emulator, such as QEMU.
bool has_emulator(const Node& node) {
    const std::string folder = "/proc/sys/fs/binfmt_misc";
    // Looking into the folder while it is only an automount point would mount it.
    const Mount* const mount = read_mounts(node).at(folder);
    if (mount == nullptr || mount->type != "binfmt_misc") return false;
    const Strings names = find_names(node, folder);
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
        const std::string entry = peek_text(node, folder + "/" + name).value_or("");
        return entry.starts_with("enabled") && contains(entry, "magic 7f454c46");
    });
}

void judge_versions(const Loading& loading, Verdict& verdict) {
    std::map<std::string, std::vector<MissingVersion>> by_library;
    for (const auto& missing : loading.missing_versions)
        by_library[missing.library].push_back(missing);
    for (const auto& [library, all] : by_library) {
        const MissingVersion& newest =
            *std::max_element(all.begin(), all.end(),
                              [](auto& a, auto& b) { return natural_less(a.version, b.version); });
        verdict.report(
            newest.fatal ? Status::fail : Status::warn,
            {
                .code = missing_version,
                .subject = std::string{base_name(library)},
                .observed =
                    library + (newest.fatal ? " lacks " + newest.version : " has no versions"),
                .expected = fmt::format("{}, for {}", newest.version, newest.needed_by),
                .source = library,
                .remedies =
                    {Who::user,
                     newest.version.starts_with("GLIBC_")
                         ? "It was built on a newer system. Build it on this one, or run it "
                           "in a container."
                         : "Load the module of the compiler or library that it was built "
                           "with, so that its copy comes first, or rebuild it here."},
            });
    }
}

void judge_libraries(const Loading& loading, Verdict& verdict) {
    for (const FoundLibrary& library : loading.libraries) {
        if (library.path.empty()) {
            verdict.report(
                loading.usual_loader ? Status::fail : Status::warn,
                {
                    .code = missing_library,
                    .subject = library.name,
                    .observed = loading.usual_loader ? "not found"
                                                     : "not found, unless " + loading.interpreter +
                                                           " knows other folders",
                    .expected = fmt::format("a library for {}, needed by {}", loading.architecture,
                                            library.needed_by),
                    .source = library.needed_by,
                    .remedies = {Who::user,
                                 "Load the modules that it was built with, or add the "
                                 "library's folder to LD_LIBRARY_PATH."},
                });
        } else if (!library.trouble.empty()) {
            verdict.fail({
                .code = bad_library,
                .subject = library.name,
                .observed = fmt::format("{} is {}", library.path, library.trouble),
                .expected = "a library, needed by " + library.needed_by,
                .source = library.via,
                .remedies = {Who::user, "Replace that file, or take its folder off the path.",
                             "ls -lL " + shell_quote(library.path)},
            });
        }
    }
    judge_versions(loading, verdict);
}

void judge_elf(const Node& node, const Loading& loading, Verdict& verdict) {
    verdict.fact("architecture", loading.architecture);
    Strings paths;
    for (const FoundLibrary& library : loading.libraries) {
        if (!library.path.empty()) paths.push_back(library.path);
    }
    verdict.fact("libraries", paths);
    const Remedy rebuild{Who::user, "Build it on this kind of node.",
                         "file -L " + shell_quote(loading.path)};
    if (!loading.runs_here) {
        return verdict.report(
            has_emulator(node) ? Status::warn : Status::fail,
            {wrong_architecture, loading.path, "built for " + loading.architecture,
             "this node's architecture", loading.path, rebuild});
    }
    if (!loading.loader_found) {
        return verdict.fail({no_interpreter, loading.path, "no " + loading.interpreter,
                             "the loader that it was linked for", loading.path, rebuild});
    }
    judge_libraries(loading, verdict);
}

/// Reports what keeps the file itself from starting. Returns whether to look inside it.
bool judge_file(const Loading& loading, Verdict& verdict) {
    const std::string& path = loading.path;
    const std::string quoted = shell_quote(path);
    if (loading.kind == FileKind::other || loading.kind == FileKind::damaged) {
        // A shell runs such text itself, but a launcher or a profiler may not.
        const bool text = loading.executable && loading.trouble.starts_with("text");
        const Remedy remedy =
            text ? Remedy{Who::user, "Name its interpreter.", "sed -i '1i #!/bin/sh' " + quoted}
            : contains(loading.trouble, "byte order mark")
                ? Remedy{Who::user, "Save it as UTF-8 without that mark."}
                : Remedy{Who::user, "Build or copy it again.", "file -L " + quoted};
        verdict.report(text ? Status::warn : Status::fail,
                       {not_a_program, path, loading.trouble, "an ELF program, or a script with #!",
                        path, remedy});
        return false;
    }
    if (!loading.executable) {
        verdict.fail({not_executable, path, "no permission to execute it", "an executable file",
                      path,
                      Remedies{Remedy{Who::user, "Make it executable.", "chmod +x " + quoted},
                               Remedy{Who::user, "If its mount is noexec, copy it elsewhere.",
                                      "findmnt --target " + quoted}}});
    } else if (loading.kind == FileKind::unreadable) {
        verdict.unknown(path, "it may be run, but not read: " + loading.trouble);
    }
    return loading.kind != FileKind::unreadable;
}

/// The program that a #! line starts, looking through env. The kernel does not search PATH.
std::string interpreter_of(std::string_view line) {
    const auto parts = words(line);
    if (parts.empty()) return "/bin/sh";
    if (base_name(parts[0]) == "env" && parts.size() > 1) {
        const auto name = parts[parts[1] == "-S" && parts.size() > 2 ? 2 : 1];
        if (name.find_first_of("=$\"'") == name.npos && name[0] != '-') return std::string{name};
    }
    return fmt::format("{}{}", contains(parts[0], "/") ? "" : "./", parts[0]);
}

void judge_line_end(const Loading& script, Verdict& verdict) {
    if (!contains(script.interpreter, "\r")) return;
    // Perl passes over a carriage return among its options.
    const bool tolerated = contains(script.interpreter, "perl -");
    verdict.report(
        tolerated ? Status::warn : Status::fail,
        {crlf, script.path, "its #! line ends in a carriage return", "Unix line ends",
         script.path + ":1",
         Remedy{Who::user, "Convert it.", "sed -i 's/\\r$//' " + shell_quote(script.path)}});
}

void report_absent(const Node& node, const std::string& name, Verdict& verdict) {
    const bool searched = !contains(name, "/");
    const bool here = searched && trace_program(node, "./" + name, {}).executable;
    verdict.fail({not_found, name, searched ? "not on PATH" : "no such file", "a program",
                  searched ? "PATH" : name,
                  Remedy{Who::user, here ? "It is in this folder, so write ./" + name
                                    : contains(name, " -")
                                        ? "If this is a whole command, leave out its quotes."
                                    : searched ? "Check the spelling, or load its module."
                                               : "Check the path, and that it is mounted here."}});
}

void run(const Context& context, Verdict& verdict) {
    const auto given = context.settings.find(program);
    if (!given && context.job.program.empty()) throw Skip{"no program is planned"};
    const std::string name = given ? *given : context.job.program[0];
    const LoaderEnvironment environment = loader_environment(context);
    Loading loading = trace_program(context.node, name, environment);
    // Launchers also look in the working folder.
    if (loading.path.empty() && !given && !context.job.launcher.empty()) {
        loading = trace_program(context.node, "./" + name, environment);
    }
    if (loading.kind == FileKind::absent) return report_absent(context.node, name, verdict);

    for (int depth = 0; judge_file(loading, verdict); ++depth) {
        if (loading.kind == FileKind::elf) {
            judge_elf(context.node, loading, verdict);
            if (!verdict.result().findings.empty()) return;
            return verdict.summary(
                fmt::format("{} loads ({}{})", base_name(name),
                            depth > 0 ? fmt::format("through {}, ", base_name(loading.path)) : "",
                            plural(loading.libraries.size(), "library", "libraries")));
        }
        judge_line_end(loading, verdict);
        const std::string interpreter = interpreter_of(cut(loading.interpreter, '\r').first);
        Loading next = trace_program(context.node, interpreter, environment);
        if (next.kind == FileKind::absent || depth == most_interpreters) {
            return verdict.fail(
                {no_interpreter, loading.path,
                 next.kind == FileKind::absent ? "no " + interpreter : "a loop of #! lines",
                 "the program that its #! line names", loading.path + ":1",
                 Remedy{Who::user, "Correct that line, or load the interpreter's module.",
                        "head -n 1 " + shell_quote(loading.path)}});
        }
        loading = std::move(next);
    }
}

constexpr Manual manual{
    .symptoms = R"(
After hours in the queue a job ends at once: 'error while loading shared libraries', 'version
GLIBCXX_3.4.32 not found', 'Exec format error', 'bad interpreter', or 'No such file or directory'
for a file that is plainly there.)",
    .cause = R"(
The program was built on another kind of node, or with modules that the job does not load. Or a
script was saved on Windows, or a copy was cut short.)",
    .reads = R"(
The program's headers, without running it. A script's #! line is followed, also through env.
Libraries are looked for as glibc's loader would, and so are theirs: LD_PRELOAD, RPATH,
LD_LIBRARY_PATH, RUNPATH, ld.so.cache and the default folders, with $ORIGIN and glibc-hwcaps. Each
symbol version that is needed must be there.

Single symbols, libraries opened later with dlopen and the commands inside a script are not
judged. Under a loader that is not the system's, a missing library only warns.)",
    .cures = R"(
Load the same modules in the job as for the build, or link with -Wl,-rpath so that the program
needs none. To judge any program:

    cluster-check command.loads --set command.loads.program=./solver)",
};

}  // namespace

extern constexpr Check check{
    .id = "command.loads",
    .summary = "The planned program would start",
    .scope = Scope::process,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .preflight = [](const Job& job) { return !job.program.empty(); },
};

}  // namespace cluster_check::command_loads
