#include "client/slurm/shared/job_start.hpp"

#include <gmock/gmock.h>

namespace sluarun::slurm {
namespace {

TEST(JobStart, OwnsARunOnlyIfNothingShowsThemToDiffer) {
    const RunSummary run{.job_id = 5, .nodes = "n[1-2]", .restart_count = 1, .submit_time = 100};
    constexpr std::int64_t configuring = job_state::running | job_state::configuring;
    const struct {
        std::int64_t state, restarts, submitted;
        const char* nodes;
        bool owns;
    } cases[] = {
        {job_state::running, 1, 100, "n[1-2]", true},
        {job_state::running, 1, 100, "n1", true},
        {configuring, 1, 100, "n2,n1", true},
        {configuring, 1, 100, "n2", true},
        {configuring, 1, 100, "n[2-3]", false},
        {job_state::running, 0, 100, "n[1-2]", false},
        {job_state::running, 1, 101, "n[1-2]", false},
    };
    for (const auto& row : cases) {
        const auto job = JobRecord::from_value(Dictionary{{"job_id", 5},
                                                          {"job_state", row.state},
                                                          {"restart_cnt", row.restarts},
                                                          {"submit_time", row.submitted},
                                                          {"nodes", row.nodes}});
        EXPECT_EQ(is_run_of(run, *job), row.owns) << &row - cases;
    }
}

} // namespace
} // namespace sluarun::slurm
