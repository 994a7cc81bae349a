#include "fleet/canvass.h"

#include <fmt/core.h>

#include "fleet/silence.h"
#include "runner/run.h"
#include "sys/custody.h"
#include "sys/memory_file.h"
#include "sys/stream.h"

namespace cluster_check::fleet {
namespace {

/// How late a launcher may be in ending a node that has timed out. pdsh looks every two seconds.
constexpr Duration launcher_slack = 5s;
/// No site's launcher should work on fewer nodes at once.
constexpr std::int64_t least_fanout = 8;

volatile std::sig_atomic_t stop_signalled = 0;

/// While one exists, Ctrl-C and its kin are only noted.
class Interruption {
public:
    Interruption() {
        stop_signalled = 0;
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
            const auto old = std::signal(signal, [](int) { stop_signalled = 1; });
            if (old == SIG_IGN && signal == SIGHUP) std::signal(signal, old);  // As under nohup.
            old_.emplace_back(signal, old);
        }
    }
    Interruption(const Interruption&) = delete;
    Interruption& operator=(const Interruption&) = delete;
    ~Interruption() {
        for (const auto& [signal, handler] : old_) std::signal(signal, handler);
    }

    static bool happened() { return stop_signalled != 0 || sys::Custody::interrupted(); }

private:
    std::vector<std::pair<int, void (*)(int)>> old_;
};

class Canvasser {
public:
    Canvasser(const Canvass& canvass, Merger& merger)
        : canvass_{canvass}, merger_{merger}, input_{canvass.input} {
        if (const auto allowed = canvass.deadline) {
            // The rest is for stopping the launcher, and for the report.
            grace_ = std::min<Duration>(*allowed / 10, grace_);
            deadline_ = canvass.started + *allowed - grace_ * 3 / 2;
        }
    }

    void run() {
        const WavePlan plan =
            plan_waves(canvass_.launcher, canvass_.nodes, canvass_.job, canvass_.input.size(),
                       std::min(deadline_, sys::now() + canvass_.node_timeout));
        for (const auto& [node, reason] : plan.left_out) merger_.no_answer(node, reason);
        for (const Wave& wave : plan.waves) {
            const Wave second{ask(wave, canvass_.launcher.via == Via::srun), wave.options};
            if (!second.nodes.empty()) ask(second, false);
        }
    }

private:
    /// Why nothing more is to be waited for; empty while there is time.
    [[nodiscard]] std::string called_off() const {
        if (Interruption::happened()) return "interrupted";
        if (sys::now() < deadline_) return "";
        return fmt::format("cut off by the deadline of {}", format_duration(*canvass_.deadline));
    }

    void take(const std::string& node, std::string_view report) {
        // clush and pdsh may start a node long after the first, but give it only so much time.
        const auto received = std::chrono::system_clock::now();
        const Timing timing{
            canvass_.launcher.lockstep()
                ? launched_
                : std::max(launched_, received - canvass_.node_timeout - launcher_slack),
            received};
        if (merger_.answer(node, report, timing)) canvass_.taken(node, report, timing);
    }

    /// Reads until the launcher ends or should be stopped. Returns the reason for silent nodes.
    std::string follow(sys::Stream& stream, const Listener& listener) const {
        const bool lockstep = canvass_.launcher.lockstep();
        const Duration timeout = canvass_.node_timeout;
        sys::Deadline mark = sys::now();  // When something last moved.
        std::size_t settled = 0;
        for (bool heard = false; stream.pump(deadline_);) {
            canvass_.tick();
            if (auto why = called_off(); !why.empty()) return why;
            const auto left =
                static_cast<std::int64_t>(listener.nodes().size() - listener.settled());
            const bool first = std::exchange(heard, listener.heard_any()) != listener.heard_any();
            const bool more = std::exchange(settled, listener.settled()) != listener.settled();
            if (lockstep ? first || (more && left == 0) : more) mark = sys::now();
            // With all settled, a launcher that stays is kept by some login script's daemon.
            const Duration allowed =
                left == 0  ? 2s
                : lockstep ? timeout + (heard ? 0s : launcher_slack)
                           : (timeout + launcher_slack) * ((left - 1) / least_fanout + 1);
            if (sys::now() > mark + allowed) return "timed out after " + format_duration(timeout);
        }
        if (stream.finished().succeeded()) return "gave no report";
        return fmt::format("{} {}{}{}", canvass_.launcher.name(), stream.finished().how_it_ended(),
                           listener.complaint().empty() ? "" : ": ", listener.complaint());
    }

    /// Returns the nodes that another one held up, if `may_repeat`.
    Strings ask(const Wave& wave, bool may_repeat) {
        if (const auto why = called_off(); !why.empty()) {
            for (const auto& node : wave.nodes) merger_.no_answer(node, why);
            return {};
        }
        const sys::MemoryFile names{join(wave.nodes, "\n") + "\n"};
        const Dispatch dispatch{canvass_.command, names.path(),
                                canvass_.input.empty() ? "" : input_.path(), canvass_.node_timeout};
        Listener listener{canvass_.launcher.via, wave.nodes,
                          [this](auto& node, auto report) { take(node, report); }};
        launched_ = std::chrono::system_clock::now();
        const sys::Custody custody;
        sys::Stream stream{launch_command(canvass_.launcher, wave, dispatch), input_.path(),
                           [&](auto bytes) { listener.read_out(bytes); },
                           [&](auto bytes) { listener.read_err(bytes); }};
        const std::string ending = follow(stream, listener);
        Strings held_up = give_reasons(listener, ending, may_repeat);
        // Politely first, so that Slurm frees the nodes and each node removes its copy.
        stream.stop(SIGINT, sys::now() + grace_ * 2 / 3);
        stream.stop(SIGTERM, sys::now() + grace_ / 3);
        std::erase_if(held_up, [&](auto& node) { return merger_.has_answered(node); });
        return held_up;
    }

    /// srun passes on no stdin until every node is there, and gives up the step if one never is.
    Strings give_reasons(const Listener& listener, const std::string& ending, bool may_repeat) {
        const Strings& nodes = listener.nodes();
        bool absent = false;
        bool blamed = false;
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            const Voice& voice = listener.voice(i);
            absent = absent || !voice.heard;
            blamed = blamed || (!voice.heard && !voice.verdict.empty());
        }
        const Circumstances circumstances{canvass_.program, std::string{program_version()},
                                          canvass_.node_timeout, ending};
        Strings held_up;
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            const Voice& voice = listener.voice(i);
            if (merger_.has_answered(nodes[i])) continue;
            const bool victim = voice.heard ? blamed || (absent && !canvass_.input.empty())
                                            : blamed && voice.verdict.empty();
            if (may_repeat && victim) {
                held_up.push_back(nodes[i]);
            } else {
                merger_.no_answer(nodes[i], explain_silence(nodes[i], voice, circumstances));
            }
        }
        return held_up;
    }

    const Canvass& canvass_;
    Merger& merger_;
    sys::MemoryFile input_;
    sys::Deadline deadline_ = sys::never;
    Duration grace_ = 1500ms;
    std::chrono::system_clock::time_point launched_;
};

}  // namespace

bool canvass_nodes(const Canvass& canvass, Merger& merger) {
    const Interruption interruption;
    Canvasser{canvass, merger}.run();
    return Interruption::happened();
}

}  // namespace cluster_check::fleet
