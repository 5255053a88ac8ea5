// The mistakes that a call shows: by how it ended, or in what the harness saw of it.
#pragma once

#include "protocol/settings.hpp"
#include "runner/cli/story/story.hpp"
#include "runner/cli/warnings/source.hpp"

namespace sluarun::cli {

/// Fills in the story's `warnings` and `unmocked` from its calls.
void add_findings(Story& story, const Settings& settings, const Source& source);

} // namespace sluarun::cli
