// A host of the C API with a script that tests steer. It fails the test unless every request that
// got a ticket gets exactly one callback before closing returns.
#pragma once

#include "tests/support/process_test.hpp"

#include <sluarun.h>

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <mutex>

namespace sluarun::test {

using Lines = std::vector<std::string>;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

struct Job {
    std::uint32_t id = 1;
    std::string lua; // Runs in the call, with `job` set. What it returns, if anything, is returned.
    bool has_network = true;

    Owned<sluarun_job_t> build() const;
};

/// For Job::lua: waits until the file "go" exists.
inline const std::string at_gate = "wait_for('go')";

struct Asked {
    sluarun_ticket_t ticket = 0;
    sluarun_complete_mode_t mode = SLUARUN_COMPLETE_SYNC;
    std::function<sluarun_start_ret_t()> react;
    std::thread::id asker = std::this_thread::get_id();
    std::atomic<int> callbacks = 0;

    // What the callback was given.
    std::thread::id answerer;
    sluarun_sluid_t sluid = 0;
    int rc = 0;
    bool teardown_needed = false;
    bool drain = false;
    std::string cause;
    Owned<sluarun_jobinfo_t> kept{nullptr, sluarun_jobinfo_free};

    /// Waits for the callback.
    const Asked& answer() const;
};

std::string json_of(const sluarun_jobinfo_t* jobinfo);

/// Writes switch.lua, which lists its setups and teardowns in the file "calls". Returns its path.
std::string write_script(const Scratch& scratch, const std::string& more_lua = "");

struct HostPlan {
    std::map<std::string, std::string> settings;
    std::string lua; // Added to the script.
    std::function<void(sluarun_options_t*)> add_hooks;
};

class Host {
public:
    explicit Host(const Scratch& scratch, const HostPlan& plan = {});
    ~Host() { close(); }

    sluarun_client_t* client() const { return client_; }
    void close();

    /// Without `react`, the callback answers KEPT.
    Asked& start(const Job& job, std::function<sluarun_start_ret_t()> react = {});
    Asked& complete(const Job& job);

    /// Sets the job up and tears it down, and says whether both succeeded.
    [[nodiscard]] bool lives(std::uint32_t job_id);

    /// Returns once the supervisor has read all that was sent before.
    void catch_up();

    /// These wait for the line.
    [[nodiscard]] bool called(const std::string& line) const;
    [[nodiscard]] bool logged(std::string_view part);

private:
    Asked& new_request();

    const Scratch& scratch_;
    sluarun_client_t* client_ = nullptr;
    std::mutex mutex_;
    std::list<Asked> requests_;
    std::string log_;
};

} // namespace sluarun::test
