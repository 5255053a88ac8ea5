#include "protocol/job_record.hpp"

#include "protocol/text.hpp"

namespace sluarun {
namespace {

constexpr auto entry_id = &JobRecord::Entries::value_type::first;

bool is_c_string(const Value& value) {
    const auto* text = value.as<std::string>();
    return text && text->find('\0') == std::string::npos;
}

/// What the field wants, if `value` is not that.
std::optional<std::string_view> mismatch(const JobField& field, const Value& value) {
    const auto unless = [](bool fits, std::string_view wanted) {
        return fits ? std::nullopt : std::optional(wanted);
    };
    const auto* integer = value.as<std::int64_t>();
    if (field.name == "sluid")
        return unless(is_c_string(value) && parse_sluid(*value.as<std::string>()),
                      "a sluid such as sBR1JB8J1YM400");
    if (field.name == "job_id")
        return unless(integer && std::in_range<std::uint32_t>(*integer),
                      "an integer from 0 to 4294967295");
    switch (field.type) {
    case FieldType::text:
        return unless(is_c_string(value), "a string without NUL bytes");
    case FieldType::integer:
        return unless(integer != nullptr, "an integer");
    case FieldType::number:
        return unless(integer || value.as<double>(), "a number");
    case FieldType::text_list:
        return unless(value.as<List>() && std::ranges::all_of(*value.as<List>(), is_c_string),
                      "a list of strings");
    }
    return std::nullopt;
}

} // namespace

void JobRecord::set(FieldId id, Value value) {
    if (const auto* integer = value.as<std::int64_t>();
        integer && id.field().type == FieldType::number)
        value = static_cast<double>(*integer);
    const auto place = std::ranges::lower_bound(entries_, id, {}, entry_id);
    const bool present = place != entries_.end() && place->first == id;
    if (present && value.is_null())
        entries_.erase(place);
    else if (present)
        place->second = std::move(value);
    else if (!value.is_null())
        entries_.emplace(place, id, std::move(value));
}

Result<> JobRecord::set_checked(std::string_view name, Value value) {
    const JobField* field = find_job_field(name);
    if (!field)
        return Error{formatted("a job has no field {}", in_quotes(name))};
    if (const auto wanted = mismatch(*field, value); wanted && !value.is_null())
        return Error{formatted("the job field {} must be {}", name, *wanted)};
    set(*field, std::move(value));
    return {};
}

const Value* JobRecord::find(FieldId id) const {
    const auto place = std::ranges::lower_bound(entries_, id, {}, entry_id);
    return place != entries_.end() && place->first == id ? &place->second : nullptr;
}

Value JobRecord::get(FieldId id) const {
    if (const Value* value = find(id))
        return *value;
    const JobField& field = id.field();
    if (!field.unset)
        return {};
    return field.type == FieldType::number ? Value(static_cast<double>(*field.unset))
                                           : Value(*field.unset);
}

std::int64_t JobRecord::integer(FieldId id) const {
    const Value* value = find(id);
    const auto* number = value ? value->as<std::int64_t>() : nullptr;
    return number ? *number : id.field().unset.value_or(0);
}

std::string_view JobRecord::text(FieldId id) const {
    const Value* value = find(id);
    const auto* string = value ? value->as<std::string>() : nullptr;
    return string ? std::string_view(*string) : std::string_view();
}

Value JobRecord::to_value() const {
    Dictionary fields;
    fields.reserve(entries_.size());
    for (const auto& [id, value] : entries_)
        fields.emplace_back(id.field().name, value);
    return fields;
}

Result<JobRecord> JobRecord::from_value(const Value& fields) {
    const auto* dictionary = fields.as<Dictionary>();
    if (!dictionary)
        return Error{"a job must be an object of field names and values"};
    JobRecord job;
    for (const auto& [name, value] : *dictionary)
        if (const auto accepted = job.set_checked(name, value); !accepted)
            return accepted.error();
    return job;
}

} // namespace sluarun
