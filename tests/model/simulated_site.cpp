#include "tests/model/simulated_site.hpp"

#include "protocol/kinds/switch/contract.hpp"

#include <gtest/gtest.h>

namespace sluarun::test {

using namespace std::chrono_literals;
namespace function = switch_function;

Result<> SimulatedSite::commit(const JournalChanges& changes) {
    if (Simulation::current().fault_one_in(100))
        return Error{"the disk is full"};
    for (const auto& [sluid, run] : changes.runs) {
        const auto kept = std::ranges::find(journal.runs, sluid,
                                            [](const StoredRun& one) { return one.summary.sluid; });
        if (run)
            (kept == journal.runs.end() ? journal.runs.emplace_back() : *kept) = *run;
        else if (kept != journal.runs.end())
            journal.runs.erase(kept);
    }
    for (const auto& [role, script] : changes.scripts)
        journal.scripts[role] = script;
    return {};
}

class SimulatedChildren::Process final : public CallProcess {
public:
    explicit Process(SimulatedChildren& owner) : owner_(owner), site_(owner.site_) {}

    bool usable() const override { return !pending_ && !is_used_up_; }

    void call(forkserver::CallTask task, const Script& script, CallHandlers handlers) override {
        done_ = std::move(handlers.done);
        is_used_up_ = task.last;
        const std::string& text = script.source.text;
        if (task.invocation.function.empty())
            return load(text);
        EXPECT_TRUE(text.starts_with("whole") || text.starts_with("slow")) << "a bad edit serves";
        if (chance_.fault_one_in(40))
            return end({}, Outcome::of(Ending::not_run));
        if (site_.module_is_empty)
            return end(1ms, Outcome::of(Ending::undefined));
        if (task.invocation.function == function::health)
            return site_.has_outage
                       ? fail_in_outage()
                       : end(duration(), {.ending = Ending::returned, .code = slurm_success});
        sluid_ = std::get<JobRecord>(task.invocation.arguments.at(0)).sluid();
        EXPECT_TRUE(owner_.in_a_call_.insert(sluid_).second) << "two calls of one run overlap";
        task.invocation.function == function::job_start ? set_up() : tear_down();
    }

    void stop(Ending ending, std::string message) override {
        if (pending_ && !chance_.one_in(4)) // Or its result came first.
            end(chance_.up_to(1s), Outcome::of(ending, std::move(message)));
    }

private:
    void load(std::string_view text) {
        Dictionary functions{{std::string(function::job_start), 1}};
        if (!text.starts_with("cut off"))
            functions.emplace_back(function::job_complete, 2);
        if (site_.can_wait)
            functions.emplace_back(function::health, 3);
        if (is_used_up_)
            end(1ms, {.ending = Ending::returned});
        else if (text.starts_with("hanging"))
            hang();
        else if (text.starts_with("broken"))
            end(1ms, Outcome::of(Ending::load_failed, "syntax error"));
        else
            end(text.starts_with("slow") ? 2s : 1ms,
                {.ending = Ending::returned,
                 .value = site_.module_is_empty ? Dictionary() : functions});
    }

    void set_up() {
        site_.on_setup(sluid_);
        is_setup_ = true;
        const auto returned = [](int code, Jobinfo jobinfo) {
            return Outcome{.ending = Ending::returned,
                           .code = code,
                           .response = *encode_start_response({.jobinfo = std::move(jobinfo)})};
        };
        EXPECT_FALSE(site_.cut_off.contains(sluid_))
            << "a setup that was cut off is repeated without a teardown";
        if (site_.has_outage)
            return fail_in_outage();
        if (site_.can_wait && chance_.fault_one_in(5))
            return end(duration(), returned(later_code, {}));
        if (chance_.fault_one_in(15))
            return end(duration(), returned(slurm_error, {}));
        site_.fabric.insert(sluid_);
        if (chance_.fault_one_in(15))
            hang();
        else if (chance_.fault_one_in(8))
            end(duration(), Outcome::of(chance_.one_in(2) ? Ending::error : Ending::signalled));
        else
            end(duration(), returned(slurm_success, Value(to_string(sluid_))));
    }

    void tear_down() {
        site_.on_teardown(sluid_);
        const std::array failures{Outcome{.ending = Ending::returned, .code = slurm_error},
                                  Outcome{.ending = Ending::returned, .code = slurm_eagain},
                                  Outcome::of(Ending::lost)};
        if (site_.has_outage)
            fail_in_outage();
        else if (site_.can_wait && chance_.fault_one_in(8))
            end(duration(), {.ending = Ending::returned, .code = later_code});
        else if (chance_.fault_one_in(15))
            hang();
        else if (chance_.fault_one_in(8))
            end(duration(), failures.at(chance_.below(failures.size())));
        else
            end(duration(), {.ending = Ending::returned, .code = slurm_success}, true);
    }

    void fail_in_outage() {
        if (chance_.one_in(2))
            return hang();
        end(duration(), {.ending = Ending::returned,
                         .code = slurm_error,
                         .response = *encode_start_response({})});
    }

    Duration duration() { return chance_.up_to(chance_.one_in(3) ? 2s : 20ms); }
    void hang() { end(owner_.timeout_, Outcome::of(Ending::timed_out)); }

    /// Replaces any earlier end.
    void end(Duration delay, Outcome outcome, bool frees = false) {
        outcome.elapsed = delay;
        pending_ = std::make_shared<int>();
        chance_.after(delay, pending_, [this, outcome = std::move(outcome), frees] {
            pending_.reset();
            is_used_up_ = is_used_up_ || outcome.ending != Ending::returned;
            owner_.in_a_call_.erase(sluid_);
            if (is_setup_ && outcome.ending != Ending::returned)
                site_.cut_off.insert(sluid_);
            if (frees) {
                site_.fabric.erase(sluid_);
                site_.cut_off.erase(sluid_);
            }
            std::exchange(done_, nullptr)(outcome);
        });
    }

    SimulatedChildren& owner_;
    SimulatedSite& site_;
    Simulation& chance_ = Simulation::current();
    Sluid sluid_ = Sluid::none;
    bool is_used_up_ = false;
    bool is_setup_ = false;
    std::shared_ptr<int> pending_;
    std::function<void(Outcome)> done_;
};

SimulatedChildren::SimulatedChildren(SimulatedSite& site, Duration timeout)
    : site_(site), timeout_(timeout) {}
SimulatedChildren::~SimulatedChildren() = default;

CallProcess* SimulatedChildren::take() {
    Simulation& simulation = Simulation::current();
    if (problem_.empty() && simulation.fault_one_in(80)) {
        problem_ = "cannot fork";
        simulation.after(simulation.up_to(12s), alive_, [this] {
            problem_.clear();
            on_available();
        });
    }
    return problem_.empty() ? processes_.emplace_back(std::make_shared<Process>(*this)).get()
                            : nullptr;
}

} // namespace sluarun::test
