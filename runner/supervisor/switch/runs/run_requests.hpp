// Matches each request about a job to a run, and says when a new run's setup may begin.
#pragma once

#include "runner/supervisor/switch/runs/run_table.hpp"

namespace sluarun {

class RunRequests {
public:
    RunRequests(const Settings& settings, Log& log, Journal& journal, RunTable& runs);

    void start(request::StartJob request, const RequesterPointer& requester);
    void complete(request::CompleteJob request, const RequesterPointer& requester);
    void withdraw(const request::Withdraw& request, const RequesterPointer& requester);
    void forget(request::Forget request, const RequesterPointer& requester);

    /// Takes on a run that this supervisor did not set up, and any teardown that it is owed.
    void recover(StoredRun stored);

    /// The same for one that the journal does not have yet, unless an open run has its sluid.
    void take_on(StoredRun stored);

    /// Fills in about a message's worth of runs after `cursor`; gives the next cursor, or zero.
    RunSerial list(RunSerial cursor, const RunFilter& filter, std::vector<RunDetail>& page) const;

private:
    Run* find(std::uint32_t job_id, Sluid sluid);
    Run* find_ended(const JobRecord& job, RequestTime made_at);
    std::optional<reply::Refused> contradiction(std::uint32_t job_id, Sluid sluid) const;
    void join(Run& run, const RequesterPointer& requester);
    Clock::time_point deadline_of(const Requester& start) const;
    void open_run(request::StartJob request, const RequesterPointer& requester);
    void enlist(Run& run, std::vector<RequesterPointer> Run::* list,
                const RequesterPointer& requester);
    void cancel(RunSerial serial, std::vector<RequesterPointer> Run::* list, Requester& requester);
    void dismiss(Run& run, std::vector<RequesterPointer> Run::* list, Requester& requester);
    void consider(RunSerial serial);
    void fail_at_deadline(Run& run, const char* cause, RunSerial awaited = 0);
    void settled(std::uint32_t job_id, std::optional<TeardownsByNode::Mark> mark);

    const Settings& settings_;
    Log& log_;
    Journal& journal_;
    RunTable& runs_;
    std::multimap<TeardownsByNode::Mark, RunSerial> blocked_;
};

} // namespace sluarun
