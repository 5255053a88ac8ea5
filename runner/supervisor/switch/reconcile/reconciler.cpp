#include "runner/supervisor/switch/reconcile/reconciler.hpp"

#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"

namespace sluarun {
namespace {

using Standing = Finding::Standing;

/// Answers when the last teardown that holds a share of it has ended.
struct SharedReport {
    explicit SharedReport(RequesterPointer asker) : requester(std::move(asker)) {}

    void release() {
        if (--shares == 0 && requester)
            requester->answer(std::move(report));
    }

    RequesterPointer requester;
    ReconcileReport report;
    int shares = 1;
};

class OrphanTeardown final : public Requester {
public:
    OrphanTeardown(std::shared_ptr<SharedReport> shared, std::size_t finding)
        : shared_(std::move(shared)), finding_(finding) {
        ++shared_->shares;
    }

    bool watching() const override { return false; }
    bool congested() const override { return false; }
    void show(Progress) override {}
    void matched(Sluid) override {}

    void answer(Reply::Body body) override {
        Finding& finding = shared_->report.findings.at(finding_);
        if (const auto* result = std::get_if<CompleteResult>(&body)) {
            finding.torn_down = result->code == slurm_success;
            finding.message = result->message;
        } else if (const auto* refusal = std::get_if<reply::Refused>(&body)) {
            finding.message = refusal->message;
        }
        shared_->release();
    }

private:
    std::shared_ptr<SharedReport> shared_;
    std::size_t finding_;
};

/// The sluid tells when an entry began, unless it claims a time that has not come.
Clock::time_point beginning_of(const Inventory::Entry& entry) {
    const Duration age = std::chrono::system_clock::now() - creation_time(entry.sluid);
    return age >= Duration::zero() ? Clock::now() - age : Clock::time_point::min();
}

JobRecord job_named_by(const Finding& finding) {
    JobRecord job;
    job.set("job_id", finding.job_id);
    job.set("sluid", to_string(finding.sluid));
    job.set("nodes", finding.nodes);
    return job;
}

/// All that holds a part of the fabric, three lists in step.
struct Candidates {
    std::vector<OrphanCandidate> holders;
    std::vector<Finding> findings;
    std::vector<const Jobinfo*> jobinfos; // Of inventory entries.
    std::vector<Finding> foreign;
};

Candidates candidates_of(const RunTable& runs, const Result<Inventory>& inventory) {
    Candidates found;
    for (const auto& [serial, run] : runs.all()) {
        // In any other phase a run is already on its way to a teardown, or to an admin.
        if (const RunSummary& summary = run.stored.summary; run.life.phase == Phase::up) {
            found.holders.push_back(
                {summary.sluid, summary.job_id, summary.restart_count, run.began});
            found.findings.push_back({{}, summary.sluid, summary.job_id, summary.nodes});
            found.jobinfos.push_back(nullptr);
        }
    }
    if (!inventory)
        return found;
    for (const Inventory::Entry& entry : inventory->entries) {
        const Finding finding{Standing::foreign, entry.sluid, entry.job_id, entry.nodes, true};
        if (entry.sluid == Sluid::none) {
            found.foreign.push_back(finding);
        } else if (!runs.job_of(entry.sluid)) {
            found.holders.push_back({entry.sluid, entry.job_id, std::nullopt, beginning_of(entry)});
            found.findings.push_back(finding);
            found.jobinfos.push_back(&entry.jobinfo);
        }
    }
    return found;
}

} // namespace

Reconciler::Reconciler(Loop& loop, const Settings& settings, Log& log, SiteScript& script,
                       RunTable& runs, RunRequests& requests, Hosts& hosts)
    : settings_(settings), log_(log), script_(script), runs_(runs), requests_(requests),
      hosts_(hosts), detector_(settings.orphan_grace), timer_(loop) {}

void Reconciler::schedule() {
    if (settings_.reconcile_interval == Duration::zero() || timer_.pending())
        return;
    timer_.start(settings_.reconcile_interval, [this] {
        if (!hosts_.has_supplier())
            return;
        if (searches_.empty() && !runs_.waiting().has_obstacle())
            search({.apply = true}, nullptr);
        schedule();
    });
}

void Reconciler::follow_settings() {
    detector_.set_grace(settings_.orphan_grace);
    timer_.cancel();
    schedule();
}

void Reconciler::search(request::Reconcile request, RequesterPointer requester) {
    if (requester && !request.jobs && !hosts_.has_supplier())
        return requester->answer(
            reply::Refused{"no host supplies the live jobs: give them with --job FILE"});
    if (request.jobs) {
        if (const auto fits = check_list_size(request.jobs->jobs.size()); !fits)
            return requester->answer(fits.error());
        request.jobs->age = std::clamp<Duration>(request.jobs->age, {}, std::chrono::years(100));
    }
    searches_.push_back({std::move(request), std::move(requester), Clock::now()});
    if (searches_.size() == 1)
        begin();
}

void Reconciler::begin() {
    script_.source().refresh([this] {
        if (!script_.facts().defines(switch_function::inventory))
            return inventory_taken(Outcome::of(Ending::undefined));
        script_.source().submit(
            {.call = {.invocation = {ScriptKind::switch_script,
                                     std::string(switch_function::inventory)}},
             .deadline = Clock::now() + settings_.queue_timeout,
             .done = [this](const Outcome& outcome) { inventory_taken(outcome); }});
    });
}

void Reconciler::inventory_taken(const Outcome& outcome) {
    Search& search = searches_.front();
    search.inventory = read_inventory(outcome);
    inventory_problem_ = search.inventory ? "" : search.inventory.error().message;
    if (!search.inventory)
        log_.note(LogLevel::error, inventory_problem_);
    if (const auto& given = search.request.jobs) {
        compare(given->jobs, search.arrived - given->age);
        return finish();
    }
    hosts_.fetch_jobs([this, asked = Clock::now()](const std::optional<JobList>& list) {
        const std::string cause = "the host could not list its jobs, so nothing was reconciled";
        if (list)
            compare(list->jobs, asked);
        else if (const RequesterPointer& requester = searches_.front().requester)
            requester->answer(reply::Refused{cause});
        else
            log_.note(LogLevel::verbose, cause);
        finish();
    });
}

void Reconciler::compare(const std::vector<ListedJob>& jobs, Clock::time_point fetched) {
    Search& search = searches_.front();
    const auto shared = std::make_shared<SharedReport>(search.requester);
    ReconcileReport& report = shared->report;
    Candidates candidates = candidates_of(runs_, search.inventory);
    const auto verdicts = detector_.judge(candidates.holders, jobs, fetched);
    for (std::size_t index = 0; index < verdicts.size(); ++index) {
        if (!verdicts[index])
            continue;
        Finding& finding = report.findings.emplace_back(std::move(candidates.findings[index]));
        finding.verdict = *verdicts[index];
        if (finding.verdict == Standing::undecided)
            finding.message = finding.job_id == 0 ? "the entry has no job_id"
                                                  : "the job list is older than the run";
        if (finding.verdict == Standing::orphan && search.request.apply)
            tear_down(finding, candidates.jobinfos[index],
                      std::make_shared<OrphanTeardown>(shared, report.findings.size() - 1));
    }
    std::ranges::move(candidates.foreign, std::back_inserter(report.findings));

    if (search.inventory) {
        report.bad_nodes = search.inventory->bad_nodes;
        detector_.judge(report.bad_nodes, Clock::now());
        std::vector<BadNode> due;
        std::ranges::copy_if(report.bad_nodes, std::back_inserter(due), &BadNode::past_grace);
        if (search.request.apply)
            hosts_.report_bad_nodes(std::move(due));
    } else {
        report.inventory_problem = search.inventory.error().message;
    }
    shared->release();
}

void Reconciler::tear_down(const Finding& orphan, const Jobinfo* inventory_jobinfo,
                           const RequesterPointer& requester) {
    log_.note(LogLevel::info,
              formatted("JobId={} sluid={} is an orphan: its job is gone", orphan.job_id,
                        to_string(orphan.sluid)),
              {.job_id = orphan.job_id, .sluid = orphan.sluid});
    // Of several entries with one sluid, the first serves; the next search sees what is left.
    request::CompleteJob complete{.job = job_named_by(orphan)};
    if (inventory_jobinfo)
        complete.unrecorded = {.jobinfo = *inventory_jobinfo};
    requests_.complete(std::move(complete), requester);
}

void Reconciler::finish() {
    searches_.pop_front();
    if (!searches_.empty())
        begin();
}

} // namespace sluarun
