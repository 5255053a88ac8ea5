// The text of `scontrol show job`: plain, -d or -o, of one job or many.
#include "runner/jobfile/formats.hpp"
#include "runner/jobfile/scanning.hpp"
#include "runner/jobfile/scontrol_record.hpp"
#include "runner/jobfile/slurm_record.hpp"

#include <unordered_set>

namespace sluarun::jobfile {
namespace {

constexpr std::string_view id_key = "JobId=";
constexpr std::string_view use_json = "use the output of --json (scontrol or squeue) instead";

std::optional<std::uint32_t> leading_job_id(std::string_view text) {
    constexpr std::size_t longest = 11;
    if (!text.starts_with(id_key))
        return std::nullopt;
    return parse_number<std::uint32_t>(first_word(text.substr(id_key.size(), longest)));
}

std::optional<std::string_view> piece_of(std::string_view value, TextPiece piece) {
    if (piece.separator == 0)
        return value;
    const std::size_t final_separator = value.rfind(piece.separator);
    if (piece.index == TextPiece::all_but_last)
        return value.substr(0, final_separator);
    if (piece.index == TextPiece::last)
        return value.substr(final_separator + 1);
    const auto pieces = split(value, piece.separator);
    const auto index = static_cast<std::size_t>(piece.index);
    return index < pieces.size() ? std::optional(trimmed(pieces[index])) : std::nullopt;
}

/// Rewrites older and rarer spellings as those that `job_fields` names.
void respell(ScontrolValues& values) {
    if (values.contains("TRES")) {
        const std::string& nodes = values["NodeList"];
        values[nodes.empty() || nodes == "(null)" ? "ReqTRES" : "AllocTRES"] = values["TRES"];
    }
    if (const auto threads = parse_number<std::uint16_t>(values["ThreadSpec"]))
        values["CoreSpec"] = std::to_string(*threads | thread_spec_flag);
    if (const std::string& shared = values["OverSubscribe"];
        !values.contains("Exclusive") && shared != "OK" && shared != "YES")
        values["Exclusive"] = shared == "NO" ? "NODE" : shared;
    if (values["MCS_label"] == "N/A")
        values.erase("MCS_label");
    // A pending job may list its sizes: 1,2,4 or 2-8:2.
    std::string& sizes = values["NumNodes"];
    sizes = sizes.substr(0, sizes.find(':'));
    if (sizes.contains(','))
        sizes = formatted("{}-{}", sizes.substr(0, sizes.find_first_of(",-")),
                          sizes.substr(sizes.find_last_of(",-") + 1));
}

/// These keys come right after the job's name, so the name can imitate them where scontrol prints
/// none. It prints a SLUID only with -d, and only in releases that also print LicensesAlloc.
bool name_imitates_key(const ScontrolValues& values) {
    return (values.contains("HetJobIdSet") && !values.contains("HetJobId")) ||
           (values.contains("SLUID") &&
            !(values.contains("DerivedExitCode") && values.contains("LicensesAlloc")));
}

Result<Job> convert(const ScontrolRecord& record, std::uint32_t id) {
    auto values = record.values();
    if (!values)
        return Error{formatted("the text of job {} {}; {}", id, values.error().message, use_json)};
    if (name_imitates_key(*values))
        return Error{formatted("the name of job {} imitates a key of scontrol; {}", id, use_json)};
    respell(*values);

    Job job;
    for (const JobField& field : job_fields) {
        const auto entry = values->find(field.text_key);
        const auto piece =
            entry != values->end() ? piece_of(entry->second, field.piece) : std::nullopt;
        if (!piece)
            continue;
        if (const auto stored = store(job.record, field, value_from_text(field, *piece)); !stored)
            return Error{formatted("job {}: {}: {}", id, field.text_key, stored.error().message)};
    }
    add_implied_fields(job);
    return job;
}

/// From a line that starts with JobId= to the next.
std::string_view stretch_at(std::string_view content, std::size_t start) {
    const std::size_t end = find_line(content, content.find('\n', start), starts_scontrol_record);
    return content.substr(0, end).substr(start);
}

/// A stretch that is no whole record may have been cut off by a JobId= line in a user's text, so
/// it is joined with the incomplete ones after it.
Result<ScontrolRecord> take_record(std::string_view content, std::size_t& position) {
    const std::size_t start = position;
    const std::string_view first = stretch_at(content, start);
    position += first.size();
    if (auto record = ScontrolRecord::parse(first))
        return record;
    constexpr int most_joined = 100;
    for (int joined = 0; joined < most_joined && position < content.size(); ++joined) {
        const std::string_view next = stretch_at(content, position);
        if (ScontrolRecord::parse(next))
            break;
        position += next.size();
    }
    return ScontrolRecord::parse(content.substr(start, position - start));
}

/// A job's name can forge all that follows it, but cannot hide the JobId= in front. So a list
/// gives ids alone, and every job in it counts as running.
Result<> visit_ids(std::string_view text, const JobVisitor& visit) {
    for (; !text.empty(); text.remove_prefix(stretch_at(text, 0).size())) {
        const std::uint32_t id = *leading_job_id(text);
        Job job;
        job.record.set("job_id", id);
        if (auto visited = visit(id, [&] { return job; }); !visited)
            return visited;
    }
    return {};
}

/// scontrol ends its output with a newline. A pasted prompt below it need not.
bool ends_within_record(std::string_view content) {
    return content.substr(content.rfind('\n') + 1).contains('=');
}

} // namespace

bool starts_scontrol_record(std::string_view text) {
    return leading_job_id(text).has_value();
}

Result<> visit_scontrol_jobs(std::string_view content, std::size_t start, Purpose purpose,
                             const JobVisitor& visit) {
    if (purpose == Purpose::listing && ends_within_record(content))
        return Error{"it is cut short in the middle of a line, so jobs may be missing"};
    std::unordered_set<std::uint32_t> seen;
    while (start < content.size()) {
        const std::size_t first = start;
        const std::string_view text = content.substr(start);
        const std::uint32_t id = *leading_job_id(text);
        const auto record = take_record(content, start);
        if (!record)
            return Error{formatted("line {}: job {} {}: the text is cut short, edited, or forged "
                                   "by a job's name or comment; {}",
                                   line_number(content, text), id, record.error().message,
                                   use_json)};
        if (!seen.insert(id).second)
            return Error{formatted("line {}: job {} appears again, and a job's name or comment can "
                                   "forge a record; {}",
                                   line_number(content, text), id, use_json)};
        auto visited = purpose == Purpose::listing
                           ? visit_ids(text.substr(0, start - first), visit)
                           : visit(id, [&] { return convert(*record, id); });
        if (!visited)
            return visited;
    }
    return {};
}

} // namespace sluarun::jobfile
