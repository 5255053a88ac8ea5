// Job files: scontrol's text, and the outline of a JSON document.
#include "runner/jobfile/job_file.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "runner/jobfile/json_outline.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/runner/jobfile/samples.hpp"

#include <algorithm>

namespace sluarun::fuzz {
namespace {

using namespace jobfile;

template <typename T>
bool accepted(const Result<T>& result) {
    require(result || printable(result.error().message) == result.error().message,
            "a refusal is one printable line");
    return bool(result);
}

/// The full parser is the reference.
void check_outline(std::string_view input) {
    const std::string_view text = trimmed(without_byte_order_mark(input));
    const auto parsed = parse_json(text);
    if (!parsed || text.contains('\0'))
        return;
    require(*leading_json(text) == text, "a document is outlined whole");
    if (const auto* list = parsed->as<List>()) {
        List elements;
        const auto walked = for_each_element(text, [&](std::string_view json) -> Result<> {
            elements.push_back(*parse_json(json));
            return {};
        });
        require(walked && elements == *list, "an outline has the array's elements");
    }
    // An outline leaves the escapes in a key as they are.
    const auto object = JsonObject::outline(text);
    if (!object || text.contains('\\'))
        return;
    for (const auto& [key, json] : object->members())
        if (const auto value = object->parse(key))
            require(*value == parsed->at(key), "an outline has the object's members");
}

void check_job(const JobRecord& job) {
    require(*JobRecord::from_value(job.to_value()) == job, "a job that was read can be stored");
}

void check(std::string_view input) {
    check_outline(input);
    const auto list = read_job_list(input);
    const auto job =
        accepted(list) && !list->empty() ? read_job(input, list->back().job_id) : read_job(input);
    if (!accepted(job))
        return;
    check_job(job->record);
    if (list)
        require(!list->empty() && list->back().job_id == job->record.job_id(),
                "a list has the job that was read from it");
}

std::vector<std::string> seeds() {
    using namespace test;
    std::string one_line = job_text;
    std::ranges::replace(one_line, '\n', ' ');
    return {job_text,
            one_line + "\n",
            "$ scontrol show job\n" + job_text + "JobId=43" + job_text.substr(8) + "$ ",
            "No jobs in the system\n",
            job_json,
            R"({"meta": {}, "errors": [], "warnings": [], "jobs": [)" + job_json + "]}",
            to_json(List{read_job(job_text)->record.to_value(), Dictionary{{"job_id", 7}}})};
}

} // namespace

const Target job_file_target{"job_file", check, seeds};

} // namespace sluarun::fuzz
