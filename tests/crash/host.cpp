// crash-host FOLDER LAST_JOB SETTING VALUE...
//
// A controller in small. It takes jobs through their lives, and appends what it does to
// FOLDER/host as "WHAT NUMBER PID". After a kill it repeats what that file shows outstanding.
#include <sluarun.h>

#include <unistd.h>

#include <array>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <list>
#include <map>
#include <mutex>

namespace {

constexpr std::size_t lives_at_once = 8;
constexpr std::uint32_t lives_per_host = 25;

void check(bool succeeded) {
    if (!succeeded) {
        std::cerr << sluarun_last_error() << '\n';
        std::_Exit(EXIT_FAILURE);
    }
}

class Controller {
public:
    Controller(std::filesystem::path folder, sluarun_client_t* client)
        : folder_(std::move(folder)), client_(client), file_(folder_ / "host", std::ios::app) {}

    void run(std::uint32_t last_job) {
        std::unique_lock lock(mutex_);
        std::uint32_t latest = recover();
        last_job = std::min(last_job, latest + lives_per_host);
        while (latest < last_job) {
            changed_.wait(lock, [&] { return is_ending_.size() < lives_at_once; });
            note("began", ++latest);
            start(latest);
        }
        changed_.wait(lock, [&] { return unanswered_ == 0; });
        lock.unlock();
        check(sluarun_close(client_) == 0);
        note("finished", 0);
    }

private:
    struct Request {
        Controller& controller;
        std::uint32_t job_id;
        std::size_t number;
    };
    using Job = std::unique_ptr<sluarun_job_t, void (*)(sluarun_job_t*)>;

    void note(const char* what, std::size_t number) {
        file_ << what << ' ' << number << ' ' << ::getpid() << '\n' << std::flush;
    }

    /// Returns the latest job that any host began.
    std::uint32_t recover() {
        std::ifstream past(folder_ / "host");
        std::uint32_t latest = 0;
        std::string what;
        for (std::uint32_t number = 0, pid = 0; past >> what >> number >> pid;) {
            if (what == "began")
                latest = number;
            if (what == "began" || what == "ending")
                is_ending_[number] = what == "ending";
            if (what == "ended")
                is_ending_.erase(number);
        }
        for (const auto& [job_id, ending] : std::map(is_ending_))
            ending ? complete(job_id) : start(job_id);
        return latest;
    }

    /// Half of the jobs come with a sluid, as from a recent Slurm. Neighbours share nodes.
    static Job job_numbered(std::uint32_t job_id) {
        Job job(sluarun_job_new(), sluarun_job_free);
        const std::string node = "n" + std::to_string(job_id % 16);
        check(sluarun_job_set_integer(job.get(), "job_id", job_id) == 0 &&
              sluarun_job_set_text(job.get(), "network", "fabric") == 0 &&
              sluarun_job_set_text(job.get(), "nodes", node.c_str()) == 0 &&
              sluarun_job_set_sluid(job.get(), job_id % 2 == 0 ? (1ULL << 52) + job_id : 0) == 0);
        return job;
    }

    Request& new_request(std::uint32_t job_id) {
        return requests_.emplace_back(Request{*this, job_id, requests_.size()});
    }

    void accepted(const Request& request) {
        note("accepted", request.number);
        ++unanswered_;
    }

    void answered(const Request& request) {
        note("callback", request.number);
        --unanswered_;
        changed_.notify_all();
    }

    void start(std::uint32_t job_id) {
        is_ending_[job_id] = false;
        Request& request = new_request(job_id);
        check(sluarun_job_start(client_, job_numbered(job_id).get(), false, started, &request,
                                nullptr) == 0);
        accepted(request);
        if (job_id % 7 == 0) // It is cancelled during its setup.
            complete(job_id);
    }

    static sluarun_start_ret_t started(sluarun_sluid_t sluid, int rc, sluarun_jobinfo_t*, bool,
                                       const char*, void* user) {
        const Request& request = *static_cast<Request*>(user);
        Controller& self = request.controller;
        const std::lock_guard lock(self.mutex_);
        self.answered(request);
        const auto life = self.is_ending_.find(request.job_id);
        if (life == self.is_ending_.end() || life->second)
            return SLUARUN_START_UNDO;

        std::array<char, SLUARUN_SLUID_TEXT_SIZE> name{};
        sluarun_sluid_to_text(sluid, name.data());
        if (rc == 0)
            self.note(exists(self.folder_ / "fabric" / name.data()) ? "ran" : "ran-without-fabric",
                      request.job_id);
        self.complete(request.job_id);
        return SLUARUN_START_DONE;
    }

    void complete(std::uint32_t job_id) {
        note("ending", job_id);
        is_ending_[job_id] = true;
        Request& request = new_request(job_id);
        sluarun_complete_mode_t mode{};
        check(sluarun_job_complete(client_, job_numbered(job_id).get(), completed, &request, &mode,
                                   nullptr) == 0);
        mode == SLUARUN_COMPLETE_SYNC ? end(job_id) : accepted(request);
    }

    static void completed(sluarun_sluid_t, int, bool, const char*, void* user) {
        const Request& request = *static_cast<Request*>(user);
        const std::lock_guard lock(request.controller.mutex_);
        request.controller.answered(request);
        request.controller.end(request.job_id);
    }

    void end(std::uint32_t job_id) {
        note("ended", job_id);
        is_ending_.erase(job_id);
    }

    const std::filesystem::path folder_;
    sluarun_client_t* const client_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::ofstream file_;
    std::map<std::uint32_t, bool> is_ending_; // Of each life under way.
    std::list<Request> requests_;
    int unanswered_ = 0;
};

} // namespace

int main(int count, char** arguments) {
    sluarun_options_t* options = sluarun_options_new();
    for (int index = 3; index + 1 < count; index += 2)
        check(sluarun_options_set(options, arguments[index], arguments[index + 1]) == 0);
    sluarun_client_t* client = sluarun_open(options);
    sluarun_options_free(options);
    check(client != nullptr);
    Controller(arguments[1], client).run(std::strtoul(arguments[2], nullptr, 10));
}
