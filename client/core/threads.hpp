// The client's own threads, and the strands of work that they run.
#pragma once

#include "protocol/base/duration.hpp"

#include <functional>
#include <memory>
#include <string_view>

namespace boost::asio {
class io_context;
}

namespace sluarun {

/// They block every signal: those are the host's.
class Threads {
public:
    /// Is told of each exception that escapes from the work. Let out, it would end the host.
    using Reporter = std::function<void(std::string_view line)>;

    Threads(const char* name, int count, Reporter report);
    ~Threads();

    /// Runs all that is ready, and what that posts, and ends them. Delayed work is dropped.
    void finish();

    // For work that needs no order. Any thread may call these.
    void post(std::function<void()> work);
    void after(Duration delay, std::function<void()> work);

    boost::asio::io_context& context();

private:
    Threads();

    struct State;
    std::unique_ptr<State> state_;
};

/// Runs its work one piece at a time, in order. With a thread for each strand, one that blocks
/// holds up no other. Yet what a strand posts to another runs next on the same thread, which saves
/// a wake-up: so it must never wait for that work.
class Strand {
public:
    using Work = std::function<void()>;

    explicit Strand(Threads& threads);
    ~Strand();

    // Any thread may call these.
    void post(Work work);
    void after(Duration delay, Work work);
    bool is_current() const;

    /// As `post`, but on one of the threads it runs at once if the strand is free.
    void dispatch(Work work);

    /// Returns once all that was posted before has run.
    void catch_up();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace sluarun
