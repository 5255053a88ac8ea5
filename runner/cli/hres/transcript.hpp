// Shows and keeps the calls of an HRES dry run, which can overlap. For callbacks, and for any
// thread while no call is open.
#pragma once

#include "protocol/hres_script.hpp"
#include "runner/cli/story/timeline.hpp"

#include <set>

namespace sluarun::cli {

class Transcript {
public:
    Transcript(const Console& console, Story& story, LogLevel level, bool keeps_output)
        : console_(console), story_(story), level_(level), keeps_output_(keeps_output) {}

    /// For one call.
    Watcher watch(const hres::Resource& resource);

    void show_changes(const std::string& resource, const std::vector<hres::LayerChange>& changes);

    void show_move(const std::string& node) const;

    bool is_undoing() const;

    /// Adds what only an HRES call has to each of the `calls` of the story's JSON.
    void add_details(Dictionary& json) const;

    std::uint32_t step = 0;

private:
    void record(std::size_t index, const Timeline& timeline, const Progress& progress);
    void record_end(std::size_t index, const Outcome& outcome);

    const Console& console_;
    Story& story_;
    LogLevel level_;
    bool keeps_output_;

    std::vector<Dictionary> details_; // One for each of the story's calls.
    std::set<std::size_t> open_;
    std::size_t speaker_ = 0; // The call whose heading was printed last.
};

} // namespace sluarun::cli
