// What happened to one job, as data. The timeline and the JSON are two views of it.
#pragma once

#include "protocol/messages.hpp"
#include "runner/cli/excerpt.hpp"

namespace sluarun::cli {

struct Warning {
    std::string id; // Stable, for programs.
    std::string text;
};

struct CallStory {
    std::string function;
    std::uint32_t attempt = 1;
    std::uint32_t step = 0; // Counted from 1; zero outside a step.
    Outcome outcome;
    Excerpt output;
};

struct Story {
    JobRecord job;
    std::vector<Warning> warnings;
    std::vector<CallStory> calls;

    std::optional<StartResult> setup;
    std::optional<CompleteResult> teardown;

    bool job_failed = false;     // By its setup, a step or an interruption.
    bool cleanup_failed = false; // A postfini or the teardown did.
    bool drained = false;
    bool nodes_held = false;    // The teardown kept them from other jobs.
    bool teardown_owed = false; // Something is still set up.
    bool interrupted = false;

    bool went_well() const { return !job_failed && !cleanup_failed; }
};

} // namespace sluarun::cli
