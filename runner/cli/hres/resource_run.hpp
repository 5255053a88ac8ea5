// sluarun run --resources.
#pragma once

#include "runner/cli/commands/commands.hpp"

namespace sluarun::cli {

Result<Report> run_resources(const Arguments& arguments, const Console& console);

} // namespace sluarun::cli
