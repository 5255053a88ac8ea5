#include "client/slurm/node/step_cgroup.hpp"

#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace sluarun::slurm {
namespace {

namespace fs = std::filesystem;

bool join(const fs::path& cgroup) {
    const Descriptor members(::open((cgroup / "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
    return members && ::write(members.get(), "0", 1) == 1; // 0 stands for the writer.
}

} // namespace

std::optional<StepCgroup> StepCgroup::of(std::string_view memberships) {
    constexpr std::string_view version_2 = "0::/";
    for (const std::string_view line : split(memberships, '\n')) {
        if (!line.starts_with(version_2) || !line.contains("/step_"))
            continue;
        // SCOPE/JOB/STEP/slurm
        const fs::path inside = fs::path("/sys/fs/cgroup") / line.substr(version_2.size());
        return {{inside, (inside / "../../../system").lexically_normal()}};
    }
    return std::nullopt;
}

OutsideStepCgroup::OutsideStepCgroup() {
    const auto memberships = read_file("/proc/self/cgroup", mebibyte);
    const auto cgroup = memberships ? StepCgroup::of(*memberships) : std::nullopt;
    is_outside_ = !cgroup || join(cgroup->outside);
    if (cgroup && is_outside_)
        way_back_ = cgroup->inside;
}

OutsideStepCgroup::~OutsideStepCgroup() {
    // Even if this fails the tasks are tracked, since Slurm moves each of them there itself.
    if (!way_back_.empty())
        join(way_back_);
}

} // namespace sluarun::slurm
