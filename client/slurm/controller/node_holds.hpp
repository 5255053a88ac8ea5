// Which jobs must wait in their prolog for which teardowns. Pure, and not locked.
//
// A job waits for the teardowns that were owed on its nodes when it arrived, so later ones on a
// shared node cannot starve it. A failed run stops every job: one that waited for it is refused,
// and one that arrives later has the teardown run again.
#pragma once

#include "client/slurm/shared/nodes.hpp"
#include "protocol/kinds/switch/run.hpp"

#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

namespace sluarun::slurm {

class NodeHolds {
public:
    /// Orders arrivals, holds and failures. A hold is named by the turn at which it began.
    using Turn = std::uint64_t;

    enum class JournalState {
        awaited,     // Every job waits.
        known,       // And compared with Slurm's jobs.
        unavailable, // Jobs that need no setup go by what was known last.
    };

    /// Whom the end of a job keeps waiting.
    enum class Scope { every_job, setups, nobody };

    struct Arrival {
        std::uint32_t job_id = 0;
        std::string nodes;
        Turn turn = 0;
        bool gets_setup = false;
    };

    struct Decisions {
        std::vector<std::uint32_t> admitted;
        std::vector<std::pair<std::uint32_t, RunSummary>> refused; // With the run that failed.
        std::vector<RunSummary> retries;
        NodeNames failed_nodes;
        NodeNames released_nodes;
        NodeNames mended_nodes; // Those of them that a failed run has released.
    };

    Turn next_turn() { return ++turn_; }

    /// All that has followed from the changes since the last call.
    Decisions take_decisions() { return std::exchange(decisions_, {}); }

    void set_drain_on_failure(bool drains) { drain_on_failure_ = drains; }
    void set_journal(JournalState state);
    JournalState journal() const { return journal_; }

    /// True if the job may go on at once. Otherwise a decision follows, unless it leaves.
    bool arrive(Arrival job);
    void leave(std::uint32_t job_id) { waiting_.erase(job_id); }
    bool is_waiting(std::uint32_t job_id) const { return waiting_.contains(job_id); }

    // A job's end holds its nodes from its epilog on, before the supervisor has heard of it.
    Turn hold_for_end(std::uint32_t job_id, const std::string& nodes);
    void set_scope(Turn hold, Scope scope);
    void let_jobs_pass_end_of(std::uint32_t job_id);
    void release(Turn hold);

    // The journal's news. A failure that is first seen in the whole list drains nothing.
    void runs_known(const std::vector<RunSummary>& runs);
    void run_changed(const RunSummary& run);
    void run_closed(Sluid sluid, std::uint32_t job_id);

    /// For a teardown that was requested at `asked`, and may never have reached the journal.
    void teardown_failed(RunSummary run, Turn asked);

    bool is_held(const std::string& node) const { return on_node_.contains(node); }

    /// The first of the failed runs on the node, even while it is being retried.
    const RunSummary* failure_on(const std::string& node) const;
    const RunSummary* failure_on_any(std::string_view nodes) const;

private:
    struct Hold {
        RunSummary run;
        NodeNames nodes;
        Scope scope = Scope::every_job;
        std::optional<Turn> failed_at;
        bool is_retried = false;
        std::vector<std::uint32_t> waiters;
    };
    using RunKey = std::pair<std::uint32_t, Sluid>;

    Turn add(const RunSummary& run);
    Hold* hold_of(RunKey key);
    Hold* update(const RunSummary& run);
    void release_run(RunKey key);
    bool may_go(const Arrival& job);
    void reconsider(const std::vector<std::uint32_t>& jobs);

    bool drain_on_failure_ = true;
    JournalState journal_ = JournalState::awaited;
    Turn turn_ = 0;
    Turn journal_known_at_ = 0; // Every job counts as having arrived after this.

    std::map<Turn, Hold> holds_;
    std::map<RunKey, Turn> of_run_;
    std::unordered_map<std::uint32_t, Turn> of_end_;
    std::unordered_map<std::string, std::set<Turn>> on_node_;

    std::unordered_map<std::uint32_t, Arrival> waiting_;
    std::vector<std::uint32_t> awaiting_journal_;
    Decisions decisions_;
};

} // namespace sluarun::slurm
