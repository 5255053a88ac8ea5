// Makes requests to slurmctld on a few threads. One that gets no answer is made again later, and
// takes no thread meanwhile.
#pragma once

#include "client/core/threads.hpp"
#include "client/slurm/shared/daemon.hpp"

#include <algorithm>
#include <atomic>

namespace sluarun::slurm {

class RequestQueue {
public:
    // Requests mostly wait for the controller's locks, so more threads would gain nothing.
    explicit RequestQueue(const char* name) : threads_(name, 4, log_error) {}

    /// Waits for the requests that have begun, and drops the others.
    ~RequestQueue() { stop(); }

    void stop() { stopped_ = true; }

    /// `request` returns a Result, and `then` gets the last one.
    template <typename Request, typename Then>
    void ask(const Request& request, const Then& then) {
        threads_.post([=, this, deadline = Clock::now() + longest_silence] {
            attempt(request, then, deadline, 1);
        });
    }

private:
    using Clock = std::chrono::steady_clock;

    static constexpr std::chrono::minutes longest_silence{5};

    template <typename Request, typename Then>
    void attempt(const Request& request, const Then& then, Clock::time_point deadline, int number) {
        using namespace std::chrono_literals;
        if (stopped_)
            return;
        auto response = request();
        if (response || !response.error().retryable || Clock::now() > deadline)
            return then(std::move(response));
        threads_.after(std::min<Duration>(number * 100ms, 2s),
                       [=, this] { attempt(request, then, deadline, number + 1); });
    }

    std::atomic<bool> stopped_ = false;
    Threads threads_;
};

} // namespace sluarun::slurm
