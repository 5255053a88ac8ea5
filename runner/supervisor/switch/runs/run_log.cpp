#include "runner/supervisor/switch/runs/run_log.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/start_response.hpp"

namespace sluarun {
namespace {

constexpr std::size_t longest = 1024;

/// Numbers say what a job held. A string may be a token.
Value with_strings_hidden(const Value& value) {
    if (const auto* list = value.as<List>())
        return mapped(*list, with_strings_hidden);
    if (const auto* dictionary = value.as<Dictionary>()) {
        Dictionary hidden;
        for (const auto& [key, entry] : *dictionary)
            hidden.emplace_back(key, with_strings_hidden(entry));
        return hidden;
    }
    return value.as<std::string>() ? "..." : value;
}

std::string jobinfo_text(std::string_view frame, bool hide_strings) {
    if (frame.size() > longest)
        return formatted("({} bytes)", frame.size() - 1);
    const auto jobinfo = unpack_jobinfo_frame(frame);
    if (!jobinfo || !*jobinfo)
        return "nil";
    return to_json(hide_strings ? with_strings_hidden(**jobinfo) : **jobinfo);
}

} // namespace

std::string cause_of(const Outcome& outcome) {
    return std::string(cut_to(describe(outcome), longest));
}

void log_about(Log& log, LogLevel level, const RunSummary& run, std::string_view text,
               Dictionary details) {
    details.emplace_back("nodes", cut_to(run.nodes, longest));
    log.note(level, text, {.job_id = run.job_id, .sluid = run.sluid, .user_name = run.user},
             std::move(details));
}

void RunLogLine::write(Log& log) const {
    const bool is_ok = run.message.empty();
    const LogLevel level = is_ok || waits ? LogLevel::info : LogLevel::error;
    if (!log.wants(level))
        return;
    const std::string_view nodes = run.nodes;
    log_about(log, level, run,
              formatted("{} JobId={} sluid={} user={} nodes={}{} jobinfo={}: {}{}", what,
                        run.job_id, to_string(run.sluid), run.user.empty() ? "?" : run.user,
                        cut_to(nodes, longest), nodes.size() > longest ? "..." : "",
                        jobinfo_text(jobinfo_frame, log.goes_to_host()), is_ok ? "ok" : run.message,
                        waits ? "; it waits" : ""),
              {{"event", what},
               {"verdict", waits   ? "later"
                           : is_ok ? "ok"
                                   : "failed"}});
}

} // namespace sluarun
