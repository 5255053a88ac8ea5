// Slurm's name for one run of a job: 12 bits of cluster, 42 of Unix milliseconds, 10 of sequence.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluarun {

enum class Sluid : std::uint64_t { none = 0 };

/// Always 14 characters, such as sBR1JB8J1YM400.
std::string to_string(Sluid sluid);
std::optional<Sluid> parse_sluid(std::string_view text);

std::chrono::system_clock::time_point creation_time(Sluid sluid);

/// Names the runs that Slurm did not. One series never repeats, even if the clock goes back.
class SluidSeries {
public:
    /// A random seed keeps the series of different processes apart.
    explicit SluidSeries(std::uint32_t seed) : seed_(seed) {}

    Sluid next(std::chrono::system_clock::time_point now);

private:
    std::uint32_t seed_;
    std::uint64_t last_ = 0;
};

} // namespace sluarun
