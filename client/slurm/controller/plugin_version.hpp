// Slurm loads a PrEp plugin only if its version is Slurm's own to the micro release, though what
// we use of Slurm changes only with the major one.
#pragma once

#include <cstdint>

namespace sluarun::slurm {

/// The running daemon's version if it is of the major release `built_for`, else `built_for`.
std::uint32_t version_to_claim(std::uint32_t built_for) noexcept;

} // namespace sluarun::slurm
