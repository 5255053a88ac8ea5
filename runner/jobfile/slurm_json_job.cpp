// A job in Slurm's JSON. Releases differ in how they wrap a value, and seldom in its key.
#include "protocol/base/json.hpp"
#include "runner/jobfile/formats.hpp"
#include "runner/jobfile/scanning.hpp"
#include "runner/jobfile/slurm_record.hpp"

namespace sluarun::jobfile {
namespace {

constexpr std::pair<std::string_view, std::string_view> older_keys[] = {
    {"required_switches", "minimum_switches"},          // Before 24.11.
    {"cpu_frequency_minimum", "cpu_frequency_minumum"}, // 22.05 has the value under this spelling.
};
// Where sacct has a field, if not where the controller does.
constexpr std::pair<std::string_view, std::string_view> accounting_paths[] = {
    {"admin_comment", "comment.administrator"},
    {"array_job_id", "array.job_id"},
    {"array_task_id", "array.task_id"},
    {"array_task_str", "array.task"},
    {"comment", "comment.job"},
    {"eligible_time", "time.eligible"},
    {"end_time", "time.end"},
    {"features", "constraints"},
    {"het_job_id", "het.job_id"},
    {"het_job_offset", "het.job_offset"},
    {"job_state", "state.current"},
    {"mcs_label", "mcs.label"},
    {"min_mem_per_cpu", "required.memory_per_cpu"},
    {"min_mem_per_node", "required.memory_per_node"},
    {"num_cpus", "required.CPUs"},
    {"num_nodes", "allocation_nodes"},
    {"resv_name", "reservation.name"},
    {"sluid", "sluid"},
    {"start_time", "time.start"},
    {"state_reason", "state.reason"},
    {"submit_time", "time.submission"},
    {"system_comment", "comment.system"},
    {"time_limit", "time.limit"},
    {"user_name", "user"},
    {"wckey", "wckey.wckey"},
    {"work_dir", "working_directory"}};

std::string_view path_of(const JobField& field, bool is_from_sacct) {
    const auto* other = std::ranges::find(accounting_paths, field.name,
                                          [](const auto& entry) { return entry.first; });
    return is_from_sacct && other != std::end(accounting_paths) ? other->second : field.json_path;
}

void add_what_sacct_lacks(Job& job) {
    job.record.set("user_id", no_val);
    job.record.set("group_id", no_val);
    if (job.record.text("nodes") == "None assigned")
        job.record.set("nodes", Value());
    job.notes.emplace_back("sacct keeps only some fields, and not the job's network; give that "
                           "with --set network=VALUE");
}

bool is_wanted(FieldId id, Purpose purpose) {
    return purpose == Purpose::one_job || id == "job_id" || id == "job_state" ||
           id == "restart_cnt" || id == "sluid";
}

Result<Value> value_at(const JsonObject& job, std::string_view path) {
    for (const auto& [key, older] : older_keys)
        if (path == key && job.has(older))
            path = older;
    const std::size_t dot = path.find('.');
    auto member = job.parse(path.substr(0, dot));
    if (!member || dot == nowhere)
        return member;
    return member->at(path.substr(dot + 1));
}

/// From a bare value, a boolean, or {"set", "infinite", "number"}.
Value unwrapped(const JobField& field, const Value& json) {
    if (const bool* flag = json.as<bool>())
        return *flag ? 1 : 0;
    if (json.at("infinite") == true)
        return infinite_of(field);
    if (json.at("set") == false)
        return field.unset && field.form != FieldForm::date ? no_val_of(field) : Value();
    return json.at("set") == true ? json.at("number") : json;
}

std::int64_t integer_or_zero(const Value& json) {
    const auto* integer = (json.as<Dictionary>() ? json.at("number") : json).as<std::int64_t>();
    return integer ? *integer : 0;
}

Result<Value> named(FieldForm form, const Value& json) {
    if (json.as<std::int64_t>() || json.is_null())
        return json;
    const List listed = json.as<List>() ? *json.as<List>() : List{json};
    std::vector<std::string_view> names;
    for (const Value& name : listed)
        if (const auto* text = name.as<std::string>())
            names.emplace_back(*text);
    if (const auto number = number_named(form, names))
        return Value(*number);
    if (form == FieldForm::state)
        return Error{formatted("{} is not a job state such as RUNNING", in_quotes(to_json(json)))};
    return Value();
}

Result<Value> convert(const JsonObject& job, const JobField& field, const Value& json) {
    switch (field.form) {
    case FieldForm::state:
    case FieldForm::reason:
    case FieldForm::mail_events:
    case FieldForm::profiles:
    case FieldForm::exclusivity:
        return named(field.form, json);
    case FieldForm::niceness:
        return Value(static_cast<std::int32_t>(integer_or_zero(json)) + nice_offset);
    case FieldForm::wait_status:
        if (json.at("status").is_null())
            break; // Before 23.11, the status itself.
        return Value(
            wait_status(static_cast<std::uint8_t>(integer_or_zero(json.at("return_code"))),
                        static_cast<std::uint8_t>(integer_or_zero(json.at("signal").at("id")))));
    case FieldForm::specialized:
        if (const auto threads = parse_number<std::uint16_t>(job.json("thread_spec")); threads > 0)
            return Value(*threads | thread_spec_flag);
        break;
    default:
        break;
    }
    return unwrapped(field, json);
}

} // namespace

bool is_accounting_job(const JsonObject& object) {
    return !object.has("job_state") && object.json("state").starts_with('{');
}

Result<Value> job_state_from_json(const Value& json) {
    return named(FieldForm::state, json);
}

Result<Job> read_slurm_job(const JsonObject& object, Purpose purpose) {
    const bool is_from_sacct = is_accounting_job(object);
    if (is_from_sacct && purpose == Purpose::listing)
        return Error{
            "it is from sacct, whose list may lack jobs that are running; use squeue or scontrol"};
    Job job;
    for (const JobField& field : job_fields) {
        const std::string_view path = path_of(field, is_from_sacct);
        if (path.empty() || !is_wanted(field, purpose))
            continue;
        const auto json = value_at(object, path);
        if (!json)
            return json.error();
        if (const auto stored = store(job.record, field, convert(object, field, *json)); !stored)
            return stored.error();
    }
    if (!job.record.has("job_id") || !job.record.has("job_state"))
        return Error{
            "it lacks job_id or job_state, so is not from scontrol, squeue, sacct or slurmrestd"};
    if (purpose == Purpose::listing)
        return job;
    if (is_from_sacct)
        add_what_sacct_lacks(job);
    add_implied_fields(job);
    if (!is_from_sacct && !object.has("network"))
        job.notes.emplace_back(
            "Slurm's JSON has no network key before 23.02, so the job's network "
            "is unknown; use the text of 'scontrol show job', or --set network=VALUE");
    return job;
}

} // namespace sluarun::jobfile
