// The means of one drill: its runs, its calls, the first fault, and the cleaning up.
//
// Setups go straight to the script, as Slurm's plugin makes them. The supervisor's own bookkeeping
// would join or skip the repeated ones.
#pragma once

#include "protocol/kinds/switch/inventory.hpp"
#include "runner/cli/dry_run/setup.hpp"
#include "runner/cli/lint/source.hpp"
#include "runner/cli/report/job_report.hpp"
#include "runner/cli/switch/job_driver.hpp"

#include <atomic>
#include <mutex>

namespace sluarun::cli {

class DrillContext {
public:
    /// `report` is the job's ordinary life, and gains the warnings of this one.
    DrillContext(const DryRunSetup& setup, Client& client, const Source& source, JobReport& report);

    /// The job under a new sluid. Each `neighbour` but 0 is another job.
    JobRecord new_run(std::uint32_t neighbour = 0);

    // A call that fails is the drill's fault, unless it `may_fail`. `what` names it in the message.
    // Any thread may call the first two.
    SetupVerdict set_up(const JobRecord& job, std::string_view what, bool may_fail = false);
    void tear_down(const JobRecord& job, const Jobinfo& jobinfo, std::string_view what,
                   bool may_fail = false);

    /// Returns false if the setup had fewer effects than that, and so died just before returning.
    bool kill_setup(const JobRecord& job, std::uint32_t before_effect);

    /// Makes one call while each of its commands fails.
    CallReport call_in_outage(const JobRecord& job, std::string_view function,
                              const Jobinfo& jobinfo = {});

    /// Unset if the script has no sluarun_health.
    std::optional<Outcome> ask_health(bool in_outage);

    bool has_inventory() const { return source_.facts().defines(switch_function::inventory); }

    /// The inventory's entries for this drill's runs, or for one of them.
    std::vector<Inventory::Entry> holdings(const JobRecord* run = nullptr);

    /// For when all should be gone: whatever is not has leaked, and is torn down.
    void settle();

    void fail(const std::string& cause);
    void skip(std::string cause);
    bool goes_on() const;

    const DrillResult& result() const { return result_; }

private:
    struct OwedTeardown {
        JobRecord job;
        Jobinfo jobinfo;
    };

    /// Gives the last of the calls that `act` makes.
    CallReport record(Client& client, const JobRecord& job, bool cleans_up,
                      const std::function<void(JobDriver&)>& act);
    CallReport call(Client& client, const JobRecord& job, std::string_view function,
                    const Jobinfo& jobinfo = {});
    void owe(const JobRecord& job, const Jobinfo& jobinfo);
    const JobRecord* run_of(const Inventory::Entry& entry) const;
    std::vector<Inventory::Entry> inventory();

    const DryRunSetup& setup_;
    Client& client_;
    const Source& source_;
    JobReport& report_;
    std::vector<JobRecord> runs_;
    std::vector<std::string> there_before_;
    std::string circumstance_; // Starts the message of a fault.

    std::atomic<std::chrono::steady_clock::time_point> last_progress_;
    mutable std::recursive_mutex mutex_;
    std::vector<OwedTeardown> owed_;
    DrillResult result_;
};

} // namespace sluarun::cli
