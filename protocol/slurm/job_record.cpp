#include "protocol/slurm/job_record.hpp"

#include "protocol/base/overloaded.hpp"
#include "protocol/base/text.hpp"

#include <cstring>

namespace sluarun {
namespace {

// The buffer holds the fields that are set, in order: each is its index, a size, and its payload.
using PayloadSize = std::uint32_t;
constexpr std::size_t header_bytes = 1 + sizeof(PayloadSize);

template <typename Number>
Number load(std::string_view bytes) {
    Number number{};
    std::memcpy(&number, bytes.data(), sizeof number);
    return number;
}

template <typename Number>
std::string stored(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::uint8_t first_index(std::string_view bytes) {
    return load<std::uint8_t>(bytes);
}

std::string_view first_entry(std::string_view bytes) {
    return bytes.substr(0, header_bytes + load<PayloadSize>(bytes.substr(1)));
}

/// If the field is not set: empty, and at the place where it would go.
std::string_view entry_of(std::string_view bytes, FieldId id) {
    while (!bytes.empty() && first_index(bytes) < id.index())
        bytes.remove_prefix(first_entry(bytes).size());
    const bool is_set = !bytes.empty() && first_index(bytes) == id.index();
    return is_set ? first_entry(bytes) : bytes.substr(0, 0);
}

/// Nothing for a value that is not of this type.
std::optional<std::string> payload_of(FieldType type, const Value& value) {
    const auto* integer = value.as<std::int64_t>();
    const auto* real = value.as<double>();
    if (type == FieldType::integer && integer)
        return stored(*integer);
    if (type == FieldType::number && (integer || real))
        return stored(real ? *real : static_cast<double>(*integer));
    if (type == FieldType::text && value.as<std::string>())
        return *value.as<std::string>();
    if (type != FieldType::text_list || !value.as<List>())
        return std::nullopt;
    std::string texts;
    for (const Value& element : *value.as<List>())
        if (const auto* text = element.as<std::string>())
            texts.append(*text).push_back('\0');
    return texts;
}

JobView::Content content_of(const JobField& field, std::string_view entry) {
    const std::string_view payload = entry.substr(header_bytes);
    if (field.type == FieldType::integer)
        return load<std::int64_t>(payload);
    if (field.type == FieldType::number)
        return load<double>(payload);
    return field.type == FieldType::text ? JobView::Content(payload) : JobView::TextList{payload};
}

Value value_of(JobView::Content content) {
    return std::visit(Overloaded{
                          [](std::monostate) { return Value(); },
                          [](JobView::TextList texts) {
                              List list;
                              while (const auto text = texts.next())
                                  list.emplace_back(*text);
                              return Value(std::move(list));
                          },
                          [](auto scalar) { return Value(scalar); },
                      },
                      content);
}

bool is_c_string(const Value& value) {
    const auto* text = value.as<std::string>();
    return text && !text->contains('\0');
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

std::optional<std::string_view> JobView::TextList::next() {
    const std::size_t end = rest.find('\0');
    if (end == std::string_view::npos)
        return std::nullopt;
    return std::exchange(rest, rest.substr(end + 1)).substr(0, end);
}

JobView::Content JobView::get(FieldId id) const {
    const JobField& field = id.field();
    if (const std::string_view entry = entry_of(bytes_, id); !entry.empty())
        return content_of(field, entry);
    if (!field.unset)
        return {};
    return field.type == FieldType::number ? Content(static_cast<double>(*field.unset))
                                           : Content(*field.unset);
}

void JobRecord::set(FieldId id, const Value& value) {
    std::string entry;
    if (const auto payload = payload_of(id.field().type, value))
        entry = stored(id.index()) + stored(static_cast<PayloadSize>(payload->size())) + *payload;
    const std::string_view old = entry_of(bytes_, id);
    bytes_.replace(old.data() - bytes_.data(), old.size(), entry);
}

Result<> JobRecord::set_checked(std::string_view name, const Value& value) {
    const JobField* field = find_job_field(name);
    if (!field)
        return Error{formatted("a job has no field {}", in_quotes(name))};
    if (const auto wanted = mismatch(*field, value); wanted && !value.is_null())
        return Error{formatted("the job field {} must be {}", name, *wanted)};
    set(*field, value);
    return {};
}

bool JobRecord::has(FieldId id) const {
    return !entry_of(bytes_, id).empty();
}

Value JobRecord::get(FieldId id) const {
    return value_of(JobView(bytes_).get(id));
}

std::int64_t JobRecord::integer(FieldId id) const {
    const JobView::Content content = JobView(bytes_).get(id);
    return std::holds_alternative<std::int64_t>(content) ? std::get<std::int64_t>(content) : 0;
}

std::string_view JobRecord::text(FieldId id) const {
    const JobView::Content content = JobView(bytes_).get(id);
    const auto* text = std::get_if<std::string_view>(&content);
    return text ? *text : std::string_view();
}

std::vector<std::pair<FieldId, Value>> JobRecord::entries() const {
    std::vector<std::pair<FieldId, Value>> found;
    for (std::string_view rest = bytes_; !rest.empty();
         rest.remove_prefix(first_entry(rest).size())) {
        const JobField& field = job_fields[first_index(rest)];
        found.emplace_back(field, value_of(content_of(field, first_entry(rest))));
    }
    return found;
}

std::optional<JobRecord> JobRecord::from_bytes(std::string_view bytes) {
    std::size_t least_index = 0;
    for (std::string_view rest = bytes; !rest.empty();
         rest.remove_prefix(first_entry(rest).size())) {
        const std::size_t index = first_index(rest);
        if (rest.size() < header_bytes || index < least_index || index >= job_fields.size())
            return std::nullopt;
        const std::size_t size = load<PayloadSize>(rest.substr(1));
        const FieldType type = job_fields[index].type;
        const bool is_numeric = type == FieldType::integer || type == FieldType::number;
        if (size > rest.size() - header_bytes || (is_numeric && size != sizeof(std::int64_t)))
            return std::nullopt;
        least_index = index + 1;
    }
    JobRecord job;
    job.bytes_ = bytes;
    return job;
}

Value JobRecord::to_value() const {
    Dictionary fields;
    for (auto& [id, value] : entries())
        fields.emplace_back(id.field().name, std::move(value));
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
