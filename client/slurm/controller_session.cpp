#include "client/slurm/term.hpp"

#include "client/slurm/site_settings.hpp"
#include "protocol/text.hpp"

namespace sluarun::slurm {
namespace {

using namespace std::chrono_literals;

// Requests to the controller mostly wait for its locks, so more threads would gain nothing.
constexpr std::size_t worker_threads = 4;

// A controller is deaf while it recovers its state, which can take minutes.
constexpr Duration longest_silence = 5min;

} // namespace

Term::Term(const Site& site) : site_(site), workers_(worker_threads) {
    // A slip in sluarun.conf must not cost the cluster its controller, nor need a restart to mend.
    if (!open_client())
        workers_.post([this] {
            while (workers_.pause(1s) && !open_client()) {
            }
        });
}

Term::~Term() {
    workers_.stop();
    keeper_.stop();
    std::unique_lock lock(mutex_);
    over_ = true;
    std::unique_ptr<Client> client = std::move(client_);
    end_told_.notify_all();
    lock.unlock();
    client.reset();
}

bool Term::is_over() {
    const std::lock_guard lock(mutex_);
    return over_;
}

bool Term::open_client() {
    const Result<Settings> settings = site_settings(site_.config);
    const std::lock_guard lock(mutex_);
    if (over_)
        return true;
    if (settings) {
        key_file_ = settings->key_file;
        keeper_.edit(
            [&](DrainBook& book) { book.set_drain_on_failure(settings->drain_on_failure); });
    }
    auto client =
        settings
            ? Client::open({.settings = for_controller(*settings, site_.config.state_save_location),
                            .context = {.cluster = site_.config.cluster},
                            .hooks = hooks()})
            : settings.error();
    if (client)
        client_ = std::move(*client);
    else if (std::exchange(why_no_client_, client.error()).message != client.error().message)
        log(LogLevel::error,
            formatted("jobs with a network fail until this is mended: {}", client.error().message));
    return client_ != nullptr;
}

HostHooks Term::hooks() {
    HostHooks hooks;
    hooks.log = log;
    hooks.list_jobs = []() -> std::optional<std::vector<ListedJob>> {
        auto jobs = list_jobs();
        if (jobs)
            return std::move(*jobs);
        log(LogLevel::error, jobs.error().message);
        return std::nullopt;
    };
    hooks.bad_nodes = [this](const std::vector<BadNode>& nodes) {
        keeper_.edit([&](DrainBook& book) { book.bad_nodes(nodes); });
    };
    hooks.runs_known = [this](const std::vector<RunSummary>& runs) {
        keeper_.edit([&](DrainBook& book) { book.runs_known(runs); });
        const std::lock_guard lock(mutex_);
        journal_known_ = true;
        owing_nothing_.clear();
    };
    hooks.run_changed = [this](const RunSummary& run) {
        keeper_.edit([&](DrainBook& book) { book.run_changed(run); });
    };
    hooks.run_closed = [this](Sluid sluid, std::uint32_t job_id) {
        keeper_.edit([&](DrainBook& book) { book.run_closed(sluid, job_id); });
    };
    hooks.release_nodes = [this](std::uint32_t job_id) {
        keeper_.edit([&](DrainBook& book) { book.release(job_id); });
    };
    return hooks;
}

Persistence Term::persistence() {
    return [this, deadline = std::chrono::steady_clock::now() + longest_silence](int failures) {
        return std::chrono::steady_clock::now() < deadline &&
               workers_.pause(std::min<Duration>(failures * 100ms, 2s));
    };
}

} // namespace sluarun::slurm
