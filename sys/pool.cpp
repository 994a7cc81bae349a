#include "sys/pool.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "sys/child.h"
#include "sys/custody.h"
#include "sys/fd.h"

namespace cluster_check::sys {
namespace {

constexpr Duration patience = 10ms;  ///< How long a task may keep the next one waiting.
constexpr Duration time_to_die = 30ms;
constexpr std::size_t most_workers = 512;
constexpr std::uint64_t longest_answer = 256 * MiB;

/// Sent to a worker, which answers with a length and that many bytes.
struct Order {
    std::size_t task;
    Deadline deadline;
};

[[noreturn]] void serve(std::span<const Task> tasks, int channel) noexcept {
    ::setsid();
    channel = keep_only(channel);
    Order order{};
    while (::recv(channel, &order, sizeof order, MSG_WAITALL) == sizeof order) {
        std::string answer = tasks[order.task].work(order.deadline);
        const std::uint64_t length = answer.size();
        answer.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
        if (write_all(channel, answer) != 0) break;
    }
    ::_exit(0);
}

class Pool {
public:
    Pool(std::span<const Task> tasks, Deadline deadline)
        : tasks_{tasks}, deadline_{deadline}, outcomes_(tasks.size()) {}

    std::vector<Outcome> run() {
        while (!Custody::interrupted()) {
            const Deadline retry = dispatch();
            if (busy() == 0) break;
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
        Fd channel;
        Placement placement;
        std::optional<std::size_t> task;
        Deadline started;
        Deadline deadline;
        std::string received;
    };

    [[nodiscard]] std::size_t busy() const {
        return static_cast<std::size_t>(std::count_if(
            workers_.begin(), workers_.end(), [](const Worker& worker) { return worker.task; }));
    }

    /// Starts every task that can start now. Returns when to try again, if no task ends first.
    Deadline dispatch() {
        std::erase_if(workers_, [](const Worker& worker) { return !worker.channel; });
        // When every shared worker dawdles their number doubles, so that even hundreds of hung
        // tasks are all started within a few spells of patience.
        std::size_t sharing = 0;
        Deadline all_late{};
        for (const Worker& worker : workers_) {
            if (worker.placement == Placement::alone) return never;
            if (worker.placement != Placement::shared || !worker.task) continue;
            ++sharing;
            all_late = std::max(all_late, worker.started + patience);
        }
        std::size_t may_add = now() >= all_late ? std::max<std::size_t>(sharing, 1) : 0;

        for (; next_ < tasks_.size() && now() < deadline_; ++next_) {
            const Placement placement = tasks_[next_].placement;
            if (placement == Placement::alone && busy() > 0) return never;
            Worker* worker = placement == Placement::shared ? idle_worker() : nullptr;
            if (worker == nullptr) {
                if (placement == Placement::shared && may_add-- == 0) {
                    return all_late > now() ? all_late : now() + patience;
                }
                worker = hire(placement);
            }
            if (worker != nullptr) {
                assign(*worker, next_);
            } else if (busy() > 0) {
                return never;  // Out of processes or descriptors until one is given back.
            } else {
                outcomes_[next_] = {Outcome::End::no_worker, error_text(errno)};
                may_add = 1;
            }
            if (worker != nullptr && placement == Placement::alone) {
                ++next_;
                break;
            }
        }
        return never;
    }

    Worker* idle_worker() {
        const auto idle = std::find_if(workers_.begin(), workers_.end(),
                                       [](const Worker& worker) { return !worker.task; });
        return idle == workers_.end() ? nullptr : &*idle;
    }

    /// Null, with errno set, if there can be no more.
    Worker* hire(Placement placement) {
        // Zombies count against the limit on processes.
        std::erase_if(dying_, [](pid_t pid) { return reap(pid, Deadline{}).has_value(); });
        int ends[2];
        errno = EAGAIN;
        if (workers_.size() == most_workers) return nullptr;
        if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return nullptr;
        Fd ours{ends[0]};
        const Fd theirs{ends[1]};
        const pid_t pid = fork_child();
        if (pid == 0) serve(tasks_, theirs.get());
        if (pid < 0) return nullptr;
        return &workers_.emplace_back(Worker{pid, std::move(ours), placement});
    }

    void assign(Worker& worker, std::size_t task) {
        worker.task = task;
        worker.started = now();
        worker.deadline = std::min(deadline_, worker.started + tasks_[task].timeout);
        const Order order{task, worker.deadline};
        ::send(worker.channel.get(), &order, sizeof order, MSG_NOSIGNAL);
    }

    void listen(Deadline until) {
        std::vector<pollfd> channels;
        for (const Worker& worker : workers_) {
            channels.push_back({worker.task ? worker.channel.get() : -1, POLLIN, 0});
            if (worker.task) until = std::min(until, worker.deadline);
        }
        if (wait_for(channels, until, Custody::waiting_mask()) < 0 && errno == EINTR) return;
        for (std::size_t i = 0; i < workers_.size(); ++i) {
            if (channels[i].revents != 0) {
                receive(workers_[i]);
            } else if (workers_[i].task && now() >= workers_[i].deadline) {
                finish(workers_[i], Outcome::End::timed_out, "");
            }
        }
    }

    void receive(Worker& worker) {
        if (read_some(worker.channel.get(), worker.received) <= 0) {
            return finish(worker, Outcome::End::crashed, cause_of_death(worker.pid));
        }
        std::uint64_t length = 0;
        if (worker.received.size() < sizeof length) return;
        std::memcpy(&length, worker.received.data(), sizeof length);
        if (length > longest_answer) {
            finish(worker, Outcome::End::crashed, "it gave an answer above the limit of 256 MiB");
        } else if (worker.received.size() >= sizeof length + length) {
            finish(worker, Outcome::End::done, worker.received.substr(sizeof length));
        }
    }

    /// Leaves the zombie, so that its number cannot be reused before `dismiss` signals it.
    static std::string cause_of_death(pid_t pid) {
        const Deadline soon = now() + 200ms;
        Backoff backoff;
        siginfo_t info{};
        while (::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
               info.si_pid == 0 && backoff.sleep(soon)) {
        }
        if (info.si_pid == 0) return "it stopped answering";
        if (info.si_code == CLD_EXITED)
            return fmt::format("it exited with status {}", info.si_status);
        return "it was killed by " + describe_signal(info.si_status);
    }

    void finish(Worker& worker, Outcome::End end, std::string output) {
        outcomes_[*worker.task] = {end, std::move(output), now() - worker.started, worker.pid};
        worker.task.reset();
        worker.received.clear();
        if (end != Outcome::End::done || worker.placement != Placement::shared) dismiss(worker);
    }

    void dismiss(Worker& worker) {
        if (!worker.channel) return;
        ::kill(-worker.pid, SIGKILL);
        ::kill(worker.pid, SIGKILL);  // It may not have made its own group yet.
        worker.channel.close();
        dying_.push_back(worker.pid);
    }

    std::span<const Task> tasks_;
    Deadline deadline_;
    std::vector<Outcome> outcomes_;
    std::size_t next_ = 0;
    std::vector<Worker> workers_;
    std::vector<pid_t> dying_;
};

}  // namespace

std::vector<Outcome> run_isolated(std::span<const Task> tasks, Deadline deadline) {
    return Pool{tasks, deadline}.run();
}

}  // namespace cluster_check::sys
