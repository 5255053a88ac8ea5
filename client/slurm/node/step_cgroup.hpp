// Under cgroup v2, Slurm kills all that slurmstepd has started when the tasks end, and so before
// postfini. What is to live until then must be born outside the step's cgroup. Under v1 slurmstepd
// is outside it anyway.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace sluarun::slurm {

struct StepCgroup {
    std::filesystem::path inside;
    std::filesystem::path outside; // Where Slurm keeps a slurmstepd that has no step.

    /// From the text of a slurmstepd's /proc/self/cgroup.
    static std::optional<StepCgroup> of(std::string_view memberships);
};

/// Keeps this process outside its step's cgroup while it lives. False if that could not be done.
class OutsideStepCgroup {
public:
    OutsideStepCgroup();
    ~OutsideStepCgroup();
    OutsideStepCgroup(const OutsideStepCgroup&) = delete;
    OutsideStepCgroup& operator=(const OutsideStepCgroup&) = delete;

    explicit operator bool() const { return is_outside_; }

private:
    bool is_outside_ = false;
    std::filesystem::path way_back_;
};

} // namespace sluarun::slurm
