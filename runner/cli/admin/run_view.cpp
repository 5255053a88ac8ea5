#include "runner/cli/admin/run_view.hpp"

#include "protocol/base/text.hpp"
#include "protocol/slurm/hostlist.hpp"
#include "runner/cli/report/report_json.hpp"

namespace sluarun::cli {

Result<RunFilter> wanted_runs(const Arguments& arguments) {
    const std::string& word = arguments.subject;
    RunFilter filter{.job_id = parse_number<std::uint32_t>(word), .node = arguments.node};
    if (!filter.job_id)
        filter.sluid = parse_sluid(word);
    if (!word.empty() && !filter.job_id && !filter.sluid) {
        // Such as 12_3, which would otherwise pass for a node that has no run.
        if (!filter.node.empty() || word.find_first_not_of("0123456789_+.-") == std::string::npos)
            return Error{formatted("{} is neither a sluid nor a job id; for a part of an array, "
                                   "give the JobId that scontrol shows",
                                   in_quotes(word))};
        filter.node = word;
    }
    if (!filter.node.empty() && node_names(filter.node) != std::vector{filter.node})
        return Error{formatted("{} is not the name of one node", in_quotes(filter.node))};
    return filter;
}

Dictionary run_json(const RunSummary& run, std::string_view state, const Jobinfo& jobinfo) {
    return {{"sluid", to_string(run.sluid)},
            {"job_id", run.job_id},
            {"state", state},
            {"nodes", run.nodes},
            {"since", run.since / 1000},
            {"jobinfo", jobinfo.value_or(Value())},
            {"message", text_or_null(run.message)},
            {"user", text_or_null(run.user)},
            {"script_hash", text_or_null(run.script_hash)}};
}

} // namespace sluarun::cli
