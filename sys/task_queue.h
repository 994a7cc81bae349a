// The tasks of a pool that have not started yet. Its front is in memory shared with the workers, so
// that they go from one task to the next without waiting to be told, which costs more than most
// tasks do.
#pragma once

#include <atomic>

#include "sys/pool.h"

namespace cluster_check::sys {

/// A task, and when it started.
struct Turn {
    std::size_t task;
    Deadline started;
};

class TaskQueue {
public:
    TaskQueue(std::span<const Task> tasks, Deadline deadline);
    TaskQueue(const TaskQueue&) = delete;
    TaskQueue& operator=(const TaskQueue&) = delete;
    ~TaskQueue();

    [[nodiscard]] const Task& operator[](std::size_t task) const { return tasks_[task]; }
    [[nodiscard]] Deadline deadline_of(const Turn& turn) const;

    /// The next task, while there is time.
    [[nodiscard]] std::optional<std::size_t> front() const;
    /// Takes what `front` gave. Nothing if another process was quicker.
    std::optional<Turn> take(std::size_t task);
    /// For a worker that has finished `last`: the next task, if both may share a worker.
    std::optional<Turn> take_after(const Turn& last);

private:
    using Front = std::atomic<std::size_t>;
    static_assert(Front::is_always_lock_free);

    [[nodiscard]] bool shared() const { return front_ != &private_front_; }

    std::span<const Task> tasks_;
    Deadline deadline_;
    Front private_front_{0};  ///< Without shared memory, each task gets a new worker.
    Front* front_ = &private_front_;
};

}  // namespace cluster_check::sys
