// The half of Term that takes a job from its prolog to its launch.
#include "client/slurm/admin_comment.hpp"
#include "client/slurm/seal.hpp"
#include "client/slurm/term.hpp"
#include "protocol/text.hpp"

namespace sluarun::slurm {
namespace {

bool has_its_nodes(const JobRecord& job) {
    const std::int64_t state = job.integer("job_state");
    const std::int64_t base = state & job_state::base_mask;
    return (base == job_state::running || base == job_state::suspended) &&
           (state & job_state::completing) == 0;
}

bool has_step_function(const ScriptFacts& script) {
    return std::ranges::any_of(switch_function::steps,
                               [&](std::string_view name) { return script.defines(name); });
}

} // namespace

void Term::job_starts(std::uint32_t job_id) {
    const std::lock_guard lock(mutex_);
    starts_[job_id] = {};
    workers_.post([this, job_id, turn = ++last_turn_] { set_up(job_id, turn); });
}

void Term::set_up(std::uint32_t job_id, Turn turn) {
    auto job = load_job(job_id, Detail::with, persistence());
    if (!job)
        return finish_start(job_id, job.error(), true);
    // Slurm calls the prolog from a thread of its own, so even the epilog can come first.
    if (!has_its_nodes(*job)) {
        std::unique_lock lock(mutex_);
        starts_[job_id].job_has_ended = true;
        lock.unlock();
        return finish_start(job_id, {}, true);
    }
    if (!job->has_network())
        return finish_start(job_id, carry_to_nodes(*job, {}), false);

    // The supervisor can put a teardown before this setup only if it hears of that one first.
    std::unique_lock lock(mutex_);
    end_told_.wait(
        lock, [&] { return !client_ || untold_ends_.empty() || *untold_ends_.begin() > turn; });
    if (!client_ || starts_[job_id].job_has_ended) {
        const Error obstacle = client_ ? Error{"it could not be started"} : why_no_client_;
        lock.unlock();
        return finish_start(job_id, obstacle, false);
    }
    starts_[job_id].with_client = true;
    client_->start_job(as_scripts_see(*job), [this, job = *job](const StartResult& result) {
        workers_.post([this, job, result] {
            if (result.code == slurm_success)
                finish_start(job.job_id(), carry_to_nodes(job, result), true);
            else
                finish_start(job.job_id(), Error{result.message}, result.teardown_needed);
        });
        // Whatever becomes of the job now, its epilog follows and asks for the teardown.
        return Disposition::kept;
    });
}

/// Leaves in AdminComment what this run's steps need, and nothing of an earlier run's.
Result<> Term::carry_to_nodes(const JobRecord& job, const StartResult& result) {
    std::unique_lock lock(mutex_);
    const auto script = client_ && result.jobinfo ? client_->script_facts() : std::nullopt;
    const std::filesystem::path key_file = key_file_;
    lock.unlock();

    if (!result.jobinfo || (script && !has_step_function(*script))) {
        if (!AdminComment::parse(job.text("admin_comment")).our_part)
            return {};
        return rewrite_comment(job.job_id(), std::nullopt);
    }
    const auto key = SealingKey::load(key_file, site_.config.slurm_user);
    if (!key)
        return key.error();
    auto sealed =
        key->seal({result.sluid, *result.jobinfo}, run_identity(site_.config.cluster, job));
    if (!sealed)
        return sealed.error();
    return rewrite_comment(job.job_id(), std::move(*sealed));
}

Result<> Term::rewrite_comment(std::uint32_t job_id, std::optional<std::string> our_part) {
    // The site's PrologSlurmctld, or the script, may have written there during the setup.
    const auto job = load_job(job_id, Detail::without, persistence());
    if (!job)
        return job.error();
    if (!has_its_nodes(*job) || is_over())
        return {};
    AdminComment comment = AdminComment::parse(job->text("admin_comment"));
    comment.our_part = std::move(our_part);
    return set_admin_comment(job_id, comment.text(), persistence());
}

void Term::finish_start(std::uint32_t job_id, const Result<>& result, bool may_owe_teardown) {
    std::unique_lock lock(mutex_);
    if (over_)
        return;
    const bool ended = starts_[job_id].job_has_ended;
    starts_.erase(job_id);
    if (!may_owe_teardown && !ended && !journal_known_)
        owing_nothing_.insert(job_id);
    lock.unlock();

    if (!result)
        log(ended ? LogLevel::info : LogLevel::error,
            formatted("switch setup failed for JobId={}{}: {}", job_id,
                      ended ? ", which had already ended" : "", result.error().message));
    // Slurm answers a failure with a requeue, even of a job that its owner has cancelled.
    site_.slurmctld.answer_prolog(job_id, result || ended);
}

} // namespace sluarun::slurm
