// The client's state behind one lock: takes requests from any thread and replies from the link, and
// hands answers and news to the callbacks' strand.
#pragma once

#include "client/client.hpp"
#include "client/core/link.hpp"
#include "client/core/pending_requests.hpp"
#include "client/switch/run_mirror.hpp"
#include "client/switch/seen_jobs.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace sluarun {

class ClientCore final : LinkEvents {
public:
    /// Runs with the lock held, on any thread: it may only pass the answer on.
    using Answer = std::function<void(const Request&, Reply::Body)>;

    explicit ClientCore(ClientOptions options);

    /// See ~Client.
    void close();

    Ticket submit(Request::Body body, Answer answer, Watcher watcher = {});
    Completion complete(JobRecord job, Answer answer, Watcher watcher);
    Reply::Body submit_and_wait(Request::Body body, Watcher watcher = {});

    const Settings& settings() const { return options_.settings; }
    Strand& callbacks() { return callbacks_; }

private:
    friend class Client; // For what needs only the lock.
    using Clock = std::chrono::steady_clock;

    void link_opened() override;
    void heard(Reply reply) override;
    void link_closed(const Error& cause) override;
    bool can_listen() const override;

    RequestId add(Request::Body body, Answer answer, Watcher watcher, bool may_drain = true);
    void greet();
    void welcomed(reply::Welcome welcome);
    void note_loss(const Error& cause);
    void show(RequestId id, Progress progress);
    void supply_jobs(RequestId round);
    void note_wait(RequestId id, CallWait wait);
    void send_faults();
    void assume_run_of(const request::CompleteJob& complete);
    void release_if_raised(std::uint32_t job_id, const StartResult& result);
    void note_result(const Request& request, const Reply::Body& body);
    std::optional<CompletionMode> known_mode(std::uint32_t job_id, Sluid sluid,
                                             bool in_setup = false) const;
    void release_nodes();
    void schedule_tending();
    void tend();
    void stop_waiting();

    template <typename Hook, typename... Arguments>
    void call_hook(const Hook& hook, Arguments... arguments) {
        if (hook)
            callbacks_.post([&hook, ... arguments = std::move(arguments)] { hook(arguments...); });
    }

    const ClientOptions options_;
    HostLog log_{options_};
    Threads threads_{"sluarun-client", 2, log_.reporter()}; // For the callbacks and the link.
    Strand callbacks_{threads_};
    std::atomic<std::size_t> unshown_bytes_ = 0;
    std::atomic<bool> callback_is_waiting_ = false;

    mutable std::mutex mutex_;
    const std::unique_ptr<Link> link_;
    PendingRequests pending_;
    RunMirror mirror_;
    SluidSeries sluids_;
    std::optional<Result<>> first_attempt_;
    std::condition_variable attempted_;
    std::string last_complaint_;
    std::vector<std::string> faults_;
    bool is_link_open_ = false;
    bool is_closing_ = false;

    std::multimap<std::uint32_t, RequestId> ended_during_setup_; // The completes, by job.
    std::optional<SeenJobs> seen_jobs_;    // Without a state-dir: earlier hosts left no journal.
    std::optional<std::string> state_dir_; // The supervisor's, once one has welcomed us.

    std::optional<Clock::time_point> next_tending_;
    Clock::time_point last_heard_;
    int pings_ = 0;

    // A controller may take long to list its jobs, and no callback should wait for that.
    std::atomic<bool> is_listing_ = false;
    Threads lister_{"sluarun-list", options_.hooks.list_jobs ? 1 : 0, log_.reporter()};
};

} // namespace sluarun
