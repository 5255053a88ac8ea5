// A thread of the client's, with an Asio context. It blocks every signal: those are the host's.
#pragma once

#include "protocol/duration.hpp"

#include <functional>
#include <memory>

namespace boost::asio {
class io_context;
}

namespace sluarun {

class Executor {
public:
    explicit Executor(const char* thread_name);
    ~Executor();

    // Any thread may call these.
    void post(std::function<void()> work);
    void after(Duration delay, std::function<void()> work);
    bool is_current() const;

    /// Returns once all that was posted before has run.
    void catch_up();

    /// Runs all that is ready, and what that posts, and ends the thread. Delayed work is dropped.
    void finish();

    boost::asio::io_context& context();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Between half and one and a half times `delay`, so that waiting clients do not move in step.
Duration with_jitter(Duration delay);

} // namespace sluarun
