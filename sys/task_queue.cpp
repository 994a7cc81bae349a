#include "sys/task_queue.h"

#include <sys/mman.h>

namespace cluster_check::sys {

TaskQueue::TaskQueue(std::span<const Task> tasks, Deadline deadline)
    : tasks_{tasks}, deadline_{deadline} {
    if (tasks.size() < 2) return;
    void* const page =
        ::mmap(nullptr, sizeof(Front), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) front_ = new (page) Front{0};
}

TaskQueue::~TaskQueue() {
    if (shared()) ::munmap(front_, sizeof(Front));
}

Deadline TaskQueue::deadline_of(const Turn& turn) const {
    return std::min(deadline_, turn.started + tasks_[turn.task].timeout);
}

std::optional<std::size_t> TaskQueue::front() const {
    const std::size_t task = *front_;
    return task < tasks_.size() && now() < deadline_ ? std::optional{task} : std::nullopt;
}

std::optional<Turn> TaskQueue::take(std::size_t task) {
    std::size_t expected = task;
    if (!front_->compare_exchange_strong(expected, task + 1)) return std::nullopt;
    return Turn{task, now()};
}

std::optional<Turn> TaskQueue::take_after(const Turn& last) {
    const auto is_shared = [&](std::size_t task) {
        return tasks_[task].placement == Placement::shared;
    };
    // A worker that is about to be killed would take the task with it.
    if (!shared() || !is_shared(last.task) || time_left(deadline_of(last)) < 30ms) {
        return std::nullopt;
    }
    for (auto task = front(); task && is_shared(*task); task = front()) {
        if (const auto turn = take(*task)) return turn;
    }
    return std::nullopt;
}

}  // namespace cluster_check::sys
