// The reasons that our drains carry. They are all that Slurm remembers for us over a restart, and
// sites' alerts match their beginnings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sluarun::slurm {

/// Slurm's own, which any other reason may replace.
inline constexpr std::string_view not_responding = "Not responding";

std::string teardown_reason(std::uint32_t job_id, std::string_view message);
std::string inventory_reason(std::string_view message);

/// Nothing records when such a node is well again, so this drain is the admin's to undo.
std::string postfini_reason(std::uint32_t job_id, std::string_view message);

enum class DrainCause { unstated, foreign, teardown, inventory };

DrainCause cause_of(std::string_view reason);

} // namespace sluarun::slurm
