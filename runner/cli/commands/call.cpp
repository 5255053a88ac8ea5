// sluarun call.
#include "protocol/json.hpp"
#include "protocol/text.hpp"
#include "runner/cli/commands/commands.hpp"
#include "runner/cli/dry_run/rehearsal.hpp"
#include "runner/cli/input/replay.hpp"
#include "runner/cli/life/verdict.hpp"
#include "runner/cli/story/story_json.hpp"
#include "runner/cli/terminal/wording.hpp"

namespace sluarun::cli {
namespace {

Result<> check_callable(std::string_view function) {
    const std::vector<std::string_view> known = callable_functions();
    if (std::ranges::contains(known, function))
        return {};
    std::string_view meant = nearest(formatted("slurm_switch_{}", function), known);
    if (meant.empty())
        meant = nearest(function, known);
    return Error{formatted("cannot call {}; {}", in_quotes(function),
                           meant.empty() ? "the functions are " + joined(known)
                                         : formatted("did you mean {}?", meant))};
}

/// Packed and unpacked again, as every jobinfo that a script gets has been.
Result<Jobinfo> given_jobinfo(const Arguments& arguments) {
    const auto refusal = [](const Error& error) { return Error{"--jobinfo: " + error.message}; };
    const auto value = parse_json(arguments.jobinfo.value_or("null"));
    if (!value)
        return refusal(value.error());
    const auto frame = pack_jobinfo_frame(value->is_null() ? Jobinfo() : Jobinfo(*value));
    return frame ? unpack_jobinfo_frame(*frame) : refusal(frame.error());
}

Result<Story> call_function(const Arguments& arguments, const Console& console) {
    if (arguments.subject.empty())
        return Error{
            "SCRIPT must be followed by FUNCTION or --replay FILE (see 'sluarun call --help')"};
    if (const auto callable = check_callable(arguments.subject); !callable)
        return callable.error();
    const auto jobinfo = given_jobinfo(arguments);
    if (!jobinfo)
        return jobinfo.error();
    return rehearse(arguments, dry_run_job(arguments), console,
                    [&](Life& life) { life.call(arguments.subject, *jobinfo); });
}

Result<Story> call_again(const Arguments& arguments, const Console& console) {
    const auto saved = read_replay(arguments);
    if (const auto callable = saved ? check_callable(saved->invocation.function) : saved.error();
        !callable)
        return callable.error();
    return rehearse(arguments, job_of(*saved, arguments), console, [&](Life& life) {
        console.prose("On the cluster: " + saved->cause);
        life.call(replayed(*saved, life.story().job));
    });
}

} // namespace

Result<Report> command::call(const Arguments& arguments, const Console& console) {
    const auto story =
        (arguments.replay_file.empty() ? call_function : call_again)(arguments, console);
    if (!story)
        return story.error();

    const std::string& function = story->calls.back().function;
    const Outcome& outcome = story->calls.back().outcome;
    const bool ran = outcome.ending != Ending::undefined && outcome.ending != Ending::load_failed;
    if (function == switch_function::job_start && ran && arguments.mock_file.empty())
        console.prose("No teardown was run: whatever this call set up is still there.",
                      Tone::notice);
    return Report{success_if(passed(function, outcome) && story->is_blameless(arguments.strict)),
                  story_json(*story, {})};
}

} // namespace sluarun::cli
