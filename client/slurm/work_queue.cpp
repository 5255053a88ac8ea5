#include "client/slurm/work_queue.hpp"

namespace sluarun::slurm {

WorkQueue::WorkQueue(std::size_t threads) {
    while (threads_.size() < threads)
        threads_.emplace_back([this] { work(); });
}

WorkQueue::~WorkQueue() {
    stop();
    for (std::thread& thread : threads_)
        thread.join();
}

void WorkQueue::post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
}

void WorkQueue::stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    has_task_.notify_all();
    has_stopped_.notify_all();
}

bool WorkQueue::pause(Duration time) {
    std::unique_lock lock(mutex_);
    return !has_stopped_.wait_for(lock, time, [this] { return stopped_; });
}

void WorkQueue::work() {
    for (;;) {
        std::unique_lock lock(mutex_);
        has_task_.wait(lock, [this] { return stopped_ || !tasks_.empty(); });
        if (stopped_)
            return;
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        task();
    }
}

} // namespace sluarun::slurm
