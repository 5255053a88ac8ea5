#include "runner/supervisor/io/loop.hpp"

#include "protocol/base/limits.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include <list>

namespace sluarun {

namespace asio = boost::asio;
using boost::system::error_code;

namespace {

/// Empties the slot first, so that the callback may fill it again or destroy its owner.
void fire(Callback& slot) {
    if (const Callback callback = std::exchange(slot, nullptr))
        callback();
}

void await_signal(asio::signal_set& signals, Callback callback) {
    signals.async_wait([&signals, callback = std::move(callback)](error_code error, int) {
        if (error)
            return;
        await_signal(signals, callback);
        callback();
    });
}

} // namespace

Clock::time_point Clock::now() {
    return steady_clock::now();
}

std::chrono::milliseconds Clock::since_1970() {
    return std::chrono::floor<std::chrono::milliseconds>(
        std::chrono::system_clock::now().time_since_epoch());
}

struct Loop::State {
    asio::io_context context{1};
    std::list<asio::signal_set> signals;
};

Loop::Loop() : state_(std::make_unique<State>()) {}
Loop::~Loop() = default;

void Loop::run() {
    state_->context.run();
}

void Loop::stop() {
    state_->context.stop();
}

void Loop::post(Callback callback) {
    asio::post(state_->context, std::move(callback));
}

void Loop::on_signal(int number, Callback callback) {
    await_signal(state_->signals.emplace_back(state_->context, number), std::move(callback));
}

struct Timer::State {
    Callback callback;
    std::optional<asio::steady_timer> timer;
};

void Timer::start(Duration delay, Callback callback) {
    cancel();
    state_ = std::make_shared<State>(State{.callback = std::move(callback)});
    asio::io_context& context = loop_.state_->context;
    if (delay <= Duration::zero())
        asio::post(context, [state = state_] { fire(state->callback); });
    else
        state_->timer.emplace(context, delay).async_wait([state = state_](error_code) {
            fire(state->callback);
        });
}

void Timer::cancel() {
    if (const auto state = std::exchange(state_, nullptr)) {
        state->timer.reset();
        state->callback = nullptr;
    }
}

bool Timer::pending() const {
    return state_ && state_->callback;
}

struct Watch::State : std::enable_shared_from_this<State> {
    State(asio::io_context& context, int number) : descriptor(context, number) {}

    void await(asio::posix::descriptor_base::wait_type readiness, Callback& slot,
               Callback callback) {
        if (!std::exchange(slot, std::move(callback)))
            descriptor.async_wait(readiness,
                                  [alive = shared_from_this(), &slot](error_code) { fire(slot); });
    }

    asio::posix::stream_descriptor descriptor;
    Callback on_readable;
    Callback on_writable;
};

Watch::Watch(Loop& loop, Descriptor descriptor)
    : number_(descriptor.release()),
      state_(std::make_shared<State>(loop.state_->context, number_)) {
    state_->descriptor.non_blocking(true);
}

Watch::~Watch() {
    state_->on_readable = nullptr;
    state_->on_writable = nullptr;
    error_code ignored;
    state_->descriptor.close(ignored); // NOLINT(bugprone-unused-return-value)
}

void Watch::when_readable(Callback callback) {
    state_->await(asio::posix::descriptor_base::wait_read, state_->on_readable,
                  std::move(callback));
}

void Watch::when_writable(Callback callback) {
    state_->await(asio::posix::descriptor_base::wait_write, state_->on_writable,
                  std::move(callback));
}

std::optional<std::string_view> Watch::read() const {
    thread_local std::array<char, 64 * kibibyte> buffer;
    errno = 0;
    const ssize_t count = ::read(number_, buffer.data(), buffer.size());
    if (count > 0)
        return std::string_view(buffer.data(), static_cast<std::size_t>(count));
    return errno == EAGAIN ? std::optional(std::string_view()) : std::nullopt;
}

} // namespace sluarun
