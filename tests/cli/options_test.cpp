#include "cli/options.h"

#include "tests/support/support.h"

namespace cluster_check::options_test {
namespace {

Options parsed(const char* line) { return parse_options(shell_split(line)); }

TEST_CASE("options: before, between and after the operands") {
    const Options options =
        parsed("-vo out limits --skip=a --skip b fs --timeout 500ms --mpirun 'mpirun -x \"A B\"'");
    CHECK(options.operands == Strings{"limits", "fs"});
    CHECK(options.output == "out");
    CHECK(options.request.selection.skip == Strings{"a", "b"});
    CHECK(options.request.selection.timeout == 500ms);
    CHECK(options.request.job.launcher == Strings{"mpirun", "-x", "A B"});
}

TEST_CASE("options: preflight's command is left alone, with or without the dashes") {
    const Strings command{"perf", "record", "-v", "--", "a"};
    CHECK(parsed("preflight --exec -- perf record -v -- a").command == command);
    CHECK(parsed("-q preflight perf record -v -- a").command == command);
}

TEST_CASE("options: each mistake names the option, and the nearest right name") {
    const std::pair<const char*, const char*> cases[] = {
        {"--fromat json", "unknown option '--fromat'; did you mean '--format'?"},
        {"--timeou 1s", "did you mean '--timeout'?"},
        {"-format json", "did you mean '--format'?"},
        {"-Z", "unknown option '-Z'"},
        {"--format jsno", "--format: unknown format 'jsno'; did you mean 'json'?"},
        {"--profiler vtun", "did you mean 'vtune'?"},
        {"--timeout", "--timeout: needs a value"},
        {"--config --strict", "--config: needs a value"},
        {"--config ''", "--config: needs a value"},
        {"--strict=no", "--strict: takes no value"},
        {"--ranks 0", "--ranks: must be from 1"},
    };
    for (const auto& mistake : cases)
        CHECK_HAS(refusal([&] { parsed(mistake.first); }), mistake.second);
}

}  // namespace
}  // namespace cluster_check::options_test
