#include "runner/supervisor/runs/run_log.hpp"

#include "protocol/json.hpp"
#include "protocol/start_response.hpp"
#include "protocol/text.hpp"

namespace sluarun {
namespace {

std::string shortened(std::string text) {
    constexpr std::size_t longest = 1024;
    if (text.size() > longest)
        text.replace(longest, std::string::npos, "...");
    return text;
}

} // namespace

std::string owner_of(const JobRecord& job) {
    if (job.has("user_name"))
        return std::string(job.text("user_name"));
    return job.has("user_id") ? std::to_string(job.integer("user_id")) : "?";
}

void log_run(Log& log, LogLevel level, std::string_view what, const StoredRun& run,
             std::string_view owner, std::string_view result) {
    if (!log.wants(level))
        return;
    const auto jobinfo = unpack_jobinfo_frame(run.jobinfo_frame);
    log.note(level, formatted("{} JobId={} sluid={} user={} nodes={} jobinfo={}: {}", what,
                              run.summary.job_id, to_string(run.summary.sluid), owner,
                              shortened(run.summary.nodes),
                              jobinfo && *jobinfo ? shortened(to_json(**jobinfo)) : "nil", result));
}

} // namespace sluarun
