#include "runner/jobfile/slurm_record.hpp"

namespace sluarun::jobfile {
namespace {

bool is_narrow(const JobField& field) {
    return field.form == FieldForm::uint16 || field.form == FieldForm::specialized;
}

} // namespace

std::int64_t no_val_of(const JobField& field) {
    return is_narrow(field) ? no_val16 : no_val;
}

std::int64_t infinite_of(const JobField& field) {
    return is_narrow(field) ? infinite16 : infinite;
}

Result<> store(JobRecord& record, const JobField& field, Result<Value> value) {
    if (!value)
        return value.error();
    const bool is_empty = *value == "" || *value == List{} ||
                          (FieldId(field) == "sluid" && *value == to_string(Sluid::none));
    if (is_empty)
        *value = Value();
    return record.set_checked(field.name, *value);
}

void add_implied_fields(Job& job) {
    JobRecord& record = job.record;
    if (const Value details = record.get("gres_detail_str"); !details.is_null())
        record.set("gres_detail_cnt", details.as<List>()->size());
    if (!record.has("mail_user"))
        record.set("mail_user", record.get("user_name"));
    if (!record.has("min_mem_per_cpu") && !record.has("min_mem_per_node"))
        record.set("min_mem_per_node", 0);
    if (!record.has("nodes") && (record.integer("job_state") & job_state::completing) != 0)
        record.set("nodes", "");
    if (record.integer("user_id") == no_val || record.integer("group_id") == no_val)
        job.notes.emplace_back("the record names its user or group without a number, so user_id or "
                               "group_id is NO_VAL; give it with --set");
}

} // namespace sluarun::jobfile
