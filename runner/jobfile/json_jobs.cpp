// JSON documents: one job, an array of jobs, or an object with that array under "jobs".
#include "protocol/base/json.hpp"
#include "runner/jobfile/formats.hpp"
#include "runner/jobfile/scanning.hpp"

namespace sluarun::jobfile {
namespace {

/// Whether this is a line of JSON, as opposed to a prompt.
bool continues_json(std::string_view line) {
    return starts_json(line) || line.substr(0, 1).find_first_of("]},\"") != nowhere;
}

bool is_slurm_reply(const JsonObject& document) {
    return document.has("meta") || document.has("errors");
}

/// For a job that was cut out of a reply, as by `jq .jobs[0]`.
bool is_slurm_job(const JsonObject& job) {
    return (job.has("current_working_directory") && job.has("association_id")) ||
           is_accounting_job(job);
}

Result<> check_reply(const JsonObject& reply) {
    const auto errors = reply.parse("errors");
    if (!errors)
        return errors.error();
    if (!errors->is_null() && *errors != List{}) {
        const Value& first = errors->as<List>() ? errors->as<List>()->front() : *errors;
        std::string said;
        for (const char* key : {"error", "description"})
            if (const auto* text = first.at(key).as<std::string>(); text && !text->empty())
                said += (said.empty() ? "" : ": ") + *text;
        return Error{formatted("Slurm reported an error in it: {}",
                               in_quotes(said.empty() ? to_json(first) : said))};
    }
    if (reply.json("warnings").contains("No job changes"))
        return Error{"slurmrestd left the jobs out, since none changed after update_time"};
    if (!reply.json("jobs").starts_with('['))
        return Error{"it has no array \"jobs\""};
    if (std::ranges::count(reply.members(), "jobs", &JsonObject::Member::key) > 1)
        return Error{"it has more than one array \"jobs\""};
    return {};
}

class Walk {
public:
    Walk(std::string_view content, Purpose purpose, const JobVisitor& visit)
        : content_(content), purpose_(purpose), visit_(visit) {}

    Result<> document(std::string_view json) {
        if (json.starts_with('['))
            return jobs(json);
        const auto object = JsonObject::outline(json);
        if (!object)
            return object.error();
        from_slurm_ = is_slurm_reply(*object);
        if (!from_slurm_ && !object->has("jobs"))
            return job(json);
        if (auto checked = check_reply(*object); !checked)
            return checked;
        return jobs(object->json("jobs"));
    }

private:
    Result<> jobs(std::string_view array) const {
        return for_each_element(array, [this](std::string_view json) { return job(json); });
    }

    Result<> job(std::string_view json) const {
        const auto located = [&](const Error& error) {
            return Error{
                formatted("the job at line {}: {}", line_number(content_, json), error.message)};
        };
        const auto object = JsonObject::outline(json);
        if (!object)
            return located(object.error());
        const auto id =
            object->has("job_id") ? parse_number<std::uint32_t>(object->json("job_id")) : 0U;
        if (!id)
            return located({"job_id must be an integer from 0 to 4294967295"});
        return visit_(*id, [&] {
            auto read = from_slurm_ || is_slurm_job(*object) ? read_slurm_job(*object, purpose_)
                                                             : read_flat_job(*object);
            return read ? std::move(read) : located(read.error());
        });
    }

    std::string_view content_;
    Purpose purpose_;
    const JobVisitor& visit_;
    bool from_slurm_ = false;
};

} // namespace

bool starts_json(std::string_view text) {
    if (!text.starts_with('['))
        return text.starts_with('{');
    // A prompt may begin with a bracket too: [root@head ~]#
    const std::size_t next = text.find_first_not_of(blanks, 1);
    return next == nowhere || text[next] == '{' || text[next] == ']';
}

Result<> visit_json_jobs(std::string_view content, std::size_t start, Purpose purpose,
                         const JobVisitor& visit) {
    const auto json = leading_json(content.substr(start));
    if (!json)
        return json.error();
    std::size_t stray = find_line(content.substr(0, start), 0, continues_json);
    if (stray == nowhere)
        stray = find_line(content, start + json->size(), [](std::string_view line) {
            return continues_json(line) || starts_scontrol_record(line);
        });
    if (stray != nowhere)
        return Error{formatted("line {} is outside the JSON document: a part is missing, or there "
                               "are several documents",
                               line_number(content, content.substr(stray)))};
    return Walk(content, purpose, visit).document(*json);
}

} // namespace sluarun::jobfile
