#include "client/slurm/controller/slurmctld.hpp"

#include "client/slurm/shared/daemon.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

namespace sluarun::slurm {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_threads = "/proc/self/task";

std::string variable(char** variables, std::string_view name_and_equals) {
    for (; variables && *variables; ++variables)
        if (std::string_view entry = *variables; entry.starts_with(name_and_equals)) {
            entry.remove_prefix(name_and_equals.size());
            return std::string(entry == "(null)" ? "" : entry);
        }
    return {};
}

/// Looks first at `last_seen`, and leaves the thread there.
bool has_thread(std::string_view name, fs::path& last_seen) {
    const auto is_it = [&](const fs::path& thread) {
        const auto comm = read_file(thread / "comm", mebibyte);
        return comm && trimmed(*comm) == name;
    };
    if (!last_seen.empty() && is_it(last_seen))
        return true;
    std::error_code gone;
    for (fs::directory_iterator thread(own_threads, gone), end; thread != end;
         thread.increment(gone)) {
        last_seen = thread->path();
        if (is_it(last_seen))
            return true;
    }
    return false;
}

} // namespace

Result<Slurmctld> Slurmctld::bind(bool defers_scheduling) {
    std::vector<std::string_view> missing;
    const auto need = [&]<typename T>(T*& pointer, const char* name) {
        pointer = daemon_symbol<T>(name);
        if (!pointer)
            missing.emplace_back(name);
    };
    Slurmctld bound;
    // By name, since 22.05 registers no callbacks with a plugin that a reconfigure has added.
    need(bound.prolog_done_, "prep_prolog_slurmctld_callback");
    need(bound.epilog_done_, "prep_epilog_slurmctld_callback");
    need(bound.control_time_, "control_time");
    need(bound.job_variables_, "job_common_env_vars");
    need(bound.free_variables_, "env_array_free");
    need(bound.lock_, "lock_slurmctld");
    need(bound.unlock_, "unlock_slurmctld");
    need(bound.find_job_, "find_job_record");
    need(bound.bitmap_of_nodes_, "node_name2bitmap");
    need(bound.free_bitmap_, "slurm_bit_free");
    need(bound.abort_on_nodes_, "abort_job_on_nodes");
    need(bound.save_jobs_soon_, "schedule_job_save");
    if (defers_scheduling)
        need(bound.schedule_soon_, "queue_job_scheduler");
    else
        need(bound.schedule_now_, "schedule");
    if (!missing.empty())
        return Error{"this slurmctld does not export " + joined(missing)};
    if (std::error_code error; !fs::exists(own_threads, error))
        return Error{formatted("cannot follow slurmctld without {}", own_threads)};
    return bound;
}

bool Slurmctld::is_serving() {
    // The state is saved for as long as it is in control. The scheduler is the first to stop, but a
    // backup of 22.05 has none.
    if (!has_thread("sstate", state_saver_))
        return had_scheduler_ = false;
    if (has_thread("sched_agent", scheduler_))
        return had_scheduler_ = true;
    return !had_scheduler_;
}

bool Slurmctld::has_control_time() const {
    return __atomic_load_n(control_time_, __ATOMIC_RELAXED) != 0;
}

JobNotice Slurmctld::notice_of(OpaqueJob* job) const {
    char** variables = job_variables_(job, false);
    JobNotice notice{
        .job_id = parse_number<std::uint32_t>(variable(variables, "SLURM_JOB_ID=")).value_or(0),
        .nodes = variable(variables, "SLURM_JOB_NODELIST="),
        .partition = variable(variables, "SLURM_JOB_PARTITION=")};
    free_variables_(variables);
    return notice;
}

void Slurmctld::answer_prolog(std::uint32_t job_id, bool succeeded) const {
    constexpr int exited_with_one = 1 << 8;
    prolog_done_(succeeded ? 0 : exited_with_one, job_id, false);
    // Slurm would not note the launch for minutes, and after a crash would launch the job again.
    save_jobs_soon_();
}

void Slurmctld::answer_epilog(std::uint32_t job_id) const {
    epilog_done_(0, job_id, false);
    // Slurm looks for a next job when a node's epilog completes a job, but not when ours does.
    if (schedule_now_)
        schedule_now_(false);
    else
        schedule_soon_();
}

void Slurmctld::abort_launch(std::uint32_t job_id) const {
    lock_({});
    OpaqueJob* job = find_job_(job_id);
    if (std::string nodes = job ? notice_of(job).nodes : ""; !nodes.empty()) {
        void* bitmap = nullptr;
        bitmap_of_nodes_(nodes.data(), true, &bitmap, nullptr);
        abort_on_nodes_(job, bitmap);
        free_bitmap_(&bitmap);
    }
    unlock_({});
}

} // namespace sluarun::slurm
