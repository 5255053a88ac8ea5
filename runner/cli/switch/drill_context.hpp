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

struct DrillRun {
    JobRecord job;
    SetupVerdict setup;
    CallReport call; // The setup, where a drill looks at its trace.
};

/// As `judge_setup`, but a setup that has failed has no jobinfo.
SetupVerdict verdict_of(const Outcome& setup);

class DrillContext {
public:
    /// `report` is the job's ordinary life, and gains the warnings of this one.
    DrillContext(const DryRunSetup& setup, Client& client, const Source& source, JobReport& report);

    /// The job under a new sluid. Each `neighbour` but 0 is another job.
    JobRecord new_run(std::uint32_t neighbour = 0);

    /// From here on the script meets what is sure to upset it. The drill then judges that itself:
    /// the usual warnings are left out, and a command that the mock lacks only raises its error.
    void provoke() { is_provoking_ = true; }

    // A call that fails is the drill's fault, unless it `may_fail`. `what` names it in the message.
    // Any thread may call these four. `trouble` is the Trouble of harness/main.lua.
    DrillRun start(JobRecord job, std::string_view what = "the setup",
                   const Dictionary& trouble = {});
    CallReport end(const DrillRun& run, std::string_view what = "the teardown");
    CallReport try_setup(const JobRecord& job, const Dictionary& trouble = {});
    CallReport tear_down(const JobRecord& job, const Jobinfo& jobinfo, std::string_view what,
                         bool may_fail = false);

    /// Tears down what `try_setup` has left, if Slurm or sluarun would. That may fail.
    void clean_up_after(const JobRecord& job, const Outcome& setup);

    CallReport call(const JobRecord& job, std::string_view function, const Jobinfo& jobinfo = {},
                    const Dictionary& trouble = {});

    /// One step. Gives the call of `function` in it, which alone has the `trouble`.
    CallReport run_step(const DrillRun& run, std::string_view function = {},
                        const Dictionary& trouble = {}, StepKind kind = StepKind::normal);

    /// Returns false if the setup had fewer effects than that, and so died just before returning.
    bool kill_setup(const JobRecord& job, std::uint32_t before_effect);

    const Source& source() const { return source_; }
    const Settings& settings() const { return setup_.settings(); }
    bool is_mocked() const { return setup_.is_mocked(); }
    bool has_inventory() const { return source_.facts().defines(switch_function::inventory); }

    /// The first of its calls that raised a Lua error of the script's own, which the ordinary life
    /// has not.
    const std::optional<CallReport>& first_error() const { return first_error_; }

    /// The inventory's entries for this drill's runs, or for one of them.
    std::vector<Inventory::Entry> holdings(const JobRecord* run = nullptr);

    /// `text` starts the message of any later fault.
    void set_circumstance(std::string text) { circumstance_ = std::move(text); }

    /// For when all should be gone: whatever is not has leaked, and is torn down.
    void settle();

    void fail(const std::string& cause);
    void warn(const Warning& warning);

    /// For a drill that has nothing to try; and for one that has, but cannot.
    void skip(std::string cause);
    void give_up(const std::string& cause, const std::string& mend);

    bool goes_on() const;

    const DrillResult& result() const { return result_; }

private:
    struct OwedTeardown {
        JobRecord job;
        Jobinfo jobinfo;
    };

    std::vector<CallReport> record(const JobRecord& job, bool cleans_up,
                                   const std::function<void(JobDriver&)>& act);
    void find_files_left();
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
    bool is_provoking_ = false;

    std::atomic<std::chrono::steady_clock::time_point> last_progress_;
    mutable std::recursive_mutex mutex_;
    std::vector<OwedTeardown> owed_;
    std::vector<Effect> new_files_;
    std::optional<CallReport> first_error_;
    DrillResult result_;
};

} // namespace sluarun::cli
