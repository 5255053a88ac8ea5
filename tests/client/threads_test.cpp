// Also built with the sanitizers, by scripts/sanitize.
#include "tests/client/host.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

constexpr std::uint32_t thread_count = 16;
constexpr std::uint32_t jobs_per_thread = 12;

class Threads : public ProcessTest {
protected:
    template <typename Work>
    void in_every_thread(Work work) {
        std::vector<std::jthread> threads(thread_count);
        for (std::uint32_t thread = 0; thread < thread_count; ++thread)
            threads[thread] = std::jthread([=] {
                for (std::uint32_t job = 1; job <= jobs_per_thread; ++job)
                    work(thread * jobs_per_thread + job);
            });
    }
};

TEST_F(Threads, SixteenAtOnceEachGetTheirOwnAnswersAndErrors) {
    Host host(scratch, {.lua = "function slurm_switch_step_init(_, info) return -info.vni end"});
    in_every_thread([&](std::uint32_t id) {
        const Asked& start = host.start({id}).answer();
        EXPECT_EQ(json_of(start.kept.get()), "{\"vni\":" + std::to_string(id) + "}");

        const Owned<sluarun_step_t> step(
            sluarun_step_new(host.client(), id, start.sluid, nullptr, start.kept.get()),
            sluarun_step_free);
        const sluarun_variable_t* table = nullptr;
        std::size_t count = 0;
        EXPECT_EQ(sluarun_step_init(step.get(), &table, &count), -static_cast<int>(id));

        EXPECT_EQ(host.complete({id}).answer().sluid, start.sluid);
        EXPECT_EQ(sluarun_last_error(), "slurm_switch_step_init: returned -" + std::to_string(id));
    });
    EXPECT_EQ(scratch.lines("calls").size(), 2 * thread_count * jobs_per_thread);
}

TEST_F(Threads, SixteenAtOnceGetOneCallbackEachThroughCancelsFlushesAndRestarts) {
    Host host(scratch, {{{"state-dir", scratch.path("state")}}});
    in_every_thread([&](std::uint32_t id) {
        const Asked& start = host.start({id}, [&host, id] {
            host.complete({id});
            return id % 4 == 0 ? SLUARUN_START_UNDO : SLUARUN_START_KEPT;
        });
        if (id % 3 == 0)
            sluarun_cancel(host.client(), start.ticket);
        if (id % 5 == 0)
            host.complete({id});
        if (id % 50 == 0)
            sluarun_flush(host.client());
        start.answer();
        if (id == 3 || id == 9)
            for (const pid_t supervisor : descendants_named("sluarun-supervisor"))
                ::kill(supervisor, SIGKILL);
    });
    host.close();
}

} // namespace
} // namespace sluarun::test
