#include "tests/bench/host.hpp"

#include <memory>
#include <thread>

namespace sluarun::bench {
namespace {

void require(bool succeeded, const char* cause = nullptr) {
    if (succeeded)
        return;
    std::fprintf(stderr, "bench: %s\n", cause ? cause : sluarun_last_error());
    std::_Exit(1);
}

/// About as many fields as slurmctld has set for a real job.
sluarun_job_t* usual_job() {
    sluarun_job_t* job = sluarun_job_new();
    for (const char* field : {"account", "alloc_node", "batch_host", "cluster", "command",
                              "mail_user", "name", "partition", "qos", "std_in", "std_out",
                              "std_err", "tres_alloc_str", "tres_req_str", "user_name", "work_dir"})
        require(sluarun_job_set_text(job, field, "/some/ordinary/text") == 0);
    for (const char* field :
         {"accrue_time", "alloc_sid", "assoc_id", "batch_flag", "eligible_time", "end_time",
          "group_id", "job_state", "num_cpus", "num_nodes", "num_tasks", "priority", "requeue",
          "restart_cnt", "start_time", "submit_time", "time_limit", "user_id"})
        require(sluarun_job_set_integer(job, field, 1) == 0);
    require(sluarun_job_set_text(job, "network", "vnis=2,tc=bulk") == 0);
    return job;
}

} // namespace

std::string usual_script() {
    return test::content_of(BENCH_SOURCE_DIR "/switch.lua");
}

Host::Host(const std::string& script, const std::map<std::string, std::string>& settings)
    : job_(usual_job()) {
    sluarun_options_t* options = sluarun_options_new();
    sluarun_options_set(options, "script", scratch_.write("switch.lua", script).c_str());
    for (const auto& [name, value] : settings)
        require(sluarun_options_set(options, name.c_str(), value.c_str()) == 0);
    sluarun_options_on_log(options, [](sluarun_log_level_t, const char*, void*) {}, nullptr);
    client_ = sluarun_open(options);
    sluarun_options_free(options);
    require(client_ && sluarun_wait_until_connected(client_) == 0);
}

Host::~Host() {
    expects_failures = true;
    sluarun_close(client_);
    sluarun_job_free(job_);
}

void Host::submit_setup() {
    struct Request {
        Host* host;
        std::uint32_t job_id;
    };
    const auto done = [](sluarun_sluid_t sluid, int code, sluarun_jobinfo_t*, bool,
                         const char* cause, void* user) {
        const std::unique_ptr<Request> request(static_cast<Request*>(user));
        request->host->started(sluid, request->job_id, code, cause);
        return SLUARUN_START_DONE;
    };
    auto* request = new Request{this, ++last_job_};
    sluarun_job_set_integer(job_, "job_id", last_job_);
    sluarun_job_set_text(job_, "nodes",
                         nodes.empty() ? ("r" + std::to_string(last_job_) + "n[1-4]").c_str()
                                       : nodes.c_str());
    {
        const std::lock_guard lock(mutex_);
        ++outstanding_;
    }
    sluarun_ticket_t ticket = 0;
    submitted_ = Clock::now();
    require(sluarun_job_start(client_, job_, false, done, request, &ticket) == 0);
    submit_times.push_back(seconds_since(submitted_));
}

void Host::started(sluarun_sluid_t sluid, std::uint32_t job_id, int code, const char* cause) {
    if (!whole_lives_ || code != 0)
        return finished(code, cause);
    const auto done = [](sluarun_sluid_t, int result, bool, const char* why, void* host) {
        static_cast<Host*>(host)->finished(result, why);
    };
    sluarun_job_t* job = sluarun_job_new();
    sluarun_job_set_integer(job, "job_id", job_id);
    sluarun_job_set_sluid(job, sluid);
    sluarun_complete_mode_t mode{};
    sluarun_ticket_t ticket = 0;
    require(sluarun_job_complete(client_, job, done, this, &mode, &ticket) == 0);
    require(mode != SLUARUN_COMPLETE_SYNC, "a run that was set up is unknown");
    sluarun_job_free(job);
}

void Host::finished(int code, const char* cause) {
    const Clock::time_point now = Clock::now();
    require(code == 0 || expects_failures, cause);
    const std::lock_guard lock(mutex_);
    last_answer_ = now;
    --outstanding_;
    answered_.notify_one();
}

void Host::wait_until_fewer_than(unsigned outstanding) {
    std::unique_lock lock(mutex_);
    answered_.wait(lock, [&] { return outstanding_ < outstanding; });
}

Samples Host::latencies(unsigned count, unsigned left_running) {
    whole_lives_ = false;
    Samples samples;
    while (samples.size() < count) {
        std::this_thread::sleep_for(pause_between_calls);
        submit_setup();
        wait_until_fewer_than(left_running + 1);
        samples.push_back(seconds_since(submitted_, last_answer_));
    }
    return samples;
}

double Host::rate(unsigned count, unsigned in_flight, bool whole_lives) {
    whole_lives_ = whole_lives;
    const Clock::time_point began = Clock::now();
    for (unsigned submitted = 0; submitted < count; ++submitted) {
        wait_until_fewer_than(in_flight);
        submit_setup();
    }
    wait_for_all();
    return count / seconds_since(began);
}

} // namespace sluarun::bench
