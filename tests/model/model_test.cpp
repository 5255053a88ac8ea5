// Several hosts take several jobs through starts, completes, cancels, reused ids, edits, stalls and
// restarts. A seed fixes all that happens: there is no process, thread or clock.
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "tests/model/simulated_service.hpp"

#include <gtest/gtest.h>

#include <list>
#include <ranges>

namespace sluarun::test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t job_ids = 5;

/// One start of a job, as its controller sees it.
struct JobLife {
    JobRecord record;
    std::int64_t number = 0;
    bool has_ended = false;
    bool may_be_ended =
        false; // As when one of its starts was lost, which a controller takes for its end.
    std::set<Sluid> given; // By the starts that succeeded.
};

struct Asked {
    std::string what;
    SimulatedHost& host;
    RequestId id = 0;
    Clock::time_point made_at = Clock::now();
    bool is_cancelled = false;
    bool is_answered = false;
};

class Model {
public:
    Model(unsigned seed, std::map<std::string, int>& seen) : simulation_(seed), seen_(seen) {
        simulation_.script_text = "whole";
        site_->can_wait = seed % 2 == 1;
        site_->on_setup = [this](Sluid sluid) { check_setup(sluid); };
        site_->on_teardown = [this](Sluid sluid) { check_teardown(sluid); };
        for (int count = 0; count < 3; ++count)
            hosts_.emplace_back(settings_);
        simulation_.has_faults = false;
        start_service();
        simulation_.run_for(1s);
        simulation_.has_faults = true;
    }

    void step() {
        const std::uint32_t id = 1 + simulation_.below(job_ids);
        JobLife* life = latest_[id];
        const bool is_alive = life && !life->has_ended;
        if (const int roll = simulation_.below(100); roll < 35)
            start(is_alive ? *life : new_life(id));
        else if (roll < 62 && life)
            complete(*life);
        else if (roll < 76)
            cancel_one();
        else if (roll < 84)
            repeat_for_an_ended_job();
        else if (roll < 90)
            edit();
        else if (roll < 94)
            any_host().freeze(simulation_.up_to(15s));
        else if (roll < 98 && service_)
            retry_failed();
        else if (roll >= 98)
            kill_service();
        if (site_->can_wait && simulation_.one_in(site_->has_outage ? 15 : 60))
            note((site_->has_outage ^= true) ? "an outage begins" : "the outage ends");
        if (site_->can_wait && simulation_.one_in(is_paused_ ? 10 : 100))
            set_pause(!is_paused_);
        if (service_)
            check_counts();
        if (!service_ && simulation_.one_in(4))
            start_service();
        simulation_.run_for(simulation_.up_to(simulation_.one_in(4) ? 2s : 30ms));
    }

    /// Once every fault is mended and every job has ended, nothing may be left.
    void finish() {
        simulation_.has_faults = site_->module_is_empty = site_->has_outage = false;
        simulation_.script_text = "whole again";
        set_pause(false);
        if (!service_)
            start_service();
        simulation_.run_for(1min);
        for (const auto& [serial, run] : service_->runs.all())
            EXPECT_FALSE(run.life.phase == Phase::up &&
                         !told_up_.contains(run.stored.summary.sluid) &&
                         !left_to_orphan_search_.contains(run.stored.summary.sluid))
                << "a run stays up although every start of it was told that it failed";
        for (const auto& [id, life] : latest_)
            if (life && !life->has_ended)
                complete(*life);
        simulation_.run_for(1min);
        retry_failed();
        for (const auto& [serial, run] : service_->runs.all())
            if (left_to_orphan_search_.contains(run.stored.summary.sluid))
                request_teardown(run, false);
        simulation_.run_for(1min);
        EXPECT_EQ(site_->fabric.size(), 0) << "a teardown was lost";
        EXPECT_EQ(site_->journal.runs.size(), 0);
        EXPECT_TRUE(std::ranges::all_of(asked_, &Asked::is_answered)) << "a request got no answer";
        for (const SimulatedHost& host : hosts_)
            EXPECT_EQ(host.pending.entries().size(), 0);
    }

    /// What happened, up to the first failure.
    const std::string& history() const { return history_; }

private:
    void note(const std::string& event) {
        if (!::testing::Test::HasFailure())
            history_ +=
                formatted("{:.3f} {}\n", to_seconds(Clock::now().time_since_epoch()), event);
    }

    static std::string name_of(const JobLife& life) {
        return formatted("job {} (life {})", life.record.job_id(), life.number);
    }

    SimulatedHost& any_host() { return *std::next(hosts_.begin(), simulation_.below(3)); }

    JobLife& new_life(std::uint32_t id) {
        JobLife& life = *(latest_[id] = &lives_.emplace_back());
        life.record.set("job_id", id);
        life.record.set("nodes", formatted("n{}", simulation_.below(4)));
        life.number = std::ssize(lives_);
        if (jobs_tell_their_start_)
            life.record.set("submit_time", life.number);
        return life;
    }

    template <typename Answer, typename Check>
    void ask(const std::string& what, SimulatedHost& host, const Request::Body& body,
             const Check& check) {
        Asked& asked = asked_.emplace_back(Asked{what, host});
        note(what);
        const auto answer = [this, &asked, check](const Request& request, const Reply::Body& got) {
            EXPECT_FALSE(std::exchange(asked.is_answered, true)) << "a host is answered twice";
            const auto& result = std::get<Answer>(got);
            note(formatted("{}: {} for {} {}", asked.what, result.code, to_string(result.sluid),
                           result.message));
            simulation_.after({}, site_, [&asked, check, request, got] {
                check(asked, request, std::get<Answer>(got));
            });
        };
        asked.id = host.pending.add({.request = {.body = body}, .answer = answer});
    }

    void start(JobLife& life) {
        const Sluid spare{++last_sluid_};
        named_at_[spare] = Clock::now();
        const auto check = [this, &life, spare](Asked& asked, const Request& request,
                                                const StartResult& result) {
            ++seen_[formatted("start {}", to_string(result.ending))];
            // Its waiting, the silence before its client gives up, its call, and a stalled write.
            EXPECT_TRUE(site_->can_wait ||
                        Clock::now() - asked.made_at <
                            2 * settings_.queue_timeout + settings_.timeout + 4s);
            EXPECT_TRUE(asked.is_cancelled || life.has_ended ||
                        !result.message.starts_with("cancelled"))
                << "another's cancel ended a start";
            EXPECT_TRUE(result.code != slurm_success || result.jobinfo) << "a setup was skipped";
            if (result.ending == Ending::not_run)
                told_not_run_.insert(spare);
            if (result.code == slurm_success)
                told_up_.insert(result.sluid);
            life.may_be_ended |=
                result.ending == Ending::lost ||
                (result.ending == Ending::cancelled && !asked.host.pending.is_connected());
            if (result.code == slurm_success && !life.has_ended &&
                (!asked.is_cancelled || life.given.contains(result.sluid)))
                give(life, result.sluid);
            else if (result.is_owed_teardown() &&
                     (life.has_ended || result.code == slurm_success)) {
                life.may_be_ended = true;
                asked.host.pending.add({.request = {.body = withdrawal_of(request, result, true)}});
            }
        };
        ask<StartResult>(formatted("start {} as {}", name_of(life), to_string(spare)), any_host(),
                         request::StartJob{life.record, spare}, check);
    }

    void give(JobLife& life, Sluid sluid) {
        if (life.may_be_ended || left_to_orphan_search_.contains(sluid))
            return;
        EXPECT_FALSE(torn_down_.contains(sluid)) << "a job was given a run that is torn down";
        life.given.insert(sluid);
    }

    void complete(JobLife& life) {
        life.has_ended = true;
        SimulatedHost& host = any_host();
        host.pending.job_ended(life.record.job_id());
        const auto check = [this](Asked& asked, const Request&, const CompleteResult& result) {
            ++seen_[result.code == slurm_success ? "complete ok" : "complete failed"];
            EXPECT_TRUE(asked.is_cancelled || result.message != "cancelled")
                << "another's cancel ended a complete";
        };
        ask<CompleteResult>("complete " + name_of(life), host, request::CompleteJob{life.record},
                            check);
    }

    void cancel_one() {
        for (Asked& asked : asked_ | std::views::reverse)
            if (!asked.is_answered && simulation_.one_in(2)) {
                asked.is_cancelled = true;
                note("cancel " + asked.what);
                return asked.host.pending.cancel(asked.id);
            }
    }

    /// Only a job's own fields can show that such a request is stale.
    void repeat_for_an_ended_job() {
        if (lives_.empty() || !jobs_tell_their_start_)
            return;
        JobLife& life =
            *std::next(lives_.begin(), simulation_.below(static_cast<int>(lives_.size())));
        if (life.has_ended)
            simulation_.one_in(2) ? start(life) : complete(life);
    }

    void edit() {
        site_->module_is_empty = !site_->module_is_empty && simulation_.one_in(3);
        simulation_.script_text =
            formatted("{} {}", script_forms.at(simulation_.below(script_forms.size())), ++edits_);
        if (simulation_.one_in(6))
            simulation_.script_text.reset();
    }

    void request_teardown(const Run& run, bool only_if_owed) {
        JobRecord name;
        name.set("job_id", run.stored.summary.job_id);
        name.set("sluid", to_string(run.stored.summary.sluid));
        ask<CompleteResult>("retry " + to_string(run.stored.summary.sluid), any_host(),
                            request::CompleteJob{name, {}, only_if_owed}, [](const auto&...) {});
    }

    void retry_failed() {
        for (const auto& [serial, run] : service_->runs.all())
            if (run.life.phase == Phase::failed)
                request_teardown(run, true);
    }

    void set_pause(bool is_paused) {
        note((is_paused_ = is_paused) ? "pause" : "resume");
        if (service_)
            service_->runs.set_pause(is_paused ? std::optional(Standstill{}) : std::nullopt);
    }

    void check_counts() {
        std::map<std::string_view, std::uint64_t> listed;
        for (const auto& [serial, run] : service_->runs.all())
            listed[shown_state(run.stored.summary)] += run.life.phase == Phase::erasing ? 0 : 1;
        for (const auto& [state, count] : service_->runs.counts().by_state) {
            EXPECT_EQ(count, listed[state]) << state;
            seen_["run " + state] += count > 0 ? 1 : 0;
        }
    }

    void start_service() {
        service_.emplace(settings_, site_, is_paused_);
        for (SimulatedHost& host : hosts_)
            host.connect(*service_);
    }

    void kill_service() {
        if (!service_)
            return;
        ++seen_["restart"];
        note("the supervisor is killed");
        std::set<Sluid> unjournalled = site_->fabric;
        for (const StoredRun& kept : site_->journal.runs) {
            unjournalled.erase(kept.summary.sluid);
            // Runs go on while the journal is not written, which then does not know of their ends.
            if (kept.summary.state == RunState::up && is_past_up(kept.summary))
                left_to_orphan_search_.insert(kept.summary.sluid);
        }
        EXPECT_EQ(unjournalled.size(), 0) << "the journal lacks a run that is set up";
        service_.reset();
        for (SimulatedHost& host : hosts_) {
            excuse_late_requests(host);
            host.disconnect();
        }
    }

    /// The journal keeps neither which starts have a run nor when they were made. So after a
    /// restart an undo ends a run that another start shares, and only a job's own fields can show
    /// that another host's request is stale.
    void excuse_late_requests(const SimulatedHost& host) {
        for (const auto& [id, entry] : host.pending.entries()) {
            const Request::Body& body = entry.request.body;
            if (const auto* undo = std::get_if<request::Withdraw>(&body))
                latest_[undo->job_id]->may_be_ended = true;
            if (const auto* late = std::get_if<request::StartJob>(&body);
                late && !jobs_tell_their_start_)
                latest_[late->job.job_id()]->may_be_ended = true;
            if (const auto* late = std::get_if<request::CompleteJob>(&body);
                late && !jobs_tell_their_start_)
                latest_[late->job.job_id()]->may_be_ended = true;
        }
    }

    bool is_past_up(const RunSummary& kept) const {
        return std::ranges::none_of(service_->runs.all(), [&](const auto& entry) {
            return entry.second.stored.summary.sluid == kept.sluid &&
                   entry.second.life.phase <= Phase::up;
        });
    }

    /// A start that has joined another's run asks the next supervisor under that run's name.
    bool is_asked_for(Sluid sluid) const {
        for (const SimulatedHost& host : hosts_)
            for (const auto& [id, entry] : host.pending.entries())
                if (const auto* start = std::get_if<request::StartJob>(&entry.request.body);
                    start && start->spare_sluid == sluid)
                    return true;
        return false;
    }

    void check_setup(Sluid sluid) {
        note("setup of " + to_string(sluid));
        torn_down_.erase(sluid);
        EXPECT_FALSE(told_not_run_.contains(sluid) && !is_asked_for(sluid))
            << "a setup runs after its host heard 'not run'";
        EXPECT_FALSE(is_paused_) << "a setup begins in a pause";
        EXPECT_TRUE(site_->can_wait || Clock::now() - named_at_.at(sluid) <
                                           settings_.queue_timeout + stall_after + 1ms)
            << "a setup has outwaited queue-timeout";
    }

    void check_teardown(Sluid sluid) {
        note("teardown of " + to_string(sluid));
        EXPECT_FALSE(is_paused_) << "a teardown begins in a pause";
        torn_down_.insert(sluid);
        for (const auto& [id, life] : latest_)
            EXPECT_FALSE(life && !life->has_ended && !life->may_be_ended &&
                         life->given.contains(sluid))
                << "a live job is torn down";
    }

    Simulation simulation_;
    std::map<std::string, int>& seen_;
    const bool jobs_tell_their_start_ = simulation_.one_in(2);
    const Settings settings_{.script = "switch.lua",
                             .timeout = 4s,
                             .retry_interval = 1s,
                             .patience = 1h,
                             .max_calls = 1U + simulation_.below(4),
                             .max_queue = 1U * simulation_.below(4),
                             .queue_timeout = 5s,
                             .sync_timeout = 2s * (1 + simulation_.below(4))};
    const std::shared_ptr<SimulatedSite> site_ = std::make_shared<SimulatedSite>();
    std::list<SimulatedHost> hosts_;
    std::optional<SimulatedService> service_;

    std::string history_;
    std::list<JobLife> lives_;
    std::map<std::uint32_t, JobLife*> latest_;
    std::list<Asked> asked_;
    std::uint64_t last_sluid_ = 0;
    int edits_ = 0;
    bool is_paused_ = false;
    std::map<Sluid, Clock::time_point> named_at_;
    std::set<Sluid> torn_down_;
    std::set<Sluid> told_not_run_;
    std::set<Sluid> told_up_;
    std::set<Sluid> left_to_orphan_search_;
};

TEST(Model, NoTeardownIsLostNoLiveJobIsTornDownAndEveryRequestIsAnswered) {
    const char* wanted = std::getenv("SLUARUN_MODEL_SEEDS");
    const unsigned seeds = wanted ? parse_number<unsigned>(wanted).value() : 1000;
    std::map<std::string, int> seen;
    for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
        SCOPED_TRACE(formatted("seed {}", seed));
        Model model(seed, seen);
        for (int step = 0; step < 200; ++step)
            model.step();
        model.finish();
        EXPECT_FALSE(HasFailure()) << model.history();
    }
    for (const char* event : {"start returned", "start error", "start load_failed",
                              "start timed_out", "start cancelled", "start lost", "start not_run",
                              "complete ok", "complete failed", "restart", "run waiting"})
        EXPECT_GT(seen[event], 0) << "the model never reached: " << event;
    std::cout << ::testing::PrintToString(seen) << '\n';
}

} // namespace
} // namespace sluarun::test
