// The awkward lives that a cluster will put a script through.
#pragma once

#include "runner/cli/dry_run/stage.hpp"
#include "runner/cli/story/story.hpp"
#include "runner/cli/warnings/source.hpp"

namespace sluarun::cli {

/// Adds to `story`, which is the job's ordinary life, and shows each result as it comes.
Result<> run_drills(const Stage& stage, const Source& source, Story& story,
                    const std::function<void(const DrillResult&)>& show);

} // namespace sluarun::cli
