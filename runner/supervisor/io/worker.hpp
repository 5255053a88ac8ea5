// A thread for work that may block, so that no file system can stop the event loop.
#pragma once

#include "runner/supervisor/io/loop.hpp"

namespace sluarun {

class Worker {
public:
    /// Must own all that it touches, since it may hang for longer than the Worker lives. What it
    /// returns is then called on the loop, unless the Worker is gone.
    using Work = std::function<Callback()>;

    explicit Worker(Loop& loop);

    /// Waits briefly for the work that is left.
    ~Worker();
    Worker(const Worker&) = delete;

    /// Work is done in order.
    void run(Work work);

private:
    struct State;
    void start_thread();

    std::shared_ptr<State> state_;
    Timer retry_;
};

} // namespace sluarun
