// Threads for work that may wait on the controller. Tasks begin in the order in which they came.
#pragma once

#include "protocol/duration.hpp"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace sluarun::slurm {

class WorkQueue {
public:
    explicit WorkQueue(std::size_t threads);

    /// Waits for the tasks that have begun.
    ~WorkQueue();

    void post(std::function<void()> task);

    /// No task begins after this. Returns at once.
    void stop();

    /// For a task: sleeps, and says whether the queue is still running.
    bool pause(Duration time);

private:
    void work();

    std::mutex mutex_;
    std::condition_variable has_task_;
    std::condition_variable has_stopped_;
    std::deque<std::function<void()>> tasks_;
    bool stopped_ = false;
    std::vector<std::thread> threads_;
};

} // namespace sluarun::slurm
