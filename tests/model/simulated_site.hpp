// What outlives a supervisor: the fabric, the journal's disk, and a script that sets up the one.
#pragma once

#include "runner/supervisor/calls/child_supply.hpp"
#include "runner/supervisor/switch/journal/journal_store.hpp"
#include "tests/model/simulation.hpp"

#include <array>
#include <set>

namespace sluarun::test {

/// A script's text begins with one of these.
inline constexpr std::array script_forms{"whole", "slow", "hanging", "broken", "cut off"};

struct SimulatedSite final : JournalStore {
    Result<> commit(const JournalChanges& changes) override;

    JournalContent journal;
    std::set<Sluid> fabric;
    bool module_is_empty = false; // The script's functions come from it.
    bool can_wait = false;        // The script has sluarun_health, and may return sluarun.LATER.
    bool has_outage = false;
    std::set<Sluid> cut_off; // And not torn down since.

    // Told as each call begins.
    std::function<void(Sluid)> on_setup;
    std::function<void(Sluid)> on_teardown;
};

/// Runs calls against the site, with every ending that a child can have.
class SimulatedChildren final : public ChildSupply {
public:
    SimulatedChildren(SimulatedSite& site, Duration timeout);
    ~SimulatedChildren();

    CallProcess* take() override;
    void release(CallProcess& /*child*/) override {}
    void demand(std::size_t /*waiting*/) override {}
    const std::string& problem() const override { return problem_; }

private:
    class Process;

    SimulatedSite& site_;
    Duration timeout_;
    std::string problem_;
    std::set<Sluid> in_a_call_;
    std::vector<std::shared_ptr<Process>> processes_;
    std::shared_ptr<int> alive_ = std::make_shared<int>();
};

} // namespace sluarun::test
