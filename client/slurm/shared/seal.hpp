// Seals a jobinfo for its way to the nodes, through a job field that every user can read.
#pragma once

#include "protocol/kinds/switch/contract.hpp"
#include "protocol/slurm/job_record.hpp"

#include <sys/types.h>

#include <array>
#include <filesystem>

namespace sluarun::slurm {

/// What the step functions need of a run.
struct SealedRun {
    Sluid sluid = Sluid::none;
    Value jobinfo;
    bool has_spare_key = false; // It was opened with another than the one that seals.
};

class SealingKey {
public:
    /// The first of `read_keys` seals, and any opens, so that hosts can change theirs one by one.
    static Result<SealingKey> load(const std::filesystem::path& file, uid_t slurm_user);

    /// Base64 text that only `open` with the same key and `run`, a run_identity, accepts.
    Result<std::string> seal(const SealedRun& sealed_run, std::string_view run) const;
    Result<SealedRun> open(std::string_view sealed, std::string_view run) const;

private:
    using Bytes = std::array<unsigned char, 32>;

    std::vector<Bytes> keys_;
};

} // namespace sluarun::slurm
