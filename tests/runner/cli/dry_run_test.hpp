// The fixture for tests that give a command a sound switch.lua, or one with changes.
#pragma once

#include "tests/runner/cli/command_test.hpp"

namespace sluarun::test {

// Each function leaves its mark in the file `trace`.
inline constexpr std::string_view sound_script = R"(
local function trace(text) io.open("trace", "a"):write(text, "\n"):close() end
function hang(name) trace(name) os.execute("sleep 1000") end
function slurm_switch_job_start(job) trace("setup") return 0, {vni = 1024} end
function slurm_switch_job_complete(job, info) trace("teardown " .. (info and info.vni or "nil")) return 0 end
function slurm_switch_step_preinit() trace("preinit") return 0 end
function slurm_switch_step_init() trace("init") return 0, {VNI = 1024, OLD = false} end
function slurm_switch_step_postfini() trace("postfini") return 0 end
)";
inline constexpr std::string_view blocks =
    "function slurm_switch_block_job_complete() return true end ";

class DryRun : public CommandTest {
protected:
    DryRun() { script(""); }

    /// The sound script with `changes` after it, on line 9.
    void script(std::string_view changes) const {
        scratch.write("switch.lua", std::string(sound_script) + std::string(changes));
        scratch.write("trace", "");
    }

    std::string trace() const {
        std::string marks = scratch.read("trace");
        std::ranges::replace(marks, '\n', ';');
        return marks;
    }

    [[nodiscard]] bool reaches(std::string_view mark) const {
        return eventually([&] { return trace().contains(mark); });
    }

    Value setup_call(Words options, std::string input = {}) const {
        options.insert(options.begin(), {"run", "switch.lua"});
        return elements(json(options, 0, std::move(input)).at("calls")).at(0);
    }
};

} // namespace sluarun::test
