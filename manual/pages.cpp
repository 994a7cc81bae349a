#include "manual/pages.h"

#include "cli/help.h"
#include "cli/manual.h"
#include "runner/hook_config.h"

namespace cluster_check::manual {
namespace {

std::string as_sentence(std::string_view text) {
    return fmt::format("{}{}", text, text.ends_with('?') || text.ends_with('.') ? "" : ".");
}

void describe_commands(Page& page) {
    std::vector<Term> terms;
    for (const Subcommand& command : subcommands()) {
        terms.push_back(
            {fmt::format("cluster-check {}", usage_of(command)), as_sentence(command.help)});
    }
    page.terms({"Command", "Meaning"}, terms);
    page.prose(
        fmt::format("The hooks are {}. Each is also installed in libexec/cluster-check, as an "
                    "executable that needs no arguments.",
                    join(Strings(std::begin(hook_names), std::end(hook_names)), ", ")));
}

void describe_options(Page& page) {
    std::string_view group;
    for (const Option& option : option_table()) {
        if (std::exchange(group, option.group) != option.group) page.subsection(group);
        const auto takers = words(option.only_for);
        page.terms({"Option", "Meaning"}, {{usage_of(option), as_sentence(option.help),
                                            join(Strings(takers.begin(), takers.end()), ", ")}});
    }
}

void describe_outcomes(Page& page) {
    page.section("VERDICTS");
    page.terms(
        {"Verdict", "Meaning"},
        {{"pass", "Looked, and it is fine."},
         {"warn", "A risk; work can go on."},
         {"fail", "Jobs will break, hardware is faulty, or the config's expectation is not met."},
         {"skip", "The check does not apply here."},
         {"error", "Could not tell. Never a pass, and never a reason to drain or resume a node."}});
    page.section("EXIT STATUS");
    page.terms({"Status", "Meaning"},
               {{"0", "No failure."},
                {"1", "A failure; with --strict, also a warning."},
                {"2", "Bad usage or config. Nothing was run."},
                {"3", "No failure, but an error, or a node that did not answer."}});
    page.prose(R"(
Hooks and --format nagios use the codes of what calls them. preflight --exec gives the command's
own status, or 125 if it stopped the command, or 126 and 127 as a shell would.)");
}

void describe_surroundings(Page& page) {
    page.section("ENVIRONMENT");
    page.terms({"Variable", "Meaning"},
               {{"CLUSTER_CHECK_CONFIG", "The one config to read, unless --config names another."},
                {"XDG_CONFIG_HOME", "Instead of ~/.config."},
                {"NO_COLOR", "If it is not empty, --color auto gives no colour."}});
    page.section("FILES");
    page.terms({"File", "Meaning"},
               {{"/etc/cluster-check/config.toml, /etc/cluster-check/conf.d/*.toml",
                 "The site's config. None is needed; share/cluster-check/config.example.toml, "
                 "under the installation's prefix, shows what one can hold."},
                {"~/.config/cluster-check/config.toml", "The user's, read after the site's."},
                {"/etc/cluster-check/plugins.d", "Each executable here is the check plugin.NAME."},
                {"/run/cluster-check, /tmp/cluster-check-UID",
                 "What one run leaves for the next, for root and for other users."}});
}

void describe_check(Page& page, const Check& check) {
    const auto part = [&](std::string_view title, std::string_view body) {
        page.subsection(title);
        page.prose(body);
    };
    page.section(check.id);
    page.prose(
        fmt::format("Passes when: {}\n\n{}", as_sentence(check.summary), when_it_runs(check)));
    part("Symptoms", check.manual.symptoms);
    part("Cause", check.manual.cause);
    part("What is read", check.manual.reads);
    std::vector<Term> params;
    for (const ParamInfo& param : check.params)
        params.push_back({std::string{param.name}, std::string{param.help}, kind_of(param)});
    if (!params.empty()) {
        page.subsection("Parameters");
        page.terms({"Name", "Meaning", "Kind"}, params);
    }
    std::vector<Term> codes;
    for (const Code& code : check.codes)
        codes.push_back({std::string{code.name}, std::string{code.title}});
    if (!codes.empty()) {
        page.subsection("Findings");
        page.terms({"Code", "Meaning"}, codes);
    }
    part("Cures", check.manual.cures);
}

}  // namespace

void describe_program(Page& page) {
    page.section("SYNOPSIS");
    page.prose("cluster-check [COMMAND] [CHECK...] [OPTION...]");
    page.section("DESCRIPTION");
    page.prose(R"(
cluster-check looks at a Linux node: its hardware, fabric, file systems, limits, MPI and profiling
set-up. Each finding says what was found, what was expected, and who should type what. It needs no
config, answers on time when the node is sick, and changes nothing unless asked.

CHECK is an id (fabric.ports), an area (fabric) or a glob. A check that is named runs whatever the
profile.)");
    page.section("COMMANDS");
    describe_commands(page);
    page.section("OPTIONS");
    page.prose("An option that only some commands take has their names after it.");
    describe_options(page);
    describe_outcomes(page);
    describe_surroundings(page);
    page.section("EXAMPLES");
    page.prose(R"(
Ask whether a profiler run will work, before queueing for it:

    cluster-check preflight -- mpirun -n 64 perf record ./app

Make a healthy node the standard for its kind:

    cluster-check baseline -o /etc/cluster-check/conf.d/hardware.toml

Record a problem, and look at it elsewhere:

    cluster-check snapshot -o cn217.snapshot
    cluster-check --replay cn217.snapshot)");
    page.section("SEE ALSO");
    page.prose("cluster-check-checks(7), and the guides in share/doc/cluster-check.");
}

void describe_checks(Page& page, const Checks& checks) {
    page.section("Overview");
    page.prose(R"(
'cluster-check explain CHECK' prints one check's part of this page. Beside its own parameters, every
check takes name, hosts, enabled, timeout, severity, action and repair. Set them under [[check]] in
the config, or for one run:

    cluster-check --set limits.files.min=4096

A target says what to look at, so each entry that gives one is a check of its own. The profile named
below is the smallest that runs the check: prolog, then default, then full.)");
    std::vector<Term> index;
    for (const Check* check : checks) {
        index.push_back({std::string{check->id}, std::string{check->summary},
                         fmt::format("{}, {}", name_of(check->scope), profile_of(*check)), true});
    }
    page.terms({"Check", "Passes when", "Scope, profile"}, index);
    for (const Check* check : checks) describe_check(page, *check);
}

}  // namespace cluster_check::manual
