// cluster-check import-nhc: an nhc.conf as a config, and on stderr what became of its lines.
#include <fcntl.h>
#include <unistd.h>

#include "cli/output.h"
#include "nhc/import.h"
#include "sys/fd.h"

namespace cluster_check {
namespace {

std::string read_nhc_file(const std::string& path) {
    const sys::Fd file{path == "-" ? ::dup(STDIN_FILENO)
                                   : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    std::string text;
    const int error = file ? sys::read_all(file.get(), text, nhc::most_bytes) : errno;
    if (error == EFBIG) throw BadInput{"it is larger than the limit of 4 MiB"};
    if (error != 0) throw BadInput{error_text(error)};
    return text;
}

std::string import_summary(const std::string& file, const nhc::Import& import) {
    const nhc::Tally& tally = import.tally;
    std::string text = fmt::format("{}: {} translated, {} delegated to NHC, {}, {} left out\n",
                                   file, plural(tally.translated, "line"), tally.delegated,
                                   plural(tally.settings, "setting"), tally.left_out);
    text += fmt::format("Calls of NHC's own checks: {} of {} native\n",
                        tally.built_in - tally.built_in_delegated, tally.built_in);
    using Kind = nhc::Remark::Kind;
    for (const auto& [kind, title] :
         {std::pair{Kind::delegated, "Keep NHC installed for these, which run through 'nhc -e':"},
          {Kind::mistake, "These never did what their author meant:"},
          {Kind::lost, "These are not carried over, so see to them yourself:"}}) {
        std::string list;
        for (const nhc::Remark& remark : import.remarks) {
            if (remark.kind != kind) continue;
            list += fmt::format("  {}:{}: {}\n", file, remark.line, printable(remark.text));
        }
        if (!list.empty()) text += fmt::format("\n{}\n{}", title, list);
    }
    return text;
}

}  // namespace

int import_nhc_command(const Options& options) {
    if (options.operands.empty()) {
        throw BadInput{"import-nhc needs a file, such as /etc/nhc/nhc.conf, or - for stdin"};
    }
    const std::string& path = options.operands[0];
    const std::string file = path == "-" ? "stdin" : printable(path);
    const nhc::Import import = at_place(file, [&] {
        return nhc::import_config(read_nhc_file(path),
                                  {options.operands.begin() + 1, options.operands.end()});
    });
    const int status = import.tally.entries == 0 ? exit_usage : emit(options, import.config);
    std::ignore = sys::write_all(STDERR_FILENO, import_summary(file, import));
    // A hook with such a config would pass every node.
    if (import.tally.entries == 0) throw BadInput{file + ": no line of it runs a check"};
    return status;
}

}  // namespace cluster_check
