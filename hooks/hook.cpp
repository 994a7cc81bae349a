#include "hooks/hook.h"

#include <sys/wait.h>
#include <unistd.h>

#include "hooks/watch.h"
#include "sys/fd.h"

namespace cluster_check::hooks {
namespace {

/// How long after its own deadline the work is given up.
constexpr Duration overtime = 700ms;

Journal journal_for(const Call& call) {
    const std::string& job = call.surroundings.job;
    const std::string source = fmt::format("{} on {}{}", call.consumer.name, call.node(),
                                           job.empty() ? "" : ", job " + shortened(job, 40));
    // These consumers take stderr for an answer, or leave it unread until the pipe is full.
    const bool mute = call.consumer.role == Role::adviser || call.consumer.role == Role::sensor;
    return [=, dry_run = call.dry_run](Level level, const std::string& text) {
        const std::string line = printable(fmt::format("{}: {}", source, text));
        if (dry_run) return void(sys::write_all(STDOUT_FILENO, line + "\n"));
        to_syslog(level, line);
        if (level <= Level::notice && (!mute || ::isatty(STDERR_FILENO) == 1))
            sys::write_all(STDERR_FILENO, fmt::format("{}{}\n", reason_prefix, line));
    };
}

void visit_and_tell(const Call& call, const Line& line) {
    const auto log = [&](Level level, const std::string& text) {
        line.send(Json::object({{"level", static_cast<int>(level)}, {"text", text}}));
    };
    visit(call, log, [&](const Progress& progress) {
        if (progress.end) line.allow_until(*progress.end + overtime);
        line.send(Json::object({{"objection", progress.outcome.objection},
                                {"trouble", progress.outcome.trouble},
                                {"messages", progress.outcome.messages},
                                {"fail_closed", progress.fail_closed}}));
    });
}

Outcome watched_visit(const Call& call, const Journal& journal) {
    Outcome outcome{call.node()};
    bool fail_closed = false;
    const auto receive = [&](const Json& message) {
        if (message["text"].is_text())
            return journal(static_cast<Level>(message["level"].integer()), message["text"].text());
        outcome = {outcome.node, message["objection"].text(), message["trouble"].text(),
                   message["messages"].texts()};
        fail_closed = message["fail_closed"].flag();
    };
    const Duration allowed = call.request.deadline.value_or(call.consumer.deadline);
    const std::string failure = watch([&](const Line& line) { visit_and_tell(call, line); },
                                      receive, sys::now() + allowed + overtime);
    if (!failure.empty()) {
        journal(Level::error, "cannot go on: " + failure);
        outcome.trouble = failure;
        if (failure.starts_with(never_started)) outcome.objection = standing_objection(call);
    }
    if (fail_closed && !outcome.trouble.empty() && outcome.objection.empty())
        outcome.objection = fmt::format("{}fail_closed: {}", reason_prefix, outcome.trouble);
    return outcome;
}

int answer_once(const Call& call) {
    const Journal journal = journal_for(call);
    const Outcome outcome = watched_visit(call, journal);
    const Response response = call.consumer.respond(outcome);
    const Role role = call.consumer.role;
    const bool before_job = role == Role::prologue || role == Role::gate || role == Role::adviser;
    if (before_job && !outcome.objection.empty()) {
        journal(Level::warning,
                fmt::format("{} the job: {}", call.dry_run ? "would stop" : "stopped",
                            outcome.objection));
    } else if (before_job && !outcome.trouble.empty()) {
        journal(Level::error, "the job may run, as fail_closed is not in force");
    }
    if (!call.dry_run) {
        sys::write_all(STDOUT_FILENO, response.out);
        return response.status;
    }
    if (before_job && role != Role::adviser) return 0;
    for (const auto line : lines(response.out))
        journal(Level::info, fmt::format("would answer: {}", line));
    return 0;
}

/// Grid Engine keeps its sensor running, and writes a line whenever it wants a report.
int answer_each_line(const Call& call) {
    for (std::string text; sys::read_some(STDIN_FILENO, text) > 0;) {
        for (auto end = text.find('\n'); end != std::string::npos; end = text.find('\n')) {
            if (trim(std::string_view{text}.substr(0, end)) == "quit") return 0;
            text.erase(0, end + 1);
            answer_once(call);
            while (::waitpid(-1, nullptr, WNOHANG) > 0) {
            }
        }
    }
    return 0;
}

}  // namespace

int run_hook(const Call& call) {
    if (call.surroundings.later_task) return 0;
    if (call.consumer.name == "sge-load-sensor" && !call.dry_run) return answer_each_line(call);
    return answer_once(call);
}

int refuse_hook(const Consumer& consumer, const std::string& why) {
    const Call call{consumer};
    journal_for(call)(Level::error, "cannot go on: " + why);
    const Response response = consumer.respond({call.node(), standing_objection(call), why});
    sys::write_all(STDOUT_FILENO, response.out);
    return response.status;
}

}  // namespace cluster_check::hooks
