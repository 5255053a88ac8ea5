// The reasons that our drains carry. They are all that Slurm remembers for us over a restart, and
// sites' alerts match their beginnings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sluarun::slurm {

/// Slurm's own, which any other reason may replace.
inline constexpr std::string_view not_responding = "Not responding";

/// Slurm adds its notes on a reboot to a node's reason, with this between the parts.
inline constexpr std::string_view between_notes = " : ";

std::string hold_reason(std::uint32_t job_id);
std::string teardown_reason(std::uint32_t job_id, std::string_view message);
std::string inventory_reason(std::string_view message);

/// Nothing records when such a node is well again, so this drain is the admin's to undo.
std::string postfini_reason(std::uint32_t job_id, std::string_view message);

/// Whether a node's `reason` is `ours`, apart from notes on a reboot.
bool amounts_to(std::string_view reason, std::string_view ours);

/// What a node's reason says about who drained it.
struct DrainCause {
    enum class Kind { unstated, foreign, hold, teardown, inventory };

    Kind kind = Kind::foreign;
    std::uint32_t job_id = 0;

    static DrainCause of(std::string_view reason);
};

} // namespace sluarun::slurm
