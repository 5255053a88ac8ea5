#include "client/executor.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <csignal>
#include <future>
#include <random>
#include <thread>

namespace sluarun {

namespace asio = boost::asio;

namespace {

class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t every_signal;
        ::sigfillset(&every_signal);
        ::pthread_sigmask(SIG_SETMASK, &every_signal, &before_);
    }
    ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

template <typename Run>
void run_despite_exceptions(Run run) {
    for (bool interrupted = true; interrupted;) {
        try {
            run();
            interrupted = false;
        } catch (const std::exception&) {
            interrupted = true; // Escaping from here, it would end the host.
        }
    }
}

} // namespace

struct Executor::State {
    asio::io_context context;
    asio::executor_work_guard<asio::io_context::executor_type> guard{context.get_executor()};
    // Asio would otherwise make its descriptors at first use, perhaps on a closed standard one.
    asio::steady_timer first_use{context};
    std::thread thread;
};

Executor::Executor(const char* thread_name) : state_(std::make_unique<State>()) {
    const SignalsBlocked inherited_by_the_thread;
    state_->thread = std::thread([&context = state_->context, thread_name] {
        ::pthread_setname_np(::pthread_self(), thread_name);
        run_despite_exceptions([&] { context.run(); });
        context.restart();
        run_despite_exceptions([&] { context.poll(); });
    });
}

// NOLINTNEXTLINE(bugprone-exception-escape): a thread that cannot be ended must not outlive us.
Executor::~Executor() {
    finish();
}

void Executor::post(std::function<void()> work) {
    asio::post(state_->context, std::move(work));
}

void Executor::after(Duration delay, std::function<void()> work) {
    auto timer = std::make_unique<asio::steady_timer>(state_->context, delay);
    asio::steady_timer& waiting = *timer;
    waiting.async_wait(
        [timer = std::move(timer), work = std::move(work)](boost::system::error_code) { work(); });
}

bool Executor::is_current() const {
    return state_->context.get_executor().running_in_this_thread();
}

void Executor::catch_up() {
    const auto reached = std::make_shared<std::promise<void>>();
    const std::future<void> future = reached->get_future();
    post([reached] { reached->set_value(); });
    future.wait();
}

void Executor::finish() {
    if (!state_->thread.joinable())
        return;
    post([this] { state_->context.stop(); });
    state_->thread.join();
}

asio::io_context& Executor::context() {
    return state_->context;
}

Duration with_jitter(Duration delay) {
    std::random_device source;
    return delay / 2 + delay * std::uniform_int_distribution(0, 1000)(source) / 1000;
}

} // namespace sluarun
