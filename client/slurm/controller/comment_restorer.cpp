#include "client/slurm/controller/comment_restorer.hpp"

#include "client/slurm/shared/job_start.hpp"
#include "client/slurm/shared/requests.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/managed_jobs.hpp"

#include <map>

namespace sluarun::slurm {
namespace {

using namespace std::chrono_literals;

// A step waits for its part, so a site whose tools have been seen to drop one gets a closer watch.
constexpr Duration usual_interval = 20s;
constexpr Duration watchful_interval = 2s;
constexpr Duration watchful_for = 1h;

// A long queue is slow to list. It may take this share of the controller's time.
constexpr int rests_per_listing = 20;

constexpr std::size_t kept_by_accounting = 65535;

bool is_in_order(const JobRecord& job, const Result<SealingKey>& key, std::string_view cluster) {
    const AdminComment comment = AdminComment::of(job);
    const std::string_view text = job.text("admin_comment");
    if (text.size() > kept_by_accounting && text != comment.text())
        return false;
    if (const std::string* sealed = comment.sealed()) {
        const auto opened = key ? key->open(*sealed, run_identity(cluster, job)) : key.error();
        return opened ? !opened->has_spare_key : !key;
    }
    return comment.our_part == CommentPart::no_jobinfo_for(job);
}

} // namespace

Result<CommentPart> part_for_steps(const JobRecord& job, Sluid sluid, const Jobinfo& jobinfo,
                                   const Settings& settings, const SlurmConfig& config) {
    if (!jobinfo)
        return CommentPart::no_jobinfo_for(job);
    const auto key = SealingKey::load(settings.key_file, config.slurm_user);
    auto sealed =
        key ? key->seal({sluid, *jobinfo}, run_identity(config.cluster, job)) : key.error();
    if (!sealed)
        return sealed.error();
    return CommentPart{CommentPart::Kind::sealed, std::move(*sealed)};
}

CommentRestorer::CommentRestorer(const std::shared_ptr<Client>& client, const SlurmConfig& config,
                                 CommentWriter& writer)
    : client_(client), settings_(client->settings()), config_(config), writer_(writer) {
    thread_.after(watchful_interval, [this] { look(); });
}

void CommentRestorer::look() {
    const Result<> restored = restore_all();
    const std::string complaint = restored ? "" : restored.error().message;
    if (std::exchange(last_complaint_, complaint) != complaint && !restored)
        log(LogLevel::error, "cannot keep running jobs' jobinfos in AdminComment: " + complaint);

    const bool is_watchful = Clock::now() < watchful_until_;
    Duration interval = is_watchful ? watchful_interval : usual_interval;
    if (settings_.reconcile_interval > 0s)
        interval = std::min(interval, settings_.reconcile_interval);
    Duration rest = rests_per_listing * listing_took_;
    if (is_watchful) // Steps wait for queue-timeout.
        rest = std::min(rest, settings_.queue_timeout / 2);
    thread_.after(std::max(interval, rest), [this] { look(); });
}

Result<> CommentRestorer::restore_all() {
    // The client is not kept while Slurm is asked, so that the journal can be let go meanwhile.
    std::shared_ptr<Client> client = client_.lock();
    if (const auto script = client ? client->serving_script() : Error{};
        !script || !has_step_function(*script))
        return {};
    client.reset();
    const auto began = Clock::now();
    const auto jobs = list_running_jobs();
    listing_took_ = jobs ? Clock::now() - began : 0s;
    client = client_.lock();
    if (!jobs || !client)
        return {};

    const auto key = SealingKey::load(settings_.key_file, config_.slurm_user);
    std::map<std::uint32_t, const JobRecord*> amiss;
    for (const JobRecord& job : *jobs)
        if (!is_configuring(job) && !is_in_order(job, key, config_.cluster) &&
            (manages(settings_, job) || AdminComment::of(job).sealed() ||
             client->completion_mode(job.job_id()) != CompletionMode::sync))
            amiss.emplace(job.job_id(), &job);
    if (amiss.empty())
        return {};

    auto status = client->status();
    if (!status)
        return status.error();
    Result<> result;
    // The latest first: a start that Slurm forgot may look like the one that followed.
    std::ranges::reverse(status->runs);
    for (const auto& [run, jobinfo, leases] : status->runs) {
        const auto found = amiss.find(run.job_id);
        if (found == amiss.end() || !is_run_of(run, *found->second))
            continue;
        const JobRecord& job = *amiss.extract(found).mapped();
        if (run.state != RunState::up)
            continue;
        if (auto part = part_for_steps(job, run.sluid, jobinfo, settings_, config_))
            restore(job, std::move(*part));
        else
            result = part.error();
    }
    for (const auto& [job_id, job] : amiss)
        if (manages(settings_, *job))
            restore(*job, CommentPart::no_jobinfo_for(*job));
        else if (AdminComment::of(*job).sealed())
            restore(*job, std::nullopt);
    return result;
}

void CommentRestorer::restore(const JobRecord& job, std::optional<CommentPart> part) {
    watchful_until_ = Clock::now() + watchful_for;
    writer_.write(job, std::move(part), [job_id = job.job_id()](const Result<>& written) {
        log(written ? LogLevel::info : LogLevel::error,
            formatted("the AdminComment of JobId={} lacked the part for its steps; {}", job_id,
                      written ? "put it back" : written.error().message));
    });
}

} // namespace sluarun::slurm
