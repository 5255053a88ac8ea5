// The client's state behind one lock: takes requests from any thread and replies from the link, and
// hands answers and news to the callbacks' strand.
#pragma once

#include "client/client.hpp"
#include "client/ledger.hpp"
#include "client/link.hpp"
#include "client/mirror.hpp"
#include "client/unjournalled_runs.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace sluarun {

class Exchange final : Link::Listener {
public:
    /// Runs with the lock held, on any thread: it may only pass the answer on.
    using Answer = std::function<void(const Request&, Reply::Body)>;

    explicit Exchange(ClientOptions options);

    void open();

    /// See ~Client.
    void close();

    Ticket submit(Request::Body body, Answer answer, Watcher watcher = {});
    Completion complete(JobRecord job, Answer answer, Watcher watcher);
    Reply::Body submit_and_wait(Request::Body body, Watcher watcher = {});

    void cancel(Ticket ticket);
    void cancel_all();

    CompletionMode completion_mode(std::uint32_t job_id) const;
    std::optional<ScriptFacts> script_facts() const;
    std::filesystem::path state_dir() const;
    Result<> wait_until_connected();
    Sluid make_sluid();

    const Settings& settings() const { return options_.settings; }
    Strand& callbacks() { return callbacks_; }

private:
    using Clock = std::chrono::steady_clock;

    void link_opened() override;
    void heard(Reply reply) override;
    void link_closed(const ConnectFailure& cause) override;
    bool can_listen() const override;

    RequestId add(Request::Body body, Answer answer, Watcher watcher, bool may_drain = true);
    void greet();
    void welcomed(std::string state_dir);
    void note_loss(const ConnectFailure& cause);
    void show(RequestId id, Progress progress);
    void supply_jobs(RequestId round);
    void adopt_if_unseen(const JobRecord& job);
    const request::Adopt& keep(Sluid sluid, request::Adopt run);
    void release_if_raised(std::uint32_t job_id, const StartResult& result);
    void note_result(const Request& request, const Reply::Body& body);
    std::optional<CompletionMode> known_mode(std::uint32_t job_id, Sluid sluid) const;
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
    Link link_;
    Ledger ledger_;
    Mirror mirror_;
    SluidSeries sluids_;
    std::optional<Result<>> first_attempt_;
    std::condition_variable attempted_;
    std::string last_complaint_;
    bool is_link_open_ = false;

    std::multimap<std::uint32_t, RequestId> ended_during_setup_; // The completes, by job.
    std::optional<UnjournalledRuns> unjournalled_;
    std::optional<std::string> state_dir_; // The supervisor's, once one has welcomed us.

    std::optional<Clock::time_point> next_tending_;
    Clock::time_point last_heard_;
    int pings_ = 0;

    // A controller may take long to list its jobs, and no callback should wait for that.
    std::atomic<bool> is_listing_ = false;
    Threads lister_{"sluarun-list", options_.hooks.list_jobs ? 1 : 0, log_.reporter()};
};

} // namespace sluarun
