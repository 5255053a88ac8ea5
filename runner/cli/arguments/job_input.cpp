#include "runner/cli/arguments/job_input.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/slurm/hostlist.hpp"
#include "runner/jobfile/job_file.hpp"

#include <pwd.h>
#include <unistd.h>

namespace sluarun::cli {
namespace {

// One past Slurm's largest job id. In a federation it would be a cluster's job 0, which none has.
constexpr std::int64_t made_up_job_id = 0x4000000;
constexpr std::string_view made_up_nodes = "dryrun[1-2]";

JobRecord made_up_job() {
    const std::int64_t now = std::time(nullptr);
    static const passwd* const user = ::getpwuid(::getuid()); // Once, as tests run in threads.
    constexpr std::int64_t minutes = 60;
    return *JobRecord::from_value(Dictionary{
        {"job_id", made_up_job_id},
        {"name", "dryrun"},
        {"network", "default"},
        {"cluster", made_up_cluster},
        {"partition", "batch"},
        {"account", made_up_account},
        {"qos", "normal"},
        {"user_id", ::getuid()},
        {"group_id", ::getgid()},
        {"user_name", user ? user->pw_name : "nobody"},
        {"work_dir", user ? user->pw_dir : "/"},
        {"nodes", made_up_nodes},
        {"batch_flag", 1},
        {"requeue", 1},
        {"submit_time", now},
        {"eligible_time", now},
        {"start_time", now},
        {"time_limit", minutes},
        {"end_time", now + minutes * 60},
    });
}

/// Fills in what follows from the nodes, which --set may have changed.
void size_to_nodes(JobRecord& job) {
    const auto hosts = expand_hostlist(job.text("nodes"));
    if (!hosts || hosts->empty())
        return;
    for (const FieldId count : {FieldId("num_nodes"), FieldId("num_cpus"), FieldId("num_tasks")})
        if (!job.has(count))
            job.set(count, hosts->size());
    if (!job.has("batch_host"))
        job.set("batch_host", hosts->front());
}

bool is_live(const JobRecord& job) {
    const std::int64_t state = job.integer("job_state");
    const std::int64_t base = state & job_state::base_mask;
    return base == job_state::running || base == job_state::suspended ||
           (state & (job_state::configuring | job_state::completing)) != 0;
}

/// Without --job, `fallback` with the id that --job-id gives.
Result<InputJob> unmodified_job(const Arguments& arguments, JobRecord fallback) {
    if (arguments.job_file.empty()) {
        if (!arguments.job_part.empty())
            return Error{"without --job FILE, --job-id takes only the JobId that scontrol shows"};
        if (arguments.job_id)
            fallback.set("job_id", *arguments.job_id);
        return InputJob{std::move(fallback)};
    }
    const auto content = read_input(arguments.job_file, max_job_file_bytes);
    if (!content && parse_number<std::uint32_t>(arguments.job_file))
        return Error{
            formatted("--job takes a file, not an id: pipe 'scontrol show job {}' into '--job -'",
                      arguments.job_file)};
    if (!content)
        return content.error();
    auto read = jobfile::read_job(*content, arguments.job_id, arguments.job_part);
    if (!read)
        return about_input(arguments.job_file, read.error());
    InputJob job{std::move(read->record)};
    for (std::string& note : read->notes)
        job.warnings.push_back({"job-file", std::move(note)});
    return job;
}

} // namespace

Result<std::string> read_input(const std::string& name, std::size_t limit) {
    return name == "-" ? read_standard_input(limit) : read_file(name, limit);
}

Error about_input(const std::string& name, const Error& error) {
    return {formatted("{}: {}", name == "-" ? "standard input" : name, error.message)};
}

Result<InputJob> modified(InputJob job, const Arguments& arguments) {
    for (const std::string& assignment : arguments.assignments)
        if (const auto assigned = jobfile::assign_field(job.record, assignment); !assigned)
            return Error{"--set: " + assigned.error().message};
    return job;
}

bool may_touch_live_job(const Arguments& arguments) {
    return arguments.live || arguments.mock || !arguments.mock_file.empty();
}

bool is_assigned(const Arguments& arguments, FieldId field) {
    const auto given = modified({}, arguments);
    return given && given->record.has(field);
}

Result<InputJob> given_job(const Arguments& arguments) {
    auto job = unmodified_job(arguments, {});
    return job ? modified(*std::move(job), arguments) : job;
}

Result<InputJob> dry_run_job(const Arguments& arguments) {
    const bool made_up = arguments.job_file.empty();
    if (made_up && arguments.job_id)
        return Error{"--job-id picks a job from --job FILE; to number the made-up job, "
                     "use --set job_id=N"};
    auto job = unmodified_job(arguments, made_up ? made_up_job() : JobRecord());
    if (!job)
        return job;
    if (is_live(job->record) && !may_touch_live_job(arguments))
        return Error{formatted("job {} is still running, and a dry run really executes the "
                               "script's commands on it; add --mock, or --live if that is meant",
                               job->record.job_id())};
    job = modified(*std::move(job), arguments);
    if (!job)
        return job;
    const bool lacks_nodes = job->record.text("nodes").empty() && !is_assigned(arguments, "nodes");
    if (lacks_nodes) { // As one that is pending does, but none that is being set up.
        job->record.set("nodes", made_up_nodes);
        job->warnings.push_back(
            {"job-file",
             formatted("the job has no nodes, so it gets {}; name others with --set nodes=LIST",
                       made_up_nodes)});
    }
    if (made_up || lacks_nodes)
        size_to_nodes(job->record);
    if (job->record.job_id() == 0)
        job->record.set("job_id", made_up_job_id);
    job->record.set("job_state", job_state::running); // Its life starts over.
    return job;
}

void fit_made_up_job(JobRecord& job, const Arguments& arguments, const Settings& settings) {
    if (!settings.partitions.empty() && !is_assigned(arguments, "partition"))
        job.set("partition", settings.partitions.front());
}

JobRecord neighbour_of(JobRecord job, std::uint32_t number) {
    job.set("job_id", made_up_job_id + number);
    if (job.text("nodes") == made_up_nodes) {
        job.set("nodes", formatted("dryrun[{}-{}]", 2 * number + 1, 2 * number + 2));
        job.set("batch_host", formatted("dryrun{}", 2 * number + 1));
    }
    return job;
}

} // namespace sluarun::cli
