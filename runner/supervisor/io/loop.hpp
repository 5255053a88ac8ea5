// The supervisor's one event loop. No header shows Asio, which keeps the rest quick to build.
//
// A Timer or Watch never calls back once it is cancelled or destroyed, and may be destroyed from
// its own callback, so callbacks can safely capture their owner.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/posix/io.hpp"

#include <functional>
#include <memory>

namespace sluarun {

/// The steady clock. The model test links a simulation in place of loop.cpp, time included.
struct Clock : std::chrono::steady_clock {
    static time_point now();

    /// For what outlives the process.
    static std::chrono::milliseconds since_1970();
};

using Callback = std::function<void()>;

/// What should take a moment has stalled after this long: calls go on without it where they can,
/// and `status` names it.
inline constexpr Duration stall_after = std::chrono::seconds(1);

class Loop {
public:
    Loop();
    ~Loop();

    void run();
    void stop();

    /// Runs `callback` after the work that is ready now. Any thread may call this.
    void post(Callback callback);

    void on_signal(int number, Callback callback);

private:
    friend class Timer;
    friend class Watch;
    struct State;
    std::unique_ptr<State> state_;
};

class Timer {
public:
    explicit Timer(Loop& loop) : loop_(loop) {}
    ~Timer() { cancel(); }
    Timer(const Timer&) = delete;

    /// Replaces any earlier wait. A delay of zero means the next round of the loop.
    void start(Duration delay, Callback callback);
    void cancel();
    bool pending() const;

private:
    struct State;
    Loop& loop_;
    std::shared_ptr<State> state_;
};

/// Owns a descriptor, makes it non-blocking, and says once when it is ready.
class Watch {
public:
    Watch(Loop& loop, Descriptor descriptor);
    ~Watch();
    Watch(const Watch&) = delete;

    int get() const { return number_; }

    /// Each replaces its earlier callback.
    void when_readable(Callback callback);
    void when_writable(Callback callback);

    /// What has arrived, valid until the next read from any Watch. Empty if nothing has. Nothing,
    /// with errno zero or the error, at the end of the stream.
    std::optional<std::string_view> read() const;

private:
    struct State;
    int number_;
    std::shared_ptr<State> state_;
};

} // namespace sluarun
