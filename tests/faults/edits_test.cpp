// Jobs come and go while the script and its modules are rewritten, cut short and deleted.
#include "protocol/base/text.hpp"
#include "tests/support/host_test.hpp"

#include <fstream>
#include <random>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;

// In each file most cuts leave valid Lua. A setup without its codec raises, with its work half
// done.
const std::map<std::string, std::string> files{
    {"switch.lua", R"(require "setup"
require "teardown"
function slurm_switch_block_job_complete() return true end
)"},
    {"setup.lua", R"(require "fabric"
function slurm_switch_job_start(job)
    allocate(job.sluid)
    return slurm.SUCCESS, require("codec").encode(job.sluid)
end
)"},
    {"teardown.lua", R"(-- The comment is here to be cut.
function slurm_switch_job_complete(job)
    release(job.sluid)
    return slurm.SUCCESS
end
)"},
    {"fabric.lua", R"(function allocate(sluid) assert(io.open("fabric/" .. sluid, "w")):close() end
function release(sluid) os.remove("fabric/" .. sluid) end
)"},
    {"codec.lua", R"(local codec = {}
function codec.encode(sluid) return { sluid } end
return codec
)"}};

class Edits : public HostTest {
protected:
    /// In place, as cp does.
    void write(const std::string& name, std::string_view text) const {
        std::ofstream(scratch.path(name)) << text;
        fs::permissions(scratch.path(name), fs::perms::owner_read | fs::perms::owner_write);
    }

    void mend_all() const {
        for (const auto& [name, text] : files)
            write(name, text);
    }

    void edit_one() {
        const auto& [name, text] = *std::next(files.begin(), below(files.size()));
        const std::size_t cut = below(text.size());
        switch (below(8)) {
        case 0:
            fs::remove(scratch.path(name));
            return;
        case 1:
            return write(name, text.substr(0, cut));
        case 2:
            return write(name, text.substr(0, text.rfind('\n', cut) + 1));
        case 3:
            return write(name, formatted("-- {}\n{}", cut, text));
        default:
            return mend_all();
        }
    }

    std::ptrdiff_t below(std::size_t limit) {
        return static_cast<std::ptrdiff_t>(random_() % limit);
    }

private:
    std::mt19937 random_{1};
};

TEST_F(Edits, TwoThousandJobLivesLeakNothing) {
    options.settings.state_dir = scratch.path("state");
    options.settings.log_level = LogLevel::error;
    fs::create_directory(scratch.path("fabric"));
    mend_all();
    open();
    ASSERT_TRUE(client->serving_script());

    constexpr std::uint32_t lives = 2000;
    constexpr std::uint32_t at_once = 8;
    std::map<std::string, int> seen;
    for (std::uint32_t first = 1; first <= lives; first += at_once) {
        std::vector<Pending<StartResult>> setups;
        std::vector<Pending<CompleteResult>> teardowns;
        for (std::uint32_t id = first; id < first + at_once; ++id)
            setups.push_back(start(make_job(id)));
        edit_one();
        for (std::uint32_t index = 0; index < at_once; ++index) {
            const StartResult setup = setups[index].get();
            ++seen[formatted("setup {}", to_string(setup.ending))];
            EXPECT_TRUE(setup.code != 0 || scratch.has("fabric/" + to_string(setup.sluid)));
            if (index % 2 == 0)
                edit_one();
            teardowns.push_back(complete(make_job(first + index)));
        }
        for (const auto& pending : teardowns) {
            if (pending.mode == CompletionMode::sync)
                continue;
            const CompleteResult teardown = pending.get();
            ++seen[teardown.code == 0 ? "teardown ok" : "teardown failed"];
            EXPECT_FALSE(teardown.code == 0 && scratch.has("fabric/" + to_string(teardown.sluid)));
        }
    }

    mend_all();
    ASSERT_TRUE(eventually([&] { return client->status()->script_problem.empty(); }));
    for (const RunDetail& run : runs())
        client->retry(run.summary, [](const CompleteResult&) {});
    EXPECT_TRUE(eventually([&] { return runs().empty(); }));
    EXPECT_TRUE(fs::is_empty(scratch.path("fabric")));
    for (const char* event :
         {"setup returned", "setup error", "setup load_failed", "teardown ok", "teardown failed"})
        EXPECT_GT(seen[event], 20) << event;
    std::cout << ::testing::PrintToString(seen) << '\n';
}

} // namespace
} // namespace sluarun::test
