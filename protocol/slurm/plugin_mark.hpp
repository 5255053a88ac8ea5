// Text in each plugin's file that says which Slurm it fits. Only a daemon could load it to ask.
#pragma once

#include <string_view>

namespace sluarun {

/// A release such as 22.05 follows it.
inline constexpr std::string_view plugin_mark = "sluarun plugin for Slurm ";

} // namespace sluarun
