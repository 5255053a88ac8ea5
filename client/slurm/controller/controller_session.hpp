// One period for which this slurmctld is in control: it holds the client, and so the journal, and
// takes each job from its prolog to its epilog.
#pragma once

#include "client/slurm/controller/comment_restorer.hpp"
#include "client/slurm/controller/forgotten_launch.hpp"
#include "client/slurm/controller/node_drainer.hpp"
#include "client/slurm/controller/slurmctld.hpp"

namespace sluarun::slurm {

class ControllerSession {
public:
    /// Must not block, or call the session.
    using Answer = std::function<void(NoticeId, bool succeeded)>;

    /// A controller that `has_taken_control` may take the journal from one that hangs.
    ControllerSession(const SlurmConfig& config, bool has_taken_control, Answer answer,
                      ForgottenLaunches::AbortLaunch abort_launch);

    /// After `stop`. Lets go of the journal first.
    ~ControllerSession();

    /// Once it has been given the calls that Slurm made while it recovered.
    void begin();

    /// Nothing is answered or changed after this.
    void stop();

    // Under the controller's locks. True if `answer` follows.
    bool job_starts(const JobNotice& notice);
    bool job_ends(const JobNotice& notice);

private:
    using Clock = std::chrono::steady_clock;
    using JournalState = NodeHolds::JournalState;

    struct Prolog {
        JobNotice notice;
        NodeHolds::Turn turn = 0;
        Clock::time_point began = Clock::now();
        std::optional<JobRecord> job; // Only in a partition that is managed.
        bool gets_setup = false;
        bool has_left_queue = false; // It was admitted or refused.
        bool job_has_ended = false;

        // Writes to the job must not overtake each other.
        bool was_told_to_wait = false;
        bool is_being_told = false;
        std::function<void(Prolog&)> after_telling; // Only the latest counts.
    };
    struct Epilog {
        JobNotice notice;
        bool during_setup = false;
        NodeHolds::Turn hold = 0;
    };

    /// Makes a callback for any thread. `work` runs under the mutex, unless the session is over.
    template <typename Work>
    auto guarded(const Work& work) {
        return [this, work](auto&&... arguments) {
            const std::lock_guard lock(mutex_);
            if (over_)
                return;
            work(std::forward<decltype(arguments)>(arguments)...);
            act_on_holds();
        };
    }

    /// The same for `work` on a start, which may have been answered by then.
    template <typename Work>
    auto guarded_for(const Prolog& start, const Work& work) {
        return guarded(
            [this, job_id = start.notice.job_id, id = start.notice.id, work](auto&&... arguments) {
                if (const auto found = starts_.find(job_id);
                    found != starts_.end() && found->second.notice.id == id)
                    work(found->second, std::forward<decltype(arguments)>(arguments)...);
            });
    }

    // The journal.
    void tick();
    void open_client(const SiteSettings& site, const std::filesystem::path& earlier_state_dir);
    HostHooks hooks();
    void check_partitions();
    void set_fault(const std::string& subject, const Result<>& state);
    void journal_found(std::vector<RunSummary> runs);
    void end_stale_runs(const std::vector<RunSummary>& runs, const std::vector<JobRecord>& jobs);
    void journal_lost(const std::string& cause, bool passing);
    void stop_awaiting_journal(JournalState state);

    void act_on_holds();

    // Prologs.
    void arrive(Prolog& start);
    void admit(Prolog& start);
    void refuse(Prolog& start, const RunSummary& failure);
    void fail_overdue_setups();
    void carry_to_nodes(Prolog& start, const StartResult& result);
    void finish_start(Prolog& start, const Result<>& result);

    // Telling a job's owner.
    void when_told(Prolog& start, std::function<void(Prolog&)> work);
    void explain_wait(Prolog& start, const std::string& why);
    void explain_long_holds();
    void fail_start(Prolog& start, const Error& cause, const std::string& for_owner);

    // Epilogs, and teardowns without one.
    CompletionMode mode_of(const Epilog& end);
    void tear_down(const Epilog& end, CompletionMode mode);
    void request_teardown(const Epilog& end, const Result<JobRecord>& job);
    void finish_end(const Epilog& end, const CompleteResult& result);
    CompleteCallback note_result_of(const RunSummary& run);
    void retry(const RunSummary& run);

    const SlurmConfig& config_;
    const bool has_taken_control_;
    const Answer answer_;

    std::mutex mutex_; // Never held while waiting for Slurm.
    bool over_ = false;
    Settings settings_;
    std::shared_ptr<Client> client_; // Null while sluarun.conf is bad.
    NodeHolds holds_;
    std::map<std::uint32_t, Prolog> starts_;
    std::multiset<std::uint32_t> ending_jobs_;
    std::vector<Epilog> ends_awaiting_journal_;

    struct Outage {
        std::string cause = "the supervisor has not answered";
        bool passing = true;
        Clock::time_point began = Clock::now();
    };
    std::optional<Outage> outage_ = Outage{}; // While there is no connection.
    std::uint64_t connection_ = 0;
    std::map<std::string, std::string> faults_; // By their subjects.
    bool checks_key_ = false;                   // The ticker's.

    // Until the journal has been seen any job may have a run, apart from those started since.
    bool has_seen_journal_ = false;
    std::set<std::uint32_t> started_without_journal_;

    // Each of these has threads, and may use those before it.
    CommentWriter comments_;
    NodeDrainer drainer_{mutex_, holds_};
    ForgottenLaunches forgotten_launches_;
    RequestQueue reads_{"sluarun-read"};
    std::optional<CommentRestorer> restorer_;
    Threads ticker_{"sluarun-tick", 1, log_error};
};

} // namespace sluarun::slurm
