// sluarun call.
#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"
#include "runner/cli/switch/replay.hpp"
#include "runner/cli/switch/run.hpp"

namespace sluarun::cli {
namespace {

Result<> check_callable(std::string_view function) {
    const std::vector<std::string_view> known = switch_contract.names();
    if (std::ranges::contains(known, function))
        return {};
    std::string_view meant = nearest(formatted("{}{}", switch_contract.prefix, function), known);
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

Result<Leases> given_leases(const Arguments& arguments) {
    Dictionary mapping;
    for (std::string_view number : arguments.leases) {
        const std::string_view pool = take_until(number, '=');
        put(mapping, pool, parse_number<std::int64_t>(number).value_or(-1));
    }
    return leases_from(mapping);
}

Result<JobReport> call_function(const Arguments& arguments, const Console& console) {
    if (arguments.subject.empty())
        return Error{
            "SCRIPT must be followed by FUNCTION or --replay FILE (see 'sluarun call --help')"};
    if (const auto callable = check_callable(arguments.subject); !callable)
        return callable.error();
    const auto jobinfo = given_jobinfo(arguments);
    const auto leases = jobinfo ? given_leases(arguments) : jobinfo.error();
    if (!leases)
        return leases.error();
    return dry_run_switch(arguments, console, dry_run_job(arguments),
                          [&](JobDriver& driver, const JobRecord&) {
                              driver.call(arguments.subject, *jobinfo, *leases);
                          });
}

Result<JobReport> call_again(const Arguments& arguments, const Console& console) {
    const auto saved = read_replay(arguments);
    if (const auto callable = saved ? check_callable(saved->invocation.function) : saved.error();
        !callable)
        return callable.error();
    return dry_run_switch(arguments, console, job_of(*saved, arguments),
                          [&](JobDriver& driver, const JobRecord& job) {
                              console.prose("On the cluster: " + saved->cause);
                              driver.call(replayed(*saved, job));
                          });
}

} // namespace

Result<CommandResult> call_switch(const Arguments& arguments, const Console& console) {
    const auto report =
        (arguments.replay_file.empty() ? call_function : call_again)(arguments, console);
    if (!report)
        return report.error();

    const std::string& function = report->calls.back().function;
    const Outcome& outcome = report->calls.back().outcome;
    const bool ran = outcome.ending != Ending::undefined && outcome.ending != Ending::load_failed;
    if (function == switch_function::job_start && ran && arguments.mock_file.empty())
        console.prose("No teardown was run: whatever this call set up is still there.",
                      Tone::notice);
    return CommandResult{success_if(switch_contract.passed(function, outcome) &&
                                    report->is_blameless(arguments.strict)),
                         report_json(*report, {})};
}

} // namespace sluarun::cli
