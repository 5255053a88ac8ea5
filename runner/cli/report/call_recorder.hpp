// Shows a job's calls as they happen, and keeps them in its report. Calls may overlap. For the
// client's callbacks, and for any thread while no call is open.
#pragma once

#include "client/client.hpp"
#include "runner/cli/report/timeline.hpp"

#include <set>

namespace sluarun::cli {

/// Passes on all but the log lines that are less severe than `level`.
Watcher up_to_level(LogLevel level, Watcher watcher);

class CallRecorder {
public:
    CallRecorder(JobReport& report, const Console& console, const Settings& settings,
                 bool keeps_output)
        : report_(report), console_(console), script_(settings.script), level_(settings.log_level),
          keeps_output_(keeps_output) {}

    /// For one request. The report of each of its calls begins as `model`.
    Watcher watch(CallReport model = {});

    /// For the latest request. One that was refused, or whose supervisor died, is answered without
    /// the end of a call.
    void end_if_unseen(std::string_view function, Outcome outcome);

    bool is_undoing() const;

    /// The call whose heading was printed last.
    CallReport& last_shown() { return report_.calls.at(last_shown_); }

private:
    struct Watched {
        CallReport model;
        Timeline timeline;
        std::optional<std::size_t> call; // Its latest.
    };

    void record(Watched& request, const Progress& progress);
    bool is_open(const Watched& request) const {
        return request.call && open_.contains(*request.call);
    }

    JobReport& report_;
    const Console& console_;
    std::filesystem::path script_;
    LogLevel level_;
    bool keeps_output_;
    std::shared_ptr<Watched> latest_;
    std::set<std::size_t> open_;
    std::size_t last_shown_ = 0;
};

} // namespace sluarun::cli
