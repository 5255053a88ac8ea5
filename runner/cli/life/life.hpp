// Takes one job through its calls as Slurm would, and keeps the story. Each member waits.
#pragma once

#include "client/client.hpp"
#include "runner/cli/input/job_input.hpp"
#include "runner/cli/life/answer.hpp"
#include "runner/cli/story/story.hpp"
#include "runner/cli/terminal/interruption.hpp"

namespace sluarun::cli {

/// Passes on all but the log lines that are less severe than `level`.
Watcher up_to_level(LogLevel level, Watcher watcher);

class Life {
public:
    struct Options {
        LogLevel log_level = LogLevel::info;
        bool keeps_output = true;
        bool cleans_up = false;                   // Its calls go on after a first Ctrl-C.
        Watcher watcher = [](const Progress&) {}; // Sees each call as it happens.
    };

    Life(Client& client, InputJob job, Options options);

    /// The setup, the steps if the job is managed, and the teardown if one is owed.
    void live(std::uint32_t steps);

    /// Does nothing but warn for a job that `jobs` or `partitions` leaves out.
    void set_up();
    void run_step();
    void tear_down();

    /// One function by itself, outside any run.
    void call(std::string_view name, const Jobinfo& jobinfo, std::uint32_t attempt = 1);
    void call(Invocation invocation);

    const Story& story() const { return story_; }

private:
    JobRecord starting_job() const;
    JobRecord ending_job() const;
    Invocation invocation_of(std::string_view name, const Jobinfo& jobinfo) const;

    bool check_managed();
    bool is_interrupted();
    bool call_in_step(std::string_view name, ResidentId resident);
    const Outcome& make_call(Call call);

    Watcher recorder();
    void record(const Progress& progress);
    void record_if_unseen(std::size_t calls_before, std::string_view name, Outcome outcome);

    template <typename T>
    T await(Ticket ticket, Answer<T>& answer, Interruption endured);

    Client& client_;
    Options options_;
    Story story_;
    std::uint32_t steps_run_ = 0;
    std::uint32_t current_step_ = 0;
    bool call_open_ = false;
};

} // namespace sluarun::cli
