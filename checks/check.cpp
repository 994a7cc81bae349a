#include "checks/check.h"

#include "checks/job_variable.h"
#include "core/lists.h"
#include "node/caller.h"

namespace cluster_check {

void Verdict::report(Status status, Problem problem) {
    const Action usual = result_.scope == Scope::node ? Action::drain : Action::none;
    result_.findings.push_back({
        .code = std::string{problem.code.name},
        .status = status,
        .title = std::string{problem.code.title},
        .subject = std::move(problem.subject),
        .observed = std::move(problem.observed),
        .expected = std::move(problem.expected),
        .source = std::move(problem.source),
        .remedies = std::move(problem.remedies.list),
        .action =
            status == Status::fail ? std::optional{problem.action.value_or(usual)} : std::nullopt,
    });
}

void Verdict::unknown(std::string subject, std::string why) {
    const bool denied = contains(why, error_text(EACCES)) || contains(why, error_text(EPERM));
    Remedy remedy = denied ? Remedy{Who::admin, "Run this check with more rights.",
                                    "sudo cluster-check " + shell_quote(result_.check)}
                           : Remedy{Who::user, "See what this check reads, and try that by hand.",
                                    "cluster-check explain " + shell_quote(result_.check)};
    result_.findings.push_back(
        cannot_tell(unreadable, std::move(subject), std::move(why), std::move(remedy)));
}

std::optional<std::string> job_variable(const Node& node, const Job& job, const std::string& name) {
    std::optional<std::string> last;
    for (const auto& entry : job.environment) {
        const auto [key, value] = cut(entry, '=');
        if (key == name) last = value;
    }
    return last ? last : find_variable(node, name);
}

std::optional<std::string> Context::variable(const std::string& name) const {
    return job_variable(node, job, name);
}

Strings Context::variables(const std::string& glob) const {
    Strings names = variable_names(node, glob);
    for (const auto& entry : job.environment) {
        if (const auto name = cut(entry, '=').first; glob_matches(glob, name))
            names.emplace_back(name);
    }
    sort_unique(names);
    return names;
}

Result evaluate(const Context& context) {
    Result result{.check = std::string{context.check.id}, .scope = context.check.scope};
    Verdict verdict{result};
    try {
        context.check.run(context, verdict);
    } catch (const Skip& skip) {
        result.skipped = result.findings.empty();
        if (result.skipped) result.summary = skip.what();
    } catch (const std::exception& error) {
        verdict.unknown("", error.what());
        result.summary = error.what();
    }
    if (result.summary.empty() && !result.findings.empty())
        result.summary = result.findings[0].title;
    return result;
}

Finding cannot_tell(const Code& code, std::string subject, std::string why, Remedy remedy) {
    return {
        .code = std::string{code.name},
        .status = Status::error,
        .title = std::string{code.title},
        .subject = std::move(subject),
        .observed = std::move(why),
        .expected = "an answer",
        .remedies = {std::move(remedy)},
    };
}

}  // namespace cluster_check
