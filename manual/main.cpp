// make-manual FOLDER DATE: writes the man pages, the completions and the check reference.
// The build runs it; it is not installed.
#include <fcntl.h>

#include "checks/catalog.h"
#include "cli/output.h"
#include "manual/completions.h"
#include "runner/catalog.h"
#include "sys/fd.h"

int main(int argc, char** argv) {
    using namespace cluster_check;
    using namespace cluster_check::manual;
    if (argc != 3) {
        complain("usage: make-manual FOLDER DATE");
        return exit_usage;
    }
    const Catalog catalog{built_in_checks()};
    const Checks& checks = catalog.all();

    ManPage program{"cluster-check", 1,
                    "say what will break a job or a profiler run, and how to fix it", argv[2]};
    describe_program(program);
    ManPage reference{"cluster-check-checks", 7, "the checks, their parameters and their cures",
                      argv[2]};
    describe_checks(reference, checks);
    MarkdownPage markdown{"Checks",
                          "Written by scripts/update-docs from the checks' declarations."};
    describe_checks(markdown, checks);

    const std::pair<std::string_view, std::string> files[] = {
        {"cluster-check.1", program.text()},
        {"cluster-check-checks.7", reference.text()},
        {"checks.md", markdown.text()},
        {"cluster-check.bash", bash_completion(checks)},
        {"_cluster-check", zsh_completion(checks)},
    };
    for (const auto& [name, text] : files) {
        const auto path = fmt::format("{}/{}", argv[1], name);
        // Not write_whole: it walks down from /, which qemu's -L replaces in a cross build.
        const sys::Fd file{::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644)};
        if (const int error = file ? sys::write_all(file.get(), text) : errno) {
            complain(fmt::format("{}: {}", path, error_text(error)));
            return exit_failure;
        }
    }
    return exit_ok;
}
