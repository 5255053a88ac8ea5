// Searches for orphans, periodically or on request: takes the script's inventory, gets a list of
// the live jobs, and tears down what belongs to none of them.
#pragma once

#include "protocol/inventory.hpp"
#include "runner/supervisor/reconcile/orphan_book.hpp"
#include "runner/supervisor/runs/run_desk.hpp"

namespace sluarun {

/// The host that knows which jobs are alive.
class JobSupplier {
public:
    virtual bool present() const = 0;

    /// `then` gets nothing if no complete list could be had.
    virtual void fetch_jobs(std::function<void(std::optional<JobList>)> then) = 0;

    virtual void report_bad_nodes(std::vector<BadNode> nodes) = 0;

protected:
    ~JobSupplier() = default;
};

class Reconciler {
public:
    Reconciler(Loop& loop, const Settings& settings, Log& log, SiteScript& script,
               RunDriver& driver, RunDesk& desk, JobSupplier& supplier);

    /// `requester` is null for the periodic search.
    void search(request::Reconcile request, RequesterPointer requester);

    /// Starts the periodic search, which goes on for as long as there is a supplier.
    void schedule();

private:
    struct Search {
        request::Reconcile request;
        RequesterPointer requester;
        Clock::time_point arrived;
        Result<Inventory> inventory;
    };

    void begin();
    void inventory_taken(const Outcome& outcome);
    void compare(const std::vector<ListedJob>& jobs, Clock::time_point fetched);
    void tear_down(const Finding& orphan, const Jobinfo* inventory_jobinfo,
                   const RequesterPointer& requester);
    void finish();

    const Settings& settings_;
    Log& log_;
    SiteScript& script_;
    RunDriver& driver_;
    RunDesk& desk_;
    JobSupplier& supplier_;
    OrphanBook book_;
    std::deque<Search> searches_; // One at a time, so that lists are judged in order.
    Timer timer_;
};

} // namespace sluarun
