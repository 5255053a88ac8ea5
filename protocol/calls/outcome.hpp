// What became of one call of a script function. What that means is for the kind of script to say.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/base/value.hpp"

#include <optional>

namespace sluarun {

enum class Ending : std::uint8_t {
    returned,
    undefined,   // The script has no such function.
    error,       // A Lua error, running out of memory included.
    load_failed, // The file is unreadable, does not compile, or its top level failed.
    exited,
    signalled,
    timed_out,
    cancelled,
    lost,    // The runner died; the function may have run.
    not_run, // It certainly did not.
    last = not_run,
};

std::string_view to_string(Ending ending);

/// Why a call ended as `not_run`. Its message says the same to a person.
enum class NotRun : std::uint8_t {
    none,
    refused,    // The request makes no sense, or is too large.
    withdrawn,  // It was cancelled, or its job ended.
    state_lost, // It needs a resident's Lua state, which has gone.
    // What it was waiting for when its time ran out.
    no_supervisor,
    queue_full,
    earlier_teardown,
    journal,
    no_slot,
    state_dir,
    no_script,
    no_child,
    last = no_child,
};

/// `sluarun.LATER`. Whatever cannot wait takes it for a failure, and no script means it by chance.
inline constexpr std::int32_t later_code = -1'000'000'011;

struct Outcome {
    Ending ending = Ending::not_run;
    NotRun why_not_run = NotRun::none;

    /// If returned: the first result, when Slurm would read it as a number. If exited: the status.
    std::optional<std::int32_t> code;
    bool truthy = false;        // The first result, as a condition.
    bool out_of_memory = false; // The memory limit ended the function or the top level.
    std::string message;        // The cause; a Lua error has its traceback on the later lines.

    std::string response; // A setup's base64 response.
    Value value;          // Whatever else the kind of script reads back.

    Duration elapsed{};
    std::vector<std::string> killed_programs; // Still running when the child ended.
    std::vector<std::string> defined;       // Of its kind's functions, those that this call found.
    std::vector<std::string> user_messages; // From slurm.user_msg, however the call ended.

    bool asks_for_later() const { return ending == Ending::returned && code == later_code; }

    static Outcome of(Ending ending, std::string message = {});
    static Outcome not_run(NotRun why, std::string message);
};

/// What a function that has returned gave first.
std::string code_text(const Outcome& outcome);

/// One line, such as "returned -1" or "timed out after 10 s".
std::string describe(const Outcome& outcome);

// Causes that several parts give.
std::string not_run_in_time(Duration queue_timeout, std::string_view cause);
std::string gone_missing(std::string_view function);

} // namespace sluarun
