// A real Slurm with both plugins and the mock fabric of fabric.lua, on loopback in
// namespaces of its own.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/base/text.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <functional>
#include <list>

namespace sluarun::test {

using JobId = std::uint32_t;

/// The tests run once with a scheduler that is tuned to keep them short, and once without.
inline bool has_default_scheduler() {
    return std::getenv("SLUARUN_TEST_DEFAULT_SCHEDULER") != nullptr;
}

/// By default Slurm may look at a pending job only once a minute.
inline std::chrono::seconds cluster_patience() {
    return (has_default_scheduler() ? 5 : 2) * patience;
}

/// Waits until what `look` shows matches, and otherwise says what it showed last.
::testing::AssertionResult becomes(const std::function<std::string()>& look,
                                   const ::testing::Matcher<std::string>& wanted,
                                   std::chrono::seconds limit = cluster_patience());

struct Site {
    std::vector<std::string> fabric_flags; // block, steps or special.

    // No sluarun.conf is written if this is empty.
    std::string settings = "timeout = 120\nretry-interval = 0.2\n";
    std::string slurm_conf;
    std::string prep_plugins = "script,sluarun";
    std::string spank = "required";      // Or optional; empty for no SPANK plugin.
    std::string before_daemons = "true"; // A command for root.
    bool has_backup = false;
    bool configless = false;
    bool as_daemon = false; // The primary detaches itself, and so forks when it is reconfigured.
    bool has_accounting = false;
    int nodes = 3;
    int cpus = 20; // Of each node.
    bool default_scheduler = has_default_scheduler();
};

class Cluster {
public:
    enum class Controller { primary, backup };

    explicit Cluster(const Scratch& files) : files_(files) {}

    /// Kills all descendants of this process.
    ~Cluster();
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;

    /// Moves this thread into new namespaces, or says why no cluster can run here. Comes first.
    Result<> isolate();

    /// Returns once all nodes are idle; throws if they never are.
    void start(const Site& site);
    void start_controller(Controller which);
    void stop_controller(Controller which, int signal);

    /// Starts the primary while the backup is in control.
    void hand_back();

    /// Such as "22.05.8".
    std::string release() const { return as_admin("scontrol --version | grep -o '[0-9.]*$'"); }

    /// Returns once slurmctld serves again, and says whether it has restarted, as from 23.11.
    bool reconfigure() const;

    pid_t pid_of(Controller which) const;

    /// Stops the primary and all below it, and fills its backlog as a cluster's traffic would:
    /// Slurm's programs turn to the backup only when they cannot connect. Returns the processes.
    std::vector<pid_t> freeze_primary(bool with_descendants) const;

    /// Slurm saves its jobs seconds late. Returns the held job that served as a mark.
    JobId wait_until_state_is_saved();

    /// How often the controller has written `text` to its log.
    std::size_t times_logged(Controller which, std::string_view text) const;
    std::string controller_log() const { return files_.read("log/primary"); }

    std::string diagnosis() const;

    std::vector<pid_t> supervisors_of(Controller which) const;

    // Shell commands.
    Launch command(const std::string& user, const std::string& line) const;
    Finished as(const std::string& user, const std::string& line) const;
    Finished as_owner(const std::string& line) const { return as("nobody", line); }
    std::string as_admin(const std::string& line) const; // Its output; throws if it fails.

    JobId submit(const std::string& options, const std::string& script = "true") const;

    /// The job runs until `end_job`.
    JobId submit_lasting(const std::string& options) const;
    void end_job(JobId job) const;

    /// Waits for the requeue of a job that no node has seen, and lets it start again at once.
    void skip_requeue_delay(JobId job) const;

    JobId job_named(const std::string& name) const;
    std::string field_of(JobId job, const std::string& squeue_field) const;
    std::string state_of(JobId job) const { return field_of(job, "State"); }
    std::string output_of(JobId job) const { return files_.read(formatted("work/{}.out", job)); }

    /// How many requests of this type the controller has served since `sdiag --reset`.
    int requests_served(const std::string& type) const;

    /// "in service", or "drained: " and the reason.
    std::string node(const std::string& name) const;

    // The fabric. Calls are separated by spaces.
    void set_flag(const std::string& name, std::string_view content = "") const;
    void clear_flag(const std::string& name) const;
    void open_gate(JobId job) const { set_flag(formatted("open.{}", job)); }
    std::string calls_for(JobId job) const { return words_in(formatted("fabric/events/{}", job)); }
    std::string step_calls_for(JobId job, const std::string& node_name) const;
    std::size_t fabric_entries() const;

    /// The states of the runs that `sluarun status` shows, separated by spaces.
    std::string open_runs() const;

    /// Waits until no job, run, fabric entry, drain, step process or node-side file is left.
    ::testing::AssertionResult comes_to_rest() const;

private:
    void move_files_to_etc();
    void preload_sanitizer();
    void start_accounting();
    Program& launch_controller(Controller which);
    void await_log(Controller which, std::string_view text, std::size_t times_before) const;
    void reap_orphans() const;
    void install(const Site& site);
    void write_slurm_conf(const Site& site, Controller which);
    std::string words_in(const std::string& file) const;
    std::string leftovers() const;

    const Scratch& files_;
    Site site_;
    int marks_ = 0;
    bool in_namespaces_ = false;
    bool has_own_etc_ = false;
    std::list<Program> daemons_;
    std::array<std::optional<Program>, 2> controllers_;
};

} // namespace sluarun::test
