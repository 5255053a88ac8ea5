#include "runner/supervisor/switch/journal/stored_run.hpp"

#include "protocol/slurm/hostlist.hpp"
#include "protocol/slurm/pack.hpp"
#include "runner/supervisor/io/loop.hpp"

namespace sluarun {
namespace {

std::optional<std::int64_t> integer_if_set(const JobRecord& job, FieldId field) {
    return job.has(field) ? std::optional(job.integer(field)) : std::nullopt;
}

bool are_same_nodes(std::string_view one, std::string_view other) {
    if (one == other)
        return true;
    auto ours = node_names(one);
    auto theirs = node_names(other);
    std::ranges::sort(ours);
    std::ranges::sort(theirs);
    return !ours.empty() && ours == theirs;
}

void append_field(std::string& out, FieldId id, const Value& value) {
    if (const auto packed = pack(value)) {
        pack_string(out, id.field().name);
        out += *packed;
    }
}

Result<JobRecord> job_as_given(const StoredRun& run) {
    if (const auto* record = std::get_if<JobRecord>(&run.job))
        return *record;
    JobRecord job;
    List elements;
    const JobField* list_field = nullptr;
    ByteReader reader(std::get<std::string>(run.job));
    while (reader.remaining() > 0) {
        const JobField* field = find_job_field(unpack_string(reader).value_or(""));
        Value value = unpack(reader);
        if (field && field->type == FieldType::text_list && !value.as<List>()) {
            list_field = field;
            elements.push_back(std::move(value));
        } else if (field) {
            job.set(*field, value);
        }
    }
    if (list_field)
        job.set(*list_field, std::move(elements));
    return reader.finish(std::move(job));
}

} // namespace

std::string owner_of(const JobRecord& job) {
    if (job.has("user_name"))
        return std::string(job.text("user_name"));
    return job.has("user_id") ? std::to_string(job.integer("user_id")) : "";
}

StoredRun make_stored_run(JobRecord job, Sluid spare) {
    return {.summary = {.sluid = job.sluid() == Sluid::none ? spare : job.sluid(),
                        .job_id = job.job_id(),
                        .nodes = std::string(job.text("nodes")),
                        .since = Clock::since_1970().count(),
                        .restart_count = integer_if_set(job, "restart_cnt"),
                        .submit_time = integer_if_set(job, "submit_time"),
                        .user = owner_of(job)},
            .job = std::move(job)};
}

std::string packed_job(const StoredRun& run) {
    if (const auto* packed = std::get_if<std::string>(&run.job))
        return *packed;
    std::string out;
    for (const auto& [id, value] : std::get<JobRecord>(run.job).entries()) {
        // One pair an element: a list with an entry for each node may exceed the format's limit.
        if (const auto* list = value.as<List>(); list && !list->empty())
            for (const Value& element : *list)
                append_field(out, id, element);
        else
            append_field(out, id, value);
    }
    return out;
}

Result<JobRecord> job_of(const StoredRun& run) {
    auto job = job_as_given(run);
    if (job && run.summary.sluid != Sluid::none)
        job->set("sluid", to_string(run.summary.sluid));
    return job;
}

bool is_same_run(const StoredRun& run, const JobRecord& job) {
    // A jobinfo for other nodes would be of no use. Slurm keeps a sluid if it forgets a start.
    if (job.has("nodes") && !are_same_nodes(run.summary.nodes, job.text("nodes")))
        return false;
    if (job.sluid() != Sluid::none)
        return job.sluid() == run.summary.sluid;
    // Job ids are reused.
    const auto agrees = [](const auto& ours, const auto& theirs) {
        return !ours || !theirs || ours == theirs;
    };
    return run.summary.restart_count.value_or(0) == job.integer("restart_cnt") &&
           agrees(run.summary.submit_time, integer_if_set(job, "submit_time"));
}

bool is_renamed_run(const StoredRun& run, const JobRecord& job) {
    if (!run.summary.submit_time || run.summary.submit_time != integer_if_set(job, "submit_time") ||
        !run.summary.restart_count ||
        run.summary.restart_count != integer_if_set(job, "restart_cnt"))
        return false;
    const auto given = job_as_given(run);
    return given && given->sluid() == Sluid::none;
}

std::weak_ordering compare_starts(const JobRecord& job, const StoredRun& run) {
    const auto submitted = integer_if_set(job, "submit_time");
    if (submitted && run.summary.submit_time && submitted != run.summary.submit_time)
        return *submitted <=> *run.summary.submit_time;
    const std::int64_t restarts = run.summary.restart_count.value_or(0);
    return integer_if_set(job, "restart_cnt").value_or(restarts) <=> restarts;
}

} // namespace sluarun
