#include "runner/supervisor/io/worker.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <csignal>
#include <future>
#include <thread>

namespace sluarun {

namespace asio = boost::asio;
using namespace std::chrono_literals;

struct Worker::State : std::enable_shared_from_this<State> {
    explicit State(Loop& owner) : loop(owner) {}

    void serve() {
        sigset_t every_signal;
        ::sigfillset(&every_signal);
        ::pthread_sigmask(SIG_BLOCK, &every_signal, nullptr);
        queue.run();
        ended.set_value();
    }

    void hand_back(Callback then) {
        const std::lock_guard lock(mutex);
        if (!is_closed && then)
            loop.post([self = shared_from_this(), then = std::move(then)] {
                if (!self->is_closed)
                    then();
            });
    }

    Loop& loop;
    asio::io_context queue;
    asio::executor_work_guard<asio::io_context::executor_type> guard{queue.get_executor()};
    std::thread thread;
    std::promise<void> ended;
    std::mutex mutex;
    bool is_closed = false; // Only the loop's thread writes it.
};

Worker::Worker(Loop& loop) : state_(std::make_shared<State>(loop)), retry_(loop) {}

Worker::~Worker() {
    {
        const std::lock_guard lock(state_->mutex);
        state_->is_closed = true;
    }
    const std::future<void> ended = state_->ended.get_future();
    state_->guard.reset();
    if (state_->thread.joinable())
        ended.wait_for(2s) == std::future_status::ready ? state_->thread.join()
                                                        : state_->thread.detach();
}

void Worker::run(Work work) {
    asio::post(state_->queue, [state = state_.get(), work = std::move(work)] mutable {
        Callback then = std::exchange(work, nullptr)();
        state->hand_back(std::move(then));
    });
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
