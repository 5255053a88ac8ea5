// Searches for orphans, periodically or on request: takes the script's inventory, gets a list of
// the live jobs, and tears down what belongs to none of them.
#pragma once

#include "protocol/kinds/switch/inventory.hpp"
#include "runner/supervisor/hosts/hosts.hpp"
#include "runner/supervisor/switch/reconcile/orphan_detector.hpp"
#include "runner/supervisor/switch/runs/run_requests.hpp"

namespace sluarun {

class Reconciler {
public:
    Reconciler(Loop& loop, const Settings& settings, Log& log, SiteScript& script, RunTable& runs,
               RunRequests& requests, Hosts& hosts);

    /// `requester` is null for the periodic search.
    void search(request::Reconcile request, RequesterPointer requester);

    /// Starts the periodic search, which goes on for as long as there is a supplier.
    void schedule();
    void follow_settings();

    /// Why the last inventory failed; empty if it did not.
    const std::string& inventory_problem() const { return inventory_problem_; }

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
    RunTable& runs_;
    RunRequests& requests_;
    Hosts& hosts_;
    OrphanDetector detector_;
    std::string inventory_problem_;
    std::deque<Search> searches_; // One at a time, so that lists are judged in order.
    Timer timer_;
};

} // namespace sluarun
