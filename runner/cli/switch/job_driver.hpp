// Takes one job through the calls of a switch.lua as Slurm would. Each member waits.
#pragma once

#include "client/switch/step_driver.hpp"
#include "runner/cli/dry_run/answer.hpp"
#include "runner/cli/output/interruption.hpp"
#include "runner/cli/report/call_recorder.hpp"

namespace sluarun::cli {

/// What the job's report does not hold.
struct RunResults {
    std::optional<StartResult> setup;
    std::optional<CompleteResult> teardown;
    bool nodes_held = false;    // The teardown kept them from other jobs.
    bool teardown_owed = false; // Something is still set up.
    bool is_refused_by_plugin = false;
};

Step step_of(const JobRecord& job);

class JobDriver {
public:
    /// With `cleans_up`, its calls go on after a first Ctrl-C.
    JobDriver(Client& client, JobReport& report, CallRecorder& recorder, bool cleans_up = false)
        : client_(client), report_(report), recorder_(recorder), cleans_up_(cleans_up) {}

    /// The setup, the steps if the job is managed, and the teardown if one is owed.
    void run(std::uint32_t steps, bool has_batch_step);

    /// Does nothing but warn for a job that `jobs` or `partitions` leaves out.
    void set_up();
    void tear_down();

    /// With its retries, for a setup that `call` has made. Returns whether it succeeded.
    bool tear_down_with(const Jobinfo& jobinfo);

    /// One function by itself, outside any run.
    void call(std::string_view name, const Jobinfo& jobinfo, const Leases& leases = {});
    void call(Invocation invocation) { make_call({.invocation = std::move(invocation)}); }

    /// One step, for a setup that `call` has made.
    void run_step_with(const Jobinfo& jobinfo, StepKind kind) { run_step(kind, jobinfo, {}); }

    /// For each call of the function, but a teardown that ends a run.
    void set_trouble(std::string_view function, Value trouble) {
        trouble_ = {function, std::move(trouble)};
    }

    const RunResults& results() const { return results_; }

private:
    JobRecord starting_job() const;
    JobRecord ending_job() const;
    Invocation invocation_of(std::string_view name, const Jobinfo& jobinfo) const;
    bool check_managed();
    bool is_interrupted();
    void check_for_plugin(const Value& jobinfo);
    void run_step(StepKind kind, const Jobinfo& jobinfo, const CallReport& model);
    const Outcome& make_call(Call call, const CallReport& model = {});

    template <typename T>
    T await(Ticket ticket, Answer<T>& answer, Interruption endured);

    Client& client_;
    JobReport& report_;
    CallRecorder& recorder_;
    bool cleans_up_;
    RunResults results_;
    std::pair<std::string_view, Value> trouble_;
};

} // namespace sluarun::cli
