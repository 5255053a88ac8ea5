#include "runner/cli/drill/trial.hpp"

#include "protocol/json.hpp"
#include "protocol/text.hpp"
#include "runner/cli/life/life.hpp"
#include "runner/cli/terminal/wording.hpp"
#include "runner/cli/warnings/call_warnings.hpp"

#include <thread>

namespace sluarun::cli {
namespace {

std::string name_of(const Inventory::Entry& entry) {
    return formatted("job {} holds {}", entry.job_id,
                     entry.jobinfo ? to_json(*entry.jobinfo) : "an entry without a jobinfo");
}

} // namespace

Trial::Trial(const Stage& stage, Client& client, const Source& source, Story& story)
    : stage_(stage), client_(client), source_(source), story_(story) {
    for (const Inventory::Entry& entry : inventory())
        if (entry.sluid == Sluid::none)
            there_before_.push_back(name_of(entry));
}

JobRecord Trial::new_run(std::uint32_t neighbour) {
    JobRecord job = neighbour == 0 ? story_.job : neighbour_of(story_.job, neighbour);
    job.set("sluid", to_string(client_.make_sluid()));
    return runs_.emplace_back(std::move(job));
}

CallStory Trial::call(Client& client, const JobRecord& job, std::string_view function,
                      const Jobinfo& jobinfo, std::uint32_t attempt) {
    Life life(client, {job},
              {.keeps_output = false, .cleans_up = function != switch_function::job_start});
    life.call(function, jobinfo, attempt);
    Story told = life.story();
    add_findings(told, stage_.settings(), source_);

    const std::lock_guard lock(mutex_);
    // Sixteen calls at once on one machine say little about the time that one takes.
    std::erase_if(told.warnings, [](const Warning& warning) { return warning.id == "slow-call"; });
    add_new(story_.warnings, told.warnings);
    if (!told.unmocked.empty())
        fail("the mock does not cover: " + told.unmocked.front().text);
    return told.calls.back();
}

void Trial::owe(const JobRecord& job, const Jobinfo& jobinfo) {
    const std::lock_guard lock(mutex_);
    debts_.push_back({job, jobinfo});
}

SetupVerdict Trial::set_up(const JobRecord& job, std::string_view what, bool may_fail) {
    const Outcome outcome = call(client_, job, switch_function::job_start).outcome;
    SetupVerdict verdict = judge_setup(outcome);
    if (!verdict.succeeded)
        verdict.jobinfo.reset();
    if (verdict.jobinfo || verdict.teardown_needed || outcome.ending == Ending::error)
        owe(job, verdict.jobinfo);
    if (!verdict.succeeded && !may_fail)
        fail(formatted("{} failed: {}", what, describe(outcome)));
    return verdict;
}

void Trial::tear_down(const JobRecord& job, const Jobinfo& jobinfo, std::string_view what,
                      bool may_fail) {
    const Settings& settings = stage_.settings();
    const bool is_retried = source_.facts().affirms(switch_function::block_job_complete);
    Outcome outcome;
    for (std::uint32_t attempt = 1;; ++attempt) {
        outcome = call(client_, job, switch_function::job_complete, jobinfo, attempt).outcome;
        if (judge_teardown(outcome) != slurm_eagain || !is_retried || attempt > settings.retries ||
            interruption() == Interruption::give_up)
            break;
        std::this_thread::sleep_for(settings.retry_interval);
    }
    const std::lock_guard lock(mutex_);
    if (judge_teardown(outcome) == slurm_success)
        std::erase_if(debts_, [&](const Debt& debt) {
            return debt.job.sluid() == job.sluid() && debt.jobinfo == jobinfo;
        });
    else if (!may_fail)
        fail(formatted("{} failed, which drains the nodes: {}", what, describe(outcome)));
}

bool Trial::kill_setup(const JobRecord& job, std::uint32_t before_effect) {
    const auto doomed = stage_.open(job.text("cluster"), before_effect);
    if (!doomed) {
        fail(doomed.error().message);
        return false;
    }
    const CallStory setup = call(**doomed, job, switch_function::job_start);
    const std::optional<Sighting>& effect = setup.seen.killed_before;
    owe(job, setup.seen.lost_jobinfo.value_or(Jobinfo()));
    if (effect)
        circumstance_ =
            formatted("killed at {}, before \"{}\": ", effect->place, shortened(effect->text, 60));
    else if (setup.seen.lost_jobinfo)
        circumstance_ = "killed just before it returned: ";
    else if (circumstance_.clear(); setup.outcome.ending != Ending::signalled)
        fail("the setup failed: " + describe(setup.outcome));
    return effect.has_value();
}

std::vector<Inventory::Entry> Trial::inventory() {
    if (!has_inventory())
        return {};
    auto found = read_inventory(call(client_, story_.job, switch_function::inventory).outcome);
    if (found)
        return std::move(found->entries);
    fail("the inventory failed: " + found.error().message);
    return {};
}

/// Null for all that this drill did not cause, which on a real fabric belongs to real jobs.
const JobRecord* Trial::run_of(const Inventory::Entry& entry) const {
    const auto found = std::find_if(runs_.rbegin(), runs_.rend(), [&](const JobRecord& run) {
        if (entry.sluid != Sluid::none)
            return entry.sluid == run.sluid();
        return entry.job_id == run.job_id() &&
               !std::ranges::contains(there_before_, name_of(entry));
    });
    return found == runs_.rend() ? nullptr : &*found;
}

std::vector<Inventory::Entry> Trial::holdings(const JobRecord* run) {
    std::vector<Inventory::Entry> entries = inventory();
    std::erase_if(entries, [&](const Inventory::Entry& entry) {
        const JobRecord* owner = run_of(entry);
        return !owner || (run && owner->sluid() != run->sluid());
    });
    return entries;
}

void Trial::settle() {
    const std::vector<Inventory::Entry> leaked = holdings();
    for (const Inventory::Entry& entry : leaked) {
        fail("it leaked");
        add_new(result_.leaked, {name_of(entry)});
        if (entry.jobinfo)
            owe(*run_of(entry), entry.jobinfo);
    }
    // An inventory that lists nothing is trusted. Otherwise each jobinfo gets its teardown.
    if (has_inventory() && result_.verdict != DrillResult::Verdict::failed)
        debts_.clear();
    while (!debts_.empty() && interruption() != Interruption::give_up) {
        const Debt debt = std::move(debts_.back());
        debts_.pop_back();
        tear_down(debt.job, debt.jobinfo, "", true);
    }
    if (!leaked.empty())
        for (const Inventory::Entry& entry : holdings())
            add_new(result_.left, {name_of(entry)});
}

void Trial::fail(const std::string& cause) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(result_.verdict, DrillResult::Verdict::failed) !=
        DrillResult::Verdict::failed)
        result_.message = circumstance_ + cause;
}

void Trial::skip(std::string cause) {
    if (goes_on())
        result_ = {.verdict = DrillResult::Verdict::skipped, .message = std::move(cause)};
}

bool Trial::goes_on() const {
    const std::lock_guard lock(mutex_);
    return result_.verdict == DrillResult::Verdict::survived &&
           interruption() == Interruption::none;
}

} // namespace sluarun::cli
