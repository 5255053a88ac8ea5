#include "runner/supervisor/worker.hpp"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

namespace sluarun {

using namespace std::chrono_literals;

struct Worker::State : std::enable_shared_from_this<State> {
    explicit State(Loop& owner) : loop(owner) {}

    void serve() {
        sigset_t every_signal;
        ::sigfillset(&every_signal);
        ::pthread_sigmask(SIG_BLOCK, &every_signal, nullptr);

        std::unique_lock lock(mutex);
        while (true) {
            changed.wait(lock, [this] { return is_closed || !queue.empty(); });
            if (queue.empty())
                break;
            Work work = std::move(queue.front());
            queue.pop_front();
            lock.unlock();
            Callback then = std::exchange(work, nullptr)();
            lock.lock();
            if (!is_closed)
                loop.post([self = shared_from_this(), then = std::move(then)] {
                    if (!self->is_closed)
                        then();
                });
        }
        has_ended = true;
        changed.notify_all();
    }

    Loop& loop;
    std::thread thread;
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<Work> queue;
    bool is_closed = false; // Only the loop's thread writes it.
    bool has_ended = false;
};

Worker::Worker(Loop& loop) : state_(std::make_shared<State>(loop)), retry_(loop) {}

Worker::~Worker() {
    std::unique_lock lock(state_->mutex);
    state_->is_closed = true;
    if (!state_->thread.joinable())
        return;
    state_->changed.notify_all();
    const bool has_ended = state_->changed.wait_for(lock, 2s, [this] { return state_->has_ended; });
    lock.unlock();
    if (has_ended)
        state_->thread.join();
    else
        state_->thread.detach();
}

void Worker::run(Work work) {
    {
        const std::lock_guard lock(state_->mutex);
        state_->queue.push_back(std::move(work));
    }
    state_->changed.notify_one();
    start_thread();
}

void Worker::start_thread() {
    try {
        if (!state_->thread.joinable())
            state_->thread = std::thread(&State::serve, state_);
    } catch (const std::system_error&) {
        // Scripts may have used up the processes. To the owner this is a stall like any other.
        retry_.start(50ms, [this] { start_thread(); });
    }
}

} // namespace sluarun
