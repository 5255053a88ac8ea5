// One period for which this slurmctld is in control: it holds the client, and so the journal, and
// takes each job from its prolog to its epilog.
#pragma once

#include "client/client.hpp"
#include "client/slurm/daemon.hpp"
#include "client/slurm/node_keeper.hpp"
#include "client/slurm/requests.hpp"
#include "client/slurm/slurmctld.hpp"
#include "client/slurm/work_queue.hpp"

namespace sluarun::slurm {

struct Site {
    Slurmctld slurmctld;
    SlurmConfig config;
};

class Term {
public:
    explicit Term(const Site& site);

    /// Lets go of the journal first. Calls still unanswered stay so: the next controller makes
    /// them again.
    ~Term();

    // Both run under the controller's locks.

    /// Slurm is answered later.
    void job_starts(std::uint32_t job_id);

    /// True if Slurm is answered later.
    bool job_ends(const JobNotice& notice);

private:
    /// Numbers the notices in the order in which Slurm gave them.
    using Turn = std::uint64_t;

    struct Start {
        bool with_client = false;
        bool job_has_ended = false;
    };
    struct End {
        JobNotice notice;
        Turn turn = 0;
        bool held = false;
    };

    /// False if it is worth another try.
    bool open_client();
    HostHooks hooks();
    Persistence persistence();
    bool is_over();

    void set_up(std::uint32_t job_id, Turn turn);
    Result<> carry_to_nodes(const JobRecord& job, const StartResult& result);
    Result<> rewrite_comment(std::uint32_t job_id, std::optional<std::string> our_part);
    void finish_start(std::uint32_t job_id, const Result<>& result, bool may_owe_teardown);

    void tear_down(const End& end);
    CompleteResult without_client(const Result<JobRecord>& job) const;
    void finish_end(const End& end, const CompleteResult& result);

    const Site& site_;

    std::mutex mutex_; // Never held while waiting for Slurm.
    bool over_ = false;
    std::unique_ptr<Client> client_; // Null until it could be opened, and once the term is over.
    Error why_no_client_;
    std::filesystem::path key_file_;
    std::map<std::uint32_t, Start> starts_;
    Turn last_turn_ = 0;
    std::set<Turn> untold_ends_;
    std::condition_variable end_told_;

    // Until the journal is known the client must assume that any job has a run. These have none.
    bool journal_known_ = false;
    std::set<std::uint32_t> owing_nothing_;

    NodeKeeper keeper_;
    WorkQueue workers_;
};

} // namespace sluarun::slurm
