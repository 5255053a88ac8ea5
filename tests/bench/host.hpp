// Drives sluarun through its public C API.
#pragma once

#include "tests/bench/samples.hpp"
#include "tests/support/scratch.hpp"

#include <sluarun.h>

#include <condition_variable>
#include <map>
#include <mutex>

namespace sluarun::bench {

/// The script that every contender runs.
std::string usual_script();

class Host {
public:
    explicit Host(const std::string& script = usual_script(),
                  const std::map<std::string, std::string>& settings = {});
    ~Host();

    sluarun_client_t* client() const { return client_; }

    /// One setup at a time, with a pause before each: from submitting it to its callback.
    Samples latencies(unsigned count, unsigned left_running = 0);

    /// Calls or lives per second. A life is a setup and then its teardown.
    double setup_rate(unsigned count, unsigned in_flight) { return rate(count, in_flight, false); }
    double life_rate(unsigned count, unsigned in_flight) { return rate(count, in_flight, true); }

    void submit_setup();
    void wait_for_all() { wait_until_fewer_than(1); }

    std::string nodes; // Of every job; if empty, each has four of its own.
    Samples submit_times;
    bool expects_failures = false; // Otherwise one ends the benchmark.

private:
    double rate(unsigned count, unsigned in_flight, bool whole_lives);
    void wait_until_fewer_than(unsigned outstanding);
    void started(sluarun_sluid_t sluid, std::uint32_t job_id, int code, const char* cause);
    void finished(int code, const char* cause);

    test::Scratch scratch_;
    sluarun_client_t* client_ = nullptr;
    sluarun_job_t* job_ = nullptr;
    std::uint32_t last_job_ = 0;
    bool whole_lives_ = false;
    Clock::time_point submitted_;

    std::mutex mutex_;
    std::condition_variable answered_;
    unsigned outstanding_ = 0;
    Clock::time_point last_answer_;
};

} // namespace sluarun::bench
