#include "client/core/threads.hpp"

#include "protocol/base/exception_text.hpp"
#include "protocol/base/text.hpp"

#include <boost/asio/defer.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>

#include <csignal>
#include <future>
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

template <typename Executor>
void run_after(const Executor& executor, Duration delay, std::function<void()> work) {
    auto timer = std::make_unique<asio::steady_timer>(executor, delay);
    asio::steady_timer& waiting = *timer;
    waiting.async_wait(
        [timer = std::move(timer), work = std::move(work)](boost::system::error_code) { work(); });
}

} // namespace

struct Threads::State {
    template <typename Run>
    void run_despite_exceptions(Run run) const {
        while (true) {
            try {
                run();
                return;
            } catch (const std::exception& error) {
                report(formatted("an exception ended some work on the thread {}: {}", name,
                                 exception_text(error)));
            }
        }
    }

    void serve() {
        run_despite_exceptions([&] { context.run(); });
        if (--serving > 0)
            return;
        context.restart();
        run_despite_exceptions([&] { context.poll(); });
    }

    const char* name = nullptr;
    Reporter report;
    asio::io_context context;
    asio::executor_work_guard<asio::io_context::executor_type> guard{context.get_executor()};
    // Asio would otherwise make its descriptors at first use, perhaps on a closed standard one.
    asio::steady_timer first_use{context};
    std::atomic<int> serving = 0;
    std::vector<std::thread> threads;
};

// Delegating makes the destructor end the first threads if a later one cannot be started.
Threads::Threads() : state_(std::make_unique<State>()) {}

Threads::Threads(const char* name, int count, Reporter report) : Threads() {
    state_->name = name;
    state_->report = std::move(report);
    const SignalsBlocked inherited_by_the_threads;
    for (; state_->serving < count; ++state_->serving)
        state_->threads.emplace_back([state = state_.get(), name] {
            ::pthread_setname_np(::pthread_self(), name);
            state->serve();
        });
}

// NOLINTNEXTLINE(bugprone-exception-escape): a thread that cannot be ended must not outlive us.
Threads::~Threads() {
    finish();
}

void Threads::finish() {
    state_->context.stop();
    for (std::thread& thread : std::exchange(state_->threads, {}))
        thread.join();
}

void Threads::post(std::function<void()> work) {
    asio::post(state_->context, std::move(work));
}

void Threads::after(Duration delay, std::function<void()> work) {
    run_after(state_->context.get_executor(), delay, std::move(work));
}

asio::io_context& Threads::context() {
    return state_->context;
}

struct Strand::State {
    asio::strand<asio::io_context::executor_type> strand;
};

Strand::Strand(Threads& threads)
    : state_(std::make_unique<State>(State{asio::make_strand(threads.context())})) {}

Strand::~Strand() = default;

void Strand::post(Work work) {
    asio::defer(state_->strand, std::move(work));
}

void Strand::dispatch(Work work) {
    asio::dispatch(state_->strand, std::move(work));
}

void Strand::after(Duration delay, Work work) {
    run_after(state_->strand, delay, std::move(work));
}

bool Strand::is_current() const {
    return state_->strand.running_in_this_thread();
}

void Strand::catch_up() {
    const auto reached = std::make_shared<std::promise<void>>();
    const std::future<void> future = reached->get_future();
    post([reached] { reached->set_value(); });
    future.wait();
}

} // namespace sluarun
