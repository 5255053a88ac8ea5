// One dry run of one job, from the start of its supervisor to the last warning.
#pragma once

#include "runner/cli/dry_run/stage.hpp"
#include "runner/cli/life/life.hpp"
#include "runner/cli/terminal/console.hpp"

namespace sluarun::cli {

/// Lets `act` take the job through its calls, runs the drills if asked, and shows it all.
Result<Story> rehearse(const Arguments& arguments, Result<InputJob> job, const Console& console,
                       const std::function<void(Life&)>& act);

} // namespace sluarun::cli
