#include "runner/cli/switch/drill_context.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/random.hpp"
#include "runner/cli/arguments/job_input.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/switch/warnings.hpp"

#include <thread>

namespace sluarun::cli {
namespace {

std::string name_of(const Inventory::Entry& entry) {
    return formatted("job {} holds {}", entry.job_id,
                     entry.jobinfo ? to_json(*entry.jobinfo) : "an entry without a jobinfo");
}

} // namespace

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

CallReport DrillContext::call(Client& client, const JobRecord& job, std::string_view function,
                              const Jobinfo& jobinfo) {
    return record(client, job, function != switch_function::job_start,
                  [&](JobDriver& driver) { driver.call(function, jobinfo); });
}

CallReport DrillContext::record(Client& client, const JobRecord& job, bool cleans_up,
                                const std::function<void(JobDriver&)>& act) {
    JobReport told{ScriptKind::switch_script, job};
    const Console muted(true);
    CallRecorder recorder(told, muted, setup_.settings(), false);
    JobDriver driver(client, told, recorder, cleans_up);
    act(driver);
    add_findings(told, setup_.settings(), source_, switch_call_warnings);
    const std::lock_guard lock(mutex_);
    // Sixteen calls at once on one machine say little about the time that one takes.
    std::erase_if(told.warnings, [](const Warning& warning) { return warning.id == "slow-call"; });
    add_new(report_.warnings, told.warnings);
    if (!told.unmocked.empty())
        fail("the mock does not cover: " + told.unmocked.front().text);
    return told.calls.back();
}

void DrillContext::owe(const JobRecord& job, const Jobinfo& jobinfo) {
    const std::lock_guard lock(mutex_);
    owed_.push_back({job, jobinfo});
}

SetupVerdict DrillContext::set_up(const JobRecord& job, std::string_view what, bool may_fail) {
    last_progress_ = std::chrono::steady_clock::now();
    Outcome outcome = call(client_, job, switch_function::job_start).outcome;
    // Each call that gets through renews the patience of those in a crowd.
    while (outcome.asks_for_later() && !may_fail && goes_on() &&
           std::chrono::steady_clock::now() - last_progress_.load() < setup_.settings().patience) {
        std::this_thread::sleep_for(with_jitter(std::chrono::seconds(1)));
        outcome = call(client_, job, switch_function::job_start).outcome;
    }
    last_progress_ = std::chrono::steady_clock::now();
    SetupVerdict verdict = judge_setup(outcome);
    if (!verdict.succeeded)
        verdict.jobinfo.reset();
    if (verdict.jobinfo || verdict.teardown_needed || outcome.ending == Ending::error ||
        outcome.asks_for_later())
        owe(job, verdict.jobinfo);
    if (!verdict.succeeded && !may_fail)
        fail(formatted("{} failed: {}", what, describe(outcome)));
    return verdict;
}

void DrillContext::tear_down(const JobRecord& job, const Jobinfo& jobinfo, std::string_view what,
                             bool may_fail) {
    bool succeeded = false;
    const Outcome outcome = record(client_, job, true, [&](JobDriver& driver) {
                                succeeded = driver.tear_down_with(jobinfo);
                            }).outcome;
    const std::lock_guard lock(mutex_);
    if (succeeded)
        std::erase_if(owed_, [&](const OwedTeardown& owed) {
            return owed.job.sluid() == job.sluid() && owed.jobinfo == jobinfo;
        });
    else if (!may_fail)
        fail(formatted("{} failed, which drains the nodes: {}", what, describe(outcome)));
}

bool DrillContext::kill_setup(const JobRecord& job, std::uint32_t before_effect) {
    const auto doomed = setup_.open(
        job.text("cluster"), {{"kill_in", switch_function::job_start}, {"kill_at", before_effect}});
    if (!doomed) {
        fail(doomed.error().message);
        return false;
    }
    const CallReport setup = call(**doomed, job, switch_function::job_start);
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

CallReport DrillContext::call_in_outage(const JobRecord& job, std::string_view function,
                                        const Jobinfo& jobinfo) {
    const auto cut_off = setup_.open(job.text("cluster"), {{"outage", true}});
    if (!cut_off) {
        fail(cut_off.error().message);
        return {};
    }
    // The drill judges what the script makes of its failures.
    const std::vector<Warning> warnings = report_.warnings;
    CallReport report = call(**cut_off, job, function, jobinfo);
    report_.warnings = warnings;
    if (function == switch_function::job_start)
        owe(job, switch_contract.passed(function, report.outcome)
                     ? judge_setup(report.outcome).jobinfo
                     : Jobinfo());
    return report;
}

std::optional<Outcome> DrillContext::ask_health(bool in_outage) {
    if (!source_.facts().defines(switch_function::health))
        return std::nullopt;
    return (in_outage ? call_in_outage(report_.job, switch_function::health)
                      : call(client_, report_.job, switch_function::health))
        .outcome;
}

std::vector<Inventory::Entry> DrillContext::inventory() {
    if (!has_inventory())
        return {};
    auto found = read_inventory(call(client_, report_.job, switch_function::inventory).outcome);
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
