// The story for a person, printed as it happens.
#pragma once

#include "client/client.hpp"
#include "runner/cli/story/story.hpp"
#include "runner/cli/terminal/console.hpp"

namespace sluarun::cli {

class Timeline {
public:
    /// Errors name `script` without its folder.
    explicit Timeline(const Console& console, std::filesystem::path script = {})
        : console_(console), script_(std::move(script)) {}

    void introduce(const JobRecord& job) const;

    /// Prints each call. It refers to this timeline.
    Watcher watcher() const;

    void show_output(const OutputRecord& record) const;
    void show_cause(std::string_view label, const std::string& cause, Tone tone) const;
    void show_new_warnings(const std::vector<Warning>& warnings);
    void show_drill(const DrillResult& drill) const;

    /// The new warnings, and what the mock did not cover.
    void show_findings(const Story& story, bool strict);

    /// What Slurm would have done with the job and its nodes.
    void conclude(const Story& story) const;

private:
    void show_start(const CallStarted& call) const;
    void show_end(const CallEnded& call) const;
    void show_results(const CallEnded& call) const;
    void show_value(std::string_view label, const Value& value) const;
    std::string without_folder(const std::string& text) const;
    std::string placed(const Sighting& sighting) const;

    const Console& console_;
    std::filesystem::path script_;
    std::size_t warnings_shown_ = 0;
};

} // namespace sluarun::cli
