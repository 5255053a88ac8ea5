// Fields that an admin writes by their Lua names: in a JSON object, or after --set.
#include "protocol/base/json.hpp"
#include "runner/jobfile/formats.hpp"
#include "runner/jobfile/scanning.hpp"
#include "runner/jobfile/slurm_record.hpp"

namespace sluarun::jobfile {
namespace {

Result<const JobField*> field_named(std::string_view name) {
    if (const JobField* field = find_job_field(name))
        return field;
    // Slurm's own names for a field count too: NodeList leads to nodes.
    constexpr std::size_t longest = 64;
    const auto distance = [typed = name.substr(0, longest)](const JobField& field) {
        std::size_t least = edit_distance(typed, field.name);
        for (const std::string_view alias : {field.json_path, field.text_key})
            if (!alias.empty())
                least = std::min(least, edit_distance(typed, alias));
        return least;
    };
    return Error{formatted("a job has no field {}; the nearest is {}", in_quotes(name),
                           std::ranges::min_element(job_fields, {}, distance)->name)};
}

/// Every number in Slurm's record is unsigned.
Result<> set_field(JobRecord& job, const JobField& field, Result<Value> value) {
    if (!value)
        return Error{formatted("the job field {}: {}", field.name, value.error().message)};
    const bool is_wide = field.form == FieldForm::date || field.form == FieldForm::size;
    const std::int64_t largest = is_wide ? INT64_MAX : infinite_of(field);
    if (const auto* number = value->as<std::int64_t>();
        number && field.type == FieldType::integer && (*number < 0 || *number > largest))
        return Error{formatted("the job field {} must be from 0 to {}", field.name, largest)};
    return job.set_checked(field.name, *value);
}

/// A number is taken as it is; anything else, as scontrol would print it.
Result<Value> typed_value(const JobField& field, std::string_view text) {
    if (text.empty())
        return Value();
    if (field.type == FieldType::text)
        return Value(text);
    if (field.type == FieldType::text_list)
        return text.starts_with('[') ? parse_json(text) : Value(List{text});
    if (const auto number = parse_number<std::int64_t>(text))
        return Value(*number);
    auto value = value_from_text(field, text);
    // In scontrol's text, these forms pass over what they cannot read.
    const bool is_lenient = field.form == FieldForm::owner_id || field.form == FieldForm::task_id ||
                            (field.form == FieldForm::reason && text != "None");
    if (value && is_lenient && (*value == no_val || *value == field.unset.value_or(0)))
        return Error{formatted("{} is not a whole number", in_quotes(text))};
    return value;
}

} // namespace

Result<Job> read_flat_job(const JsonObject& object) {
    Job job;
    for (const JsonObject::Member& member : object.members()) {
        const auto field = field_named(member.key);
        if (!field)
            return field.error();
        auto value = object.parse(member.key);
        if (value && (*field)->form == FieldForm::state)
            value = job_state_from_json(*value);
        if (const auto set = set_field(job.record, **field, std::move(value)); !set)
            return set.error();
    }
    return job;
}

Result<> assign_field(JobRecord& job, std::string_view assignment) {
    const std::size_t equals = assignment.find('=');
    if (equals == nowhere)
        return Error{formatted("expected FIELD=VALUE, not {}", in_quotes(assignment))};
    const auto field = field_named(assignment.substr(0, equals));
    if (!field)
        return field.error();
    return set_field(job, **field, typed_value(**field, assignment.substr(equals + 1)));
}

} // namespace sluarun::jobfile
