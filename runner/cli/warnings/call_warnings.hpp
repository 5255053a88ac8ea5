// The mistakes that show only from outside a call. The harness finds the others.
#pragma once

#include "protocol/settings.hpp"
#include "runner/cli/story/story.hpp"

namespace sluarun::cli {

/// Fills in the story's `warnings` and `unmocked` from its calls. `facts` give the places.
void add_findings(Story& story, const Settings& settings, const ScriptFacts& facts);

} // namespace sluarun::cli
