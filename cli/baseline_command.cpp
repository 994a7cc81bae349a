// cluster-check baseline: a config that expects this node's hardware.
#include "cli/output.h"
#include "runner/toml.h"
#include "runner/toml_writer.h"

namespace cluster_check {
namespace {

/// A check's verdict with no config, and its pins as [comment, parameters].
Done judge_and_pin(const Context& context) {
    Done done{evaluate(context), Json::array()};
    try {
        for (const auto& [comment, parameters] : context.check.baseline(context)) {
            done.more.push(Json::array({comment, parameters}));
        }
    } catch (const Skip&) {
        // There is no such hardware, so there is nothing to expect.
    } catch (const std::exception& error) {
        Verdict{done.result}.unknown("", error.what());
    }
    return done;
}

}  // namespace

int baseline_command(const Options& options) {
    // The site's present config must not colour the new one.
    Request request = options.request;
    request.site.config = "/dev/null";
    request.selection.checks = options.operands;
    Run run{request};

    std::string text =
        toml_comment(fmt::format("The hardware of {}, as cluster-check {} found it.\n"
                                 "A node with less, or with slower links, fails this config. To "
                                 "use it for some nodes only,\n"
                                 "give each entry a line such as: hosts = \"cn[001-512]\"",
                                 run.site().host, program_version()));
    text += fmt::format("version = {}\n", config_format_version);
    int status = exit_ok;
    for (const auto& [result, pins] :
         run.for_each_check([](auto& check) { return check.baseline != nullptr; }, judge_and_pin)) {
        for (const Finding& finding : result.findings) {
            if (finding.status < Status::error) continue;
            // A baseline of a sick node would make its fault the norm.
            const std::string warning =
                fmt::format("{} {} on this node, so what is expected of it may be wrong: {} {}",
                            result.check, finding.status == Status::fail ? "fails" : "cannot tell",
                            finding.subject, finding.observed);
            complain(warning);
            text += "\n" + toml_comment("WARNING: " + warning);
            if (status != exit_failure)
                status = finding.status == Status::fail ? exit_failure : exit_untold;
        }
        for (const Json& pin : pins.items()) {
            text += fmt::format("\n{}[[check]]\nid = {}\n", toml_comment(pin.items().at(0).text()),
                                toml_quote(result.check));
            text += toml_members(pin.items().at(1));
        }
    }
    return emit(options, text, status);
}

}  // namespace cluster_check
