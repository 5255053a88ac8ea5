#include "runner/jobfile/job_file.hpp"

#include "protocol/base/limits.hpp"
#include "runner/jobfile/formats.hpp"
#include "runner/jobfile/scanning.hpp"

#include <span>

namespace sluarun::jobfile {
namespace {

bool says_no_jobs(std::string_view text) {
    return trimmed(first_line(text)) == "No jobs in the system";
}

enum class Format { scontrol, json };

Result<Format> visit_jobs(std::string_view content, Purpose purpose, const JobVisitor& visit) {
    if (content.size() > max_job_file_bytes)
        return Error{formatted("it is larger than {} MiB", max_job_file_bytes / mebibyte)};
    if (content.find('\0') != nowhere)
        return Error{"it holds NUL bytes, so it is not UTF-8 text"};
    content = without_byte_order_mark(content);
    if (trimmed(content).empty())
        return Error{"it is empty"};

    const std::size_t start = find_line(content, 0, [](std::string_view text) {
        return starts_scontrol_record(text) || starts_json(text);
    });
    if (purpose == Purpose::listing && content.substr(0, start).contains(" WorkDir="))
        return Error{"it begins in the middle of a job, so jobs may be missing"};
    if (start == nowhere && find_line(content, 0, says_no_jobs) != nowhere)
        return Format::scontrol;
    if (start == nowhere)
        return Error{
            formatted("it is neither JSON nor the text of 'scontrol show job': it begins {}",
                      in_quotes(trimmed(first_line(trimmed(content)))))};

    const bool is_json = starts_json(content.substr(start));
    const auto walked =
        (is_json ? visit_json_jobs : visit_scontrol_jobs)(content, start, purpose, visit);
    if (!walked)
        return walked.error();
    return is_json ? Format::json : Format::scontrol;
}

std::string first_few(std::span<const std::uint32_t> ids) {
    constexpr std::size_t most = 8;
    return formatted("{:n}{}", ids.first(std::min(ids.size(), most)),
                     ids.size() > most ? ", ..." : "");
}

/// As squeue shows it; empty for a job that is no part of another.
std::string name_as_part(const JobRecord& job) {
    if (job.integer("het_job_id") != 0)
        return formatted("{}+{}", job.integer("het_job_id"), job.integer("het_job_offset"));
    if (job.has("array_task_str"))
        return formatted("{}_[{}]", job.integer("array_job_id"), job.text("array_task_str"));
    if (job.integer("array_job_id") != 0)
        return formatted("{}_{}", job.integer("array_job_id"), job.integer("array_task_id"));
    return {};
}

Result<std::uint32_t> id_of_part(std::string_view content, std::uint32_t whole,
                                 std::string_view part) {
    const std::string wanted = formatted("{}{}", whole, part);
    std::optional<std::uint32_t> found;
    std::vector<std::string> others;
    const auto walked =
        visit_jobs(content, Purpose::one_job, [&](std::uint32_t id, const ReadJob& read) {
            // No part has a lower id than the whole.
            if (const auto job = found || id < whole ? Error{} : read()) {
                const std::string name = name_as_part(job->record);
                if (name == wanted)
                    found = id;
                else if (others.size() < 8)
                    others.push_back(name.empty() ? std::to_string(id) : name);
            }
            return Result<>();
        });
    if (!walked)
        return walked.error();
    if (!found)
        return Error{formatted("it holds no job {}{}{}", printable(wanted),
                               others.empty() ? "" : "; it has ", printable(joined(others)))};
    return *found;
}

} // namespace

Result<Job> read_job(std::string_view content, std::optional<std::uint32_t> job_id,
                     std::string_view part) {
    if (job_id && !part.empty()) {
        const auto id = id_of_part(content, *job_id, part);
        return id ? read_job(content, *id) : id.error();
    }
    std::vector<std::uint32_t> ids;
    std::optional<Result<Job>> found;
    const auto walked = visit_jobs(
        content, Purpose::one_job, [&](std::uint32_t id, const ReadJob& read) -> Result<> {
            ids.push_back(id);
            if (found && id == job_id)
                return Error{formatted("it holds job {} more than once", id)};
            if (!found && id == job_id.value_or(id))
                found = read();
            return {};
        });
    if (!walked)
        return walked.error();
    if (ids.empty())
        return Error{"it holds no jobs"};
    if (!found)
        return Error{formatted("it holds no job {}, only {}", *job_id, first_few(ids))};
    if (ids.size() == 1)
        return std::move(*found);

    // A flawless imitation of a whole record is byte for byte the text of two jobs.
    constexpr std::string_view caution = "in scontrol's text, a job's name or comment can forge a "
                                         "further job, which --json rules out";
    const bool may_be_forged = *walked == Format::scontrol;
    if (!job_id)
        return Error{formatted("it holds {} jobs ({}): pick one with --job-id{}", ids.size(),
                               first_few(ids), may_be_forged ? formatted("; {}", caution) : "")};
    if (*found && may_be_forged)
        (*found)->notes.emplace_back(caution);
    return std::move(*found);
}

Result<std::vector<ListedJob>> read_job_list(std::string_view content) {
    std::vector<ListedJob> jobs;
    const auto walked = visit_jobs(
        content, Purpose::listing, [&](std::uint32_t id, const ReadJob& read) -> Result<> {
            if (const auto fits = check_list_size(jobs.size() + 1); !fits)
                return fits.error();
            const auto job = read();
            if (!job)
                return job.error();
            const JobRecord& record = job->record;
            if (!record.has("job_id"))
                return Error{formatted("job number {} of the list has no job_id", jobs.size() + 1)};
            jobs.push_back({
                .job_id = id,
                .job_state =
                    record.has("job_state") ? record.integer("job_state") : job_state::running,
                .restart_count = static_cast<std::uint32_t>(record.integer("restart_cnt")),
                .sluid = record.sluid(),
            });
            return {};
        });
    if (!walked)
        return walked.error();
    return jobs;
}

} // namespace sluarun::jobfile
