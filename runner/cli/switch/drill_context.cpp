#include "runner/cli/switch/drill_context.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/random.hpp"
#include "runner/cli/arguments/job_input.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/switch/warnings.hpp"

#include <cstdio>
#include <thread>

namespace sluarun::cli {
namespace {

std::string name_of(const Inventory::Entry& entry) {
    return formatted("job {} holds {}", entry.job_id,
                     entry.jobinfo ? to_json(*entry.jobinfo) : "an entry without a jobinfo");
}

bool is_owed_teardown(const Outcome& setup) {
    const SetupVerdict verdict = verdict_of(setup);
    return verdict.jobinfo || verdict.teardown_needed || setup.ending == Ending::error ||
           setup.asks_for_later();
}

} // namespace

SetupVerdict verdict_of(const Outcome& setup) {
    SetupVerdict verdict = judge_setup(setup);
    if (!verdict.succeeded)
        verdict.jobinfo.reset();
    return verdict;
}

DrillContext::DrillContext(const DryRunSetup& setup, Client& client, const Source& source,
                           JobReport& report)
    : setup_(setup), client_(client), source_(source), report_(report) {
    for (const Inventory::Entry& entry : inventory())
        if (entry.sluid == Sluid::none)
            there_before_.push_back(name_of(entry));
}

JobRecord DrillContext::new_run(std::uint32_t neighbour) {
    JobRecord job = neighbour == 0 ? report_.job : neighbour_of(report_.job, neighbour);
    job.set("sluid", to_string(client_.make_sluid()));
    return runs_.emplace_back(std::move(job));
}

CallReport DrillContext::call(const JobRecord& job, std::string_view function,
                              const Jobinfo& jobinfo, const Dictionary& trouble) {
    return record(job, function != switch_function::job_start,
                  [&](JobDriver& driver) {
                      driver.set_trouble(function, trouble);
                      driver.call(function, jobinfo);
                  })
        .back();
}

CallReport DrillContext::run_step(const DrillRun& run, std::string_view function,
                                  const Dictionary& trouble, StepKind kind) {
    const auto calls = record(run.job, false, [&](JobDriver& driver) {
        driver.set_trouble(function, trouble);
        driver.run_step_with(run.setup.jobinfo, kind);
    });
    const auto wanted = std::ranges::find(calls, function, &CallReport::function);
    return wanted == calls.end() ? CallReport() : *wanted;
}

std::vector<CallReport> DrillContext::record(const JobRecord& job, bool cleans_up,
                                             const std::function<void(JobDriver&)>& act) {
    JobReport told{ScriptKind::switch_script, job};
    const Console muted(true);
    CallRecorder recorder(told, muted, setup_.settings(), true);
    JobDriver driver(client_, told, recorder, cleans_up);
    act(driver);
    add_findings(told, setup_.settings(), source_, switch_call_warnings);
    const std::lock_guard lock(mutex_);
    // Sixteen calls at once on one machine say little about the time that one takes.
    std::erase_if(told.warnings, [this](const Warning& warning) {
        return is_provoking_ ? warning.id != "unquoted-text" : warning.id == "slow-call";
    });
    add_new(report_.warnings, told.warnings);
    if (!told.unmocked.empty() && !is_provoking_)
        fail("the mock does not cover: " + told.unmocked.front().text);
    for (const CallReport& one : told.calls) {
        if (!is_mocked())
            add_new(new_files_, one.seen.new_files);
        const auto is_same = [&](const CallReport& usual) {
            return usual.outcome.message == one.outcome.message;
        };
        if (!first_error_ && one.outcome.ending == Ending::error && one.seen.unmocked.empty() &&
            std::ranges::none_of(report_.calls, is_same))
            first_error_ = one;
    }
    return std::move(told.calls);
}

void DrillContext::owe(const JobRecord& job, const Jobinfo& jobinfo) {
    const std::lock_guard lock(mutex_);
    owed_.push_back({job, jobinfo});
}

CallReport DrillContext::try_setup(const JobRecord& job, const Dictionary& trouble) {
    CallReport setup = call(job, switch_function::job_start, {}, trouble);
    if (is_owed_teardown(setup.outcome))
        owe(job, verdict_of(setup.outcome).jobinfo);
    return setup;
}

void DrillContext::clean_up_after(const JobRecord& job, const Outcome& setup) {
    if (is_owed_teardown(setup))
        tear_down(job, verdict_of(setup).jobinfo, "", true);
}

DrillRun DrillContext::start(JobRecord job, std::string_view what, const Dictionary& trouble) {
    last_progress_ = std::chrono::steady_clock::now();
    CallReport setup = call(job, switch_function::job_start, {}, trouble);
    const Outcome& outcome = setup.outcome;
    // Each call that gets through renews the patience of those in a crowd.
    while (outcome.asks_for_later() && goes_on() &&
           std::chrono::steady_clock::now() - last_progress_.load() < setup_.settings().patience) {
        std::this_thread::sleep_for(with_jitter(std::chrono::seconds(1)));
        setup = call(job, switch_function::job_start);
    }
    last_progress_ = std::chrono::steady_clock::now();
    DrillRun run{std::move(job), verdict_of(outcome), setup};
    if (is_owed_teardown(outcome))
        owe(run.job, run.setup.jobinfo);
    if (!run.setup.succeeded)
        fail(formatted("{} failed: {}", what, describe(outcome)));
    return run;
}

CallReport DrillContext::end(const DrillRun& run, std::string_view what) {
    return run.setup.jobinfo ? tear_down(run.job, run.setup.jobinfo, what) : CallReport();
}

CallReport DrillContext::tear_down(const JobRecord& job, const Jobinfo& jobinfo,
                                   std::string_view what, bool may_fail) {
    bool succeeded = false;
    CallReport last = record(job, true, [&](JobDriver& driver) {
                          succeeded = driver.tear_down_with(jobinfo);
                      }).back();
    const std::lock_guard lock(mutex_);
    if (succeeded)
        std::erase_if(owed_, [&](const OwedTeardown& owed) {
            return owed.job.sluid() == job.sluid() && owed.jobinfo == jobinfo;
        });
    else if (!may_fail)
        fail(formatted("{} failed, which drains the nodes: {}", what, describe(last.outcome)));
    return last;
}

bool DrillContext::kill_setup(const JobRecord& job, std::uint32_t before_effect) {
    const CallReport setup =
        call(job, switch_function::job_start, {}, {{"kill_at", before_effect}});
    const std::optional<Effect>& effect = setup.seen.killed_before;
    owe(job, setup.seen.lost_result == Value() ? Jobinfo() : setup.seen.lost_result);
    if (effect)
        circumstance_ =
            formatted("killed at {}, before \"{}\": ", effect->place, shortened(effect->text, 60));
    else if (setup.seen.lost_result)
        circumstance_ = "killed just before it returned: ";
    else if (circumstance_.clear(); setup.outcome.ending != Ending::signalled)
        fail("the setup failed: " + describe(setup.outcome));
    return effect.has_value();
}

std::vector<Inventory::Entry> DrillContext::inventory() {
    if (!has_inventory())
        return {};
    auto found = read_inventory(call(report_.job, switch_function::inventory).outcome);
    if (found)
        return std::move(found->entries);
    fail("the inventory failed: " + found.error().message);
    return {};
}

/// Null for all that this drill did not cause, which on a real fabric belongs to real jobs.
const JobRecord* DrillContext::run_of(const Inventory::Entry& entry) const {
    const auto found = std::find_if(runs_.rbegin(), runs_.rend(), [&](const JobRecord& run) {
        if (entry.sluid != Sluid::none)
            return entry.sluid == run.sluid();
        return entry.job_id == run.job_id() &&
               !std::ranges::contains(there_before_, name_of(entry));
    });
    return found == runs_.rend() ? nullptr : &*found;
}

std::vector<Inventory::Entry> DrillContext::holdings(const JobRecord* run) {
    std::vector<Inventory::Entry> entries = inventory();
    std::erase_if(entries, [&](const Inventory::Entry& entry) {
        const JobRecord* owner = run_of(entry);
        return !owner || (run && owner->sluid() != run->sluid());
    });
    return entries;
}

void DrillContext::settle() {
    const std::vector<Inventory::Entry> leaked = holdings();
    for (const Inventory::Entry& entry : leaked) {
        fail("it leaked");
        add_new(result_.leaked, {name_of(entry)});
        if (entry.jobinfo)
            owe(*run_of(entry), entry.jobinfo);
    }
    // An inventory that lists nothing is trusted. Otherwise each jobinfo gets its teardown.
    if (has_inventory() && result_.verdict != DrillResult::Grade::failed)
        owed_.clear();
    while (!owed_.empty() && interruption() != Interruption::give_up) {
        const OwedTeardown owed = std::move(owed_.back());
        owed_.pop_back();
        tear_down(owed.job, owed.jobinfo, "", true);
    }
    if (!leaked.empty())
        for (const Inventory::Entry& entry : holdings())
            add_new(result_.left, {name_of(entry)});
    if (goes_on())
        find_files_left();
}

/// Only a file that is named after a run, or is a temporary one, cannot be meant to stay.
void DrillContext::find_files_left() {
    for (const Effect& file : std::exchange(new_files_, {})) {
        const bool is_of_a_run = std::ranges::any_of(runs_, [&](const JobRecord& run) {
            constexpr std::size_t telling_digits = 5;
            const std::string id = std::to_string(run.job_id());
            return file.text.contains(to_string(run.sluid())) ||
                   (id.size() >= telling_digits && file.text.contains(id));
        });
        if (std::error_code unknown; !std::filesystem::exists(file.text, unknown))
            continue;
        if (file.text.starts_with("/tmp/lua_") && std::remove(file.text.c_str()) == 0)
            warn({"file-left",
                  "A temporary file outlasts the call that made it, at least if that is killed.",
                  file.place, "Keep it in the folder that sluarun.scratch() gives."});
        else if (is_of_a_run)
            warn({"file-left",
                  "A file that is named after the job is still there after its teardown.",
                  file.place, "Remove it in the teardown, also in one that has no jobinfo."});
    }
}

void DrillContext::warn(const Warning& warning) {
    const std::lock_guard lock(mutex_);
    add_new(report_.warnings, {warning});
}

void DrillContext::give_up(const std::string& cause, const std::string& mend) {
    if (goes_on())
        warn({"drill-skipped", formatted("A drill could not run: {}.", cause), source_.place(0),
              mend});
    skip(cause);
}

void DrillContext::fail(const std::string& cause) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(result_.verdict, DrillResult::Grade::failed) != DrillResult::Grade::failed)
        result_.message = circumstance_ + cause;
}

void DrillContext::skip(std::string cause) {
    if (goes_on())
        result_ = {.verdict = DrillResult::Grade::skipped, .message = std::move(cause)};
}

bool DrillContext::goes_on() const {
    const std::lock_guard lock(mutex_);
    return result_.verdict == DrillResult::Grade::survived && interruption() == Interruption::none;
}

} // namespace sluarun::cli
