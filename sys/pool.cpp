#include "sys/pool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "sys/child.h"
#include "sys/custody.h"
#include "sys/fd.h"
#include "sys/task_queue.h"

namespace cluster_check::sys {
namespace {

constexpr Duration patience = 10ms;  ///< How long a task may keep the next one waiting.
constexpr Duration time_to_die = 30ms;
constexpr std::size_t most_workers = 512;
constexpr std::uint64_t longest_answer = 256 * MiB;

/// What a worker sends after each task, followed by `length` bytes.
struct Receipt {
    std::uint64_t length;
    std::optional<Turn> next;  ///< What it has gone on to.
};

/// A worker's whole life: one task, and those that it can take after it.
[[noreturn]] void serve(TaskQueue& queue, Turn first, int channel) noexcept {
    ::setsid();
    channel = keep_only(channel);
    for (std::optional turn = first; turn;) {
        std::string answer = queue[turn->task].work(queue.deadline_of(*turn));
        // A long answer waits for its reader, and that must not come out of the next task's time.
        turn = answer.size() < 64 * KiB ? queue.take_after(*turn) : std::nullopt;
        const Receipt receipt{answer.size(), turn};
        answer.insert(0, reinterpret_cast<const char*>(&receipt), sizeof receipt);
        if (write_all(channel, answer) != 0) break;
    }
    ::_exit(0);
}

class Pool {
public:
    Pool(std::span<const Task> tasks, Deadline deadline)
        : queue_{tasks, deadline}, outcomes_(tasks.size()) {}

    std::vector<Outcome> run() {
        while (!Custody::interrupted()) {
            const Deadline retry = dispatch();
            if (workers_.empty()) break;
            listen(retry);
        }
        for (Worker& worker : workers_) dismiss(worker);
        const Deadline soon = now() + time_to_die;
        for (const pid_t pid : dying_) reap(pid, soon);
        return std::move(outcomes_);
    }

private:
    struct Worker {
        pid_t pid;
        Fd channel;  ///< Closed once it has been dismissed.
        Turn turn;
        std::string received;
    };

    [[nodiscard]] Placement placement_of(const Worker& worker) const {
        return queue_[worker.turn.task].placement;
    }

    /// Starts every task that can start now. Returns when to try again, if no task ends first.
    Deadline dispatch() {
        std::erase_if(workers_, [](const Worker& worker) { return !worker.channel; });
        // When every shared worker dawdles their number doubles, so that even hundreds of hung
        // tasks are all started within a few spells of patience.
        std::size_t sharing = 0;
        Deadline all_late{};
        for (const Worker& worker : workers_) {
            if (placement_of(worker) == Placement::alone) return never;
            if (placement_of(worker) != Placement::shared) continue;
            ++sharing;
            all_late = std::max(all_late, worker.turn.started + patience);
        }
        std::size_t may_add = now() >= all_late ? std::max<std::size_t>(sharing, 1) : 0;

        while (const auto turn = next_turn(may_add > 0)) {
            const Placement placement = queue_[turn->task].placement;
            if (hire(*turn)) {
                if (placement == Placement::alone) return never;
                if (placement == Placement::shared) --may_add;
            } else if (workers_.empty()) {
                outcomes_[turn->task] = {Outcome::End::no_worker, error_text(errno)};
            } else {
                postponed_ = turn->task;  // Until a process or a descriptor is given back.
                return never;
            }
        }
        if (!queue_.front()) return never;
        return all_late > now() ? all_late : now() + patience;
    }

    /// Takes the next task, if its placement lets it start in a new worker now.
    std::optional<Turn> next_turn(bool may_share) {
        if (const auto task = std::exchange(postponed_, std::nullopt)) {
            const Turn turn{*task, now()};
            if (queue_.deadline_of(turn) > turn.started) return turn;
        }
        while (const auto task = queue_.front()) {
            const Placement placement = queue_[*task].placement;
            if (placement == Placement::alone && !workers_.empty()) break;
            if (placement == Placement::shared && !may_share) break;
            if (const auto turn = queue_.take(*task)) return turn;
        }
        return std::nullopt;
    }

    /// False, with errno set, if there can be no more workers.
    bool hire(const Turn& turn) {
        errno = EAGAIN;
        if (workers_.size() == most_workers) return false;
        int ends[2];
        if (::pipe2(ends, O_CLOEXEC) != 0) return false;
        Fd ours{ends[0]};
        const Fd theirs{ends[1]};
        std::erase_if(dying_, [](pid_t pid) { return reap(pid, Deadline{}).has_value(); });
        pid_t pid = fork_child();
        if (pid < 0 && !dying_.empty()) {  // They count against the limit on processes.
            if (reap(dying_.back(), now() + time_to_die)) dying_.pop_back();
            pid = fork_child();
        }
        if (pid == 0) serve(queue_, turn, theirs.get());
        if (pid > 0) workers_.push_back({pid, std::move(ours), turn});
        return pid > 0;
    }

    void listen(Deadline until) {
        std::vector<pollfd> channels;
        for (const Worker& worker : workers_) {
            channels.push_back({worker.channel.get(), POLLIN, 0});
            until = std::min(until, queue_.deadline_of(worker.turn));
        }
        // Only silence that was seen after a deadline counts: we may be the ones who were held up.
        const Deadline asked = now();
        if (wait_for(channels, until, Custody::waiting_mask()) < 0 && errno == EINTR) return;
        for (std::size_t i = 0; i < workers_.size(); ++i) {
            if (channels[i].revents != 0) {
                receive(workers_[i]);
            } else if (asked >= queue_.deadline_of(workers_[i].turn)) {
                give_up(workers_[i], Outcome::End::timed_out, "");
            }
        }
    }

    void receive(Worker& worker) {
        if (read_some(worker.channel.get(), worker.received) <= 0) {
            return give_up(worker, Outcome::End::crashed, cause_of_death(worker.pid));
        }
        Receipt receipt{};
        while (worker.received.size() >= sizeof receipt) {
            std::memcpy(&receipt, worker.received.data(), sizeof receipt);
            if (receipt.length > longest_answer) {
                return give_up(worker, Outcome::End::crashed,
                               "it gave an answer above the limit of 256 MiB");
            }
            if (worker.received.size() < sizeof receipt + receipt.length) return;
            record(worker, Outcome::End::done,
                   worker.received.substr(sizeof receipt, receipt.length));
            worker.received.erase(0, sizeof receipt + receipt.length);
            if (!receipt.next) return dismiss(worker);
            worker.turn = *receipt.next;
        }
    }

    static std::string cause_of_death(pid_t pid) {
        await_end(pid, now() + 200ms);
        siginfo_t info{};
        ::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT);
        if (info.si_pid == 0) return "it stopped answering";
        if (info.si_code == CLD_EXITED)
            return fmt::format("it exited with status {}", info.si_status);
        return "it was killed by " + describe_signal(info.si_status);
    }

    void record(const Worker& worker, Outcome::End end, std::string output) {
        outcomes_[worker.turn.task] = {end, std::move(output), now() - worker.turn.started,
                                       worker.pid};
    }

    void give_up(Worker& worker, Outcome::End end, std::string output) {
        record(worker, end, std::move(output));
        dismiss(worker);
    }

    void dismiss(Worker& worker) {
        if (!worker.channel) return;
        ::kill(-worker.pid, SIGKILL);
        ::kill(worker.pid, SIGKILL);  // It may not have made its own group yet.
        worker.channel.close();
        dying_.push_back(worker.pid);
    }

    TaskQueue queue_;
    std::optional<std::size_t> postponed_;
    std::vector<Outcome> outcomes_;
    std::vector<Worker> workers_;
    std::vector<pid_t> dying_;
};

}  // namespace

std::vector<Outcome> run_isolated(std::span<const Task> tasks, Deadline deadline) {
    return Pool{tasks, deadline}.run();
}

}  // namespace cluster_check::sys
