// A snapshot of one job: the fields that its source knew, and Slurm's unset values for the rest.
#pragma once

#include "protocol/base/result.hpp"
#include "protocol/base/value.hpp"
#include "protocol/slurm/job_fields.hpp"
#include "protocol/slurm/sluid.hpp"

namespace sluarun {

/// Names a job field. A misspelt literal does not compile.
class FieldId {
public:
    consteval FieldId(const char* name) : FieldId(*find_job_field(name)) {}
    constexpr FieldId(const JobField& field)
        : index_(static_cast<std::uint8_t>(&field - job_fields.data())) {}

    const JobField& field() const { return job_fields[index_]; }
    std::uint8_t index() const { return index_; }
    auto operator<=>(const FieldId&) const = default;

private:
    std::uint8_t index_;
};

// The low byte of job_state is one of the states; the rest are flags.
namespace job_state {
inline constexpr std::int64_t pending = 0;
inline constexpr std::int64_t running = 1;
inline constexpr std::int64_t suspended = 2;
inline constexpr std::int64_t completed = 3;
inline constexpr std::int64_t cancelled = 4;
inline constexpr std::int64_t base_mask = 0xff;
inline constexpr std::int64_t configuring = 0x4000;
inline constexpr std::int64_t completing = 0x8000;
} // namespace job_state

/// Reads a record's bytes in place. It allocates nothing, so a Lua error may jump over it.
class JobView {
public:
    /// The strings of a list, each ended by a NUL.
    struct TextList {
        std::string_view rest;
        std::optional<std::string_view> next();
    };
    using Content = std::variant<std::monostate, std::int64_t, double, std::string_view, TextList>;

    explicit JobView(std::string_view bytes) : bytes_(bytes) {}

    /// What a script reads: the field's value, or its unset value.
    Content get(FieldId id) const;

private:
    std::string_view bytes_;
};

/// One flat buffer, since each call copies a record between three processes and reads little of it.
class JobRecord {
public:
    /// A null value unsets the field. The value must have the field's type.
    void set(FieldId id, const Value& value);

    /// As `set`, for a name and a value from outside, which are checked.
    Result<> set_checked(std::string_view name, const Value& value);

    bool has(FieldId id) const;

    /// As in JobView.
    Value get(FieldId id) const;
    std::int64_t integer(FieldId id) const;
    std::string_view text(FieldId id) const; // Empty if unset.

    std::uint32_t job_id() const { return static_cast<std::uint32_t>(integer("job_id")); }
    Sluid sluid() const { return parse_sluid(text("sluid")).value_or(Sluid::none); }

    /// Slurm calls the setup only for such a job.
    bool has_network() const { return !text("network").empty(); }

    /// The fields that are set, in the order of `job_fields`.
    std::vector<std::pair<FieldId, Value>> entries() const;

    /// For messages and for JobView; not for storage.
    const std::string& bytes() const { return bytes_; }
    static std::optional<JobRecord> from_bytes(std::string_view bytes);

    /// The fields that are set, by name.
    Value to_value() const;
    static Result<JobRecord> from_value(const Value& fields);

    bool operator==(const JobRecord&) const = default;

private:
    std::string bytes_;
};

} // namespace sluarun
