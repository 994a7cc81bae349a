#include "runner/plugin.h"

#include "core/result_json.h"
#include "node/commands.h"
#include "sys/trust.h"

namespace cluster_check {
namespace plugin {
namespace {

constexpr Param<Argv> arguments{"args", "", "Arguments for the plugin.", ParamInfo::target};
constexpr ParamInfo params[] = {arguments};

constexpr Code warned{"plugin-warn", "the plugin warns"};
constexpr Code failed{"plugin-fail", "the plugin reports a failure"};
constexpr Code broken{"plugin-error", "the plugin could not tell"};
constexpr Code refused{"plugin-refused", "not run as root, because others can change it"};
constexpr Code codes[] = {warned, failed, broken, refused};

constexpr std::size_t longest_line = 1000;

Reply why_untrusted(const ProbeCall& call) {
    return {sys::why_untrusted(call.args[0], sys::Owners::root)};
}

constexpr Probe trust_probe{"plugin.trust", Probe::Runs::here, why_untrusted};

Problem problem_of(Status status, const std::string& program, std::string observed) {
    return {
        .code = status == Status::warn   ? warned
                : status == Status::fail ? failed
                                         : broken,
        .observed = std::move(observed),
        .expected = "exit status 0",
        .source = program,
        .remedies = {Who::admin, "Run the plugin by hand to see more.", shell_quote(program)},
        .action = Action::none,
    };
}

/// Nagios's "label=12.5ms;warn;crit", with labels that may be quoted.
void add_performance_data(std::string_view data, Verdict& verdict) {
    try {
        for (const auto& item : shell_split(data)) {
            const auto [label, rest] = cut(item, '=');
            const auto value = to_double(rest.substr(0, rest.find_first_not_of("-0123456789.")));
            if (value && !label.empty()) verdict.metric(label, *value);
        }
    } catch (const BadInput& error) {
        verdict.note(fmt::format("performance data not understood: {}", error.what()));
    }
}

/// Takes over a result object, and fills in what its findings leave out.
Status adopt_result(const std::string& program, const Json& json, Verdict& verdict) {
    if (json["status"].is_null()) throw BadInput{"it has no \"status\""};
    Result given = result_from_json(json);
    Result& result = verdict.result();
    given.check = result.check;
    std::vector<Finding> findings = std::exchange(given.findings, {});
    result = std::move(given);
    result.name.clear();
    for (Finding& finding : findings) {
        if (finding.status < Status::warn) continue;
        Problem problem = problem_of(finding.status, program, result.summary);
        if (!finding.code.empty()) problem.code = {finding.code, problem.code.title};
        if (!finding.title.empty()) problem.code.title = finding.title;
        if (!finding.observed.empty()) problem.observed = finding.observed;
        if (!finding.expected.empty()) problem.expected = finding.expected;
        if (!finding.source.empty()) problem.source = finding.source;
        if (!finding.remedies.empty()) problem.remedies.list = finding.remedies;
        problem.subject = finding.subject;
        problem.action = finding.action.value_or(Action::none);
        verdict.report(finding.status, std::move(problem));
    }
    return parse_status(json["status"].text());
}

void run(const Context& context, Verdict& verdict) {
    const std::string program{context.check.program};
    const std::string why = context.node.probe(trust_probe, {program}).require(program).text();
    if (!why.empty()) {
        return verdict.report(
            Status::error,
            {
                .code = refused,
                .observed = why,
                .expected = "a file and folders that only root can change",
                .source = program,
                .remedies = {Who::admin,
                             "Read the plugin, then give it and its folders to root alone.",
                             fmt::format("sudo chown root {0} && sudo chmod go-w {0}",
                                         shell_quote(program))},
            });
    }
    Command command{context.settings.all(arguments)};
    command.argv.insert(command.argv.begin(), program);
    judge_plugin(program, run_program(context.node, command), verdict);
}

constexpr Manual manual{
    .symptoms = "Whatever the site wrote this plugin to find.",
    .cause = "See the plugin itself.",
    .reads = R"(
The plugin's exit status, 0 (pass), 1 (warn), 2 (fail) or 3 (error), and the first line of its
output; or one result object in JSON. A failing exit with nothing on stdout, a signal, a time-out
or more than 1 MiB of output is an error.)",
    .cures = "Run the plugin by hand to see all that it says.",
};

}  // namespace
}  // namespace plugin

constexpr Check plugin_template{
    .id = "plugin",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = plugin::manual,
    .params = plugin::params,
    .codes = plugin::codes,
    .run = plugin::run,
    .waits = true,
};

void judge_plugin(const std::string& program, const sys::Finished& finished, Verdict& verdict) {
    const auto report = [&](Status status, const std::string& observed) {
        if (verdict.result().summary.empty()) verdict.summary(observed);
        verdict.report(status, plugin::problem_of(status, program, observed));
    };
    const std::string_view out = trim(finished.out);
    if (finished.end != Finished::End::exited || finished.code > 3 ||
        (finished.code != 0 && out.empty())) {
        return report(Status::error, "it " + finished.complaint());
    }
    constexpr Status by_exit[] = {Status::pass, Status::warn, Status::fail, Status::error};
    Status status = by_exit[finished.code];
    if (out.starts_with('{')) {
        try {
            status = std::max(status, plugin::adopt_result(program, Json::parse(out), verdict));
        } catch (const BadInput& error) {
            return report(Status::error,
                          fmt::format("its result is not understood: {}", error.what()));
        }
    } else {
        const auto [line, data] = cut(cut(out, '\n').first, '|');
        verdict.summary(shortened(trim(line), plugin::longest_line));
        plugin::add_performance_data(data, verdict);
    }
    if (status > Status::pass && status > verdict.result().status()) {
        const std::string said = verdict.result().summary;
        report(status, said.empty() ? fmt::format("it says {}", name_of(status)) : said);
    }
}

}  // namespace cluster_check
