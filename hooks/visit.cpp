#include "hooks/visit.h"

#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>

#include "hooks/policy.h"

namespace cluster_check::hooks {
namespace {

constexpr std::string_view site_state_folder = "/run/cluster-check";
constexpr std::string_view lasting_folder = "/var/lib/cluster-check";

/// For the scheduler's commands, beside the random delays.
constexpr Duration time_to_talk = 10s;
/// A job is waiting, so its prologue relies more on stepping back.
constexpr Duration longest_spread_before_job = 1s;
constexpr std::size_t most_messages = 12;

/// A TaskProlog has slurmd's limits, not yet the job's, so these would mislead.
constexpr std::string_view judges_of_limits[] = {"limits", "perf.buffers", "fabric.verbs"};

Duration random_below(Duration bound) {
    auto bits = static_cast<std::uint64_t>(sys::now().time_since_epoch().count());
    std::ignore = ::getrandom(&bits, sizeof bits, GRND_NONBLOCK);
    return bound <= Duration{} ? Duration{} : Duration{bits % bound.count()};
}

/// Failures, and the warnings that a user can do something about.
Strings messages_for_user(const Report& report) {
    Strings messages;
    for (const Result& result : report.results) {
        for (const Finding& finding : result.findings) {
            const bool own = finding.status == Status::warn && result.scope == Scope::process;
            if (!finding.waived.empty() || (finding.status != Status::fail && !own)) continue;
            if (messages.size() >= most_messages) return messages;
            messages.push_back(fmt::format("{} on {}: {}", uppercase(name_of(finding.status)),
                                           report.host, shortened(describe(result, finding), 400)));
            if (finding.remedies.empty()) continue;
            const Remedy& remedy = finding.remedies[0];
            messages.push_back(fmt::format("  {}: {} {}", remedy.who == Who::user ? "you" : "admin",
                                           remedy.text, remedy.command));
        }
    }
    return messages;
}

std::string state_folder_of(const Call& call) {
    const std::string& named = call.request.site.state_dir;
    return named.empty() ? sys::StateFolder::default_path() : named;
}

/// A hold must outlast a reboot, so where we can, the mark is not kept under /run.
std::unique_ptr<Controller> own_mark(const Call& call) {
    const bool lasting = call.request.site.state_dir.empty() && ::geteuid() == 0;
    const std::string folder = lasting ? std::string{lasting_folder} : state_folder_of(call);
    return file_controller(call.node(), fmt::format("{}/{}.drained", folder, call.consumer.name));
}

class Visit {
public:
    Visit(const Call& call, const Journal& journal,
          const std::function<void(const Progress&)>& pass_on)
        : call_{call},
          role_{call.consumer.role},
          journal_{journal},
          pass_on_{pass_on},
          folder_{state_folder_of(call)} {}

    void run() {
        Outcome& outcome = progress_.outcome;
        outcome.objection = standing_objection(call_);
        if (role_ == Role::sensor) pass_on_(progress_);
        Run run{first_request(),
                [this](const Config& config, Request& request) { adjust(config, request); }};
        const Report report = run.report();
        const Evidence evidence = weigh(report, run.config().flaws, journal_);
        outcome.trouble = evidence.broken_config.empty()
                              ? evidence.crash
                              : "broken config: " + evidence.broken_config;
        if (role_ != Role::adviser) {
            apply_policy(evidence, run.config().hooks);
        } else if (!observing_) {
            outcome.messages = messages_for_user(report);
        }
        if (role_ == Role::adviser || evidence.faults.empty())
            journal_(Level::info, summary_of(report));
        pass_on_(progress_);
        if (const auto why = call_.publish ? call_.publish(report) : ""; !why.empty())
            journal_(Level::error, why);
    }

private:
    static std::string summary_of(const Report& report) {
        return fmt::format("ran {} in {}: {}", plural(report.results.size(), "check"),
                           format_duration(report.duration), name_of(report.status()));
    }

    [[nodiscard]] bool periodic() const { return role_ == Role::periodic || role_ == Role::sensor; }

    [[nodiscard]] Request first_request() const {
        Request request = call_.request;
        request.lenient = true;
        request.site.personal = false;
        request.deadline = request.deadline.value_or(call_.consumer.deadline);
        if (role_ != Role::adviser) return request;
        request.job.environment = call_.surroundings.job_environment;
        for (const auto name : judges_of_limits) request.selection.skip.emplace_back(name);
        return request;
    }

    /// Only the administrator pauses: the usual folder of a job's user does not count.
    [[nodiscard]] bool paused() const {
        const bool usual = call_.request.site.state_dir.empty();
        const std::string path = fmt::format("{}/pause", usual ? site_state_folder : folder_);
        if (::access(path.c_str(), F_OK) != 0) return false;
        journal_(Level::notice, fmt::format("only observing, while {} exists", path));
        return true;
    }

    void adjust(const Config& config, Request& request) {
        const HookSettings& settings = config.hooks.of(call_.consumer.name);
        observing_ = paused() || settings.observe;
        if (request.selection.profile.empty()) request.selection.profile = settings.profile;
        if (request.selection.profile.empty() && !periodic()) request.selection.profile = "prolog";
        if (!call_.request.deadline) {
            request.deadline = settings.deadline.value_or(
                std::min(config.deadline.value_or(24h), call_.consumer.deadline));
        }
        // The part that was not understood may be the one that says to observe.
        const bool in_doubt = std::any_of(config.flaws.begin(), config.flaws.end(),
                                          [](const Flaw& flaw) { return flaw.doubts == "*"; });
        request.repair = (request.repair || settings.repair) && request.site.live() &&
                         !observing_ && !call_.dry_run && !in_doubt;
        for (const auto& entry : config.hooks.environment) {
            const auto [name, value] = cut(entry, '=');
            ::setenv(std::string{name}.c_str(), std::string{value}.c_str(), 1);
        }
        progress_.fail_closed = settings.fail_closed && !observing_;
        progress_.end = started_ + *request.deadline;
        pass_on_(progress_);
    }

    [[nodiscard]] std::unique_ptr<Controller> connect(const HookConfig& config,
                                                      sys::Deadline deadline) const {
        if (role_ == Role::sensor) return own_mark(call_);
        if (call_.consumer.connect == nullptr) return nullptr;
        const bool site_names_file = std::getenv("SLURM_CONF") != nullptr;
        return call_.consumer.connect({call_.node(), config.bin_dir,
                                       site_names_file ? "" : call_.surroundings.config_file,
                                       deadline});
    }

    void apply_policy(const Evidence& evidence, const HookConfig& config) {
        MemoryFile file{sys::StateFolder{folder_}, fmt::format("hook-{}", call_.consumer.family)};
        std::string damage;
        const bool passes = !periodic() && evidence.faults.empty();
        if (passes && is_uneventful(evidence, file.read(damage))) return;

        const Duration spread = periodic()
                                    ? config.drain.spread
                                    : std::min(config.drain.spread, longest_spread_before_job);
        const sys::Deadline end = sys::now() + 2 * spread + time_to_talk;
        if (call_.consumer.connect != nullptr) progress_.end = end;
        pass_on_(progress_);
        const int unusable = call_.dry_run ? 0 : file.lock(passes ? sys::now() + 50ms : end - 1s);
        if (unusable == ETIMEDOUT && passes) return;
        if (unusable == ETIMEDOUT) throw Unreachable{"another hook on this node kept its turn"};

        const auto stagger = [&] {
            const sys::Deadline until = sys::now() + random_below(spread);
            if (until + time_to_talk / 2 > end) return false;
            sys::wait_for({}, until);
            return true;
        };
        const Memory before = file.read(damage);
        if (!damage.empty())
            journal_(Level::error, fmt::format("starting afresh in {}: {}", folder_, damage));
        Memory memory = before;
        const Decision decision =
            decide(evidence,
                   {call_.node(), config.drain, started_, sys::now(), periodic(),
                    observing_ || call_.dry_run, journal_, stagger},
                   memory, connect(config, end).get());
        conclude(decision);
        if (call_.dry_run || (memory == before && damage.empty())) return;
        if (const int error = unusable != 0 ? unusable : file.write(memory)) {
            journal_(Level::error,
                     fmt::format("cannot count runs in {}: {}", folder_, error_text(error)));
        }
    }

    void conclude(const Decision& decision) {
        Outcome& outcome = progress_.outcome;
        if (!decision.trouble.empty()) outcome.trouble = decision.trouble;
        if (role_ == Role::sensor) {
            // A full disk keeps the mark from being written, and is no reason to report health.
            if (decision.trouble.empty() || !decision.out.empty()) outcome.objection = decision.out;
            if (outcome.objection.empty() && !observing_) outcome.objection = decision.fault;
        } else if (role_ == Role::gate && observing_ && !decision.fault.empty()) {
            journal_(Level::warning, "would stop the job: " + decision.fault);
        } else if (!observing_ && (role_ == Role::gate || !decision.out.empty())) {
            // A failing prologue drains, so it fails only on a node that is out already.
            outcome.objection = decision.fault;
        }
        pass_on_(progress_);
    }

    const Call& call_;
    Role role_;
    const Journal& journal_;
    const std::function<void(const Progress&)>& pass_on_;
    std::string folder_;
    sys::Deadline started_ = sys::now();
    bool observing_ = false;
    Progress progress_;
};

}  // namespace

std::string Call::node() const {
    if (!request.site.host.empty()) return request.site.host;
    if (!surroundings.node.empty()) return surroundings.node;
    utsname names{};
    ::uname(&names);
    // Slurm and PBS name a node without its domain.
    const bool brief = consumer.family == "slurm" || consumer.family == "pbs";
    return std::string{brief ? cut(names.nodename, '.').first : names.nodename};
}

std::string standing_objection(const Call& call) try {
    if (call.consumer.role != Role::sensor) return "";
    const NodeStanding row = own_mark(call)->list(false).at(0);
    return row.reason.empty() ? row.words : row.reason;
} catch (const Unreachable&) {
    return "";  // The policy reads it again, and reports the trouble.
}

void visit(const Call& call, const Journal& journal,
           const std::function<void(const Progress&)>& pass_on) {
    Visit{call, journal, pass_on}.run();
}

}  // namespace cluster_check::hooks
