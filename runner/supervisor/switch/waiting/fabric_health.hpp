// Tells an outage from a call's own failure by asking the script's sluarun_health, and asks on
// until the outage is over.
#pragma once

#include "runner/supervisor/scripts/script_source.hpp"

namespace sluarun {

class FabricHealth {
public:
    using Verdict = std::function<void(bool is_outage)>;

    FabricHealth(Loop& loop, const Settings& settings, Log& log, ScriptSource& script)
        : settings_(settings), log_(log), script_(script), timer_(loop) {}

    /// An outage has begun or ended.
    Callback on_change;

    /// While this says yes, the end of an outage is not looked for.
    std::function<bool()> is_paused;

    /// For a call that began at `began` and has failed. `observer` may see the question being
    /// asked, until `verdict` is called.
    void judge_failure(Clock::time_point began, std::shared_ptr<CallObserver> observer,
                       Verdict verdict);

    const std::optional<Standstill>& outage() const { return outage_; }
    const std::string& words_for_owner() const { return words_for_owner_; }

private:
    struct Failure {
        std::shared_ptr<CallObserver> observer;
        Verdict verdict;
    };

    void ask(std::shared_ptr<CallObserver> observer, std::function<void(Outcome)> done);
    void diagnose();
    void diagnosed(const Outcome& health);
    void poll_soon();
    void polled(const Outcome& health);
    void note_reason(const Outcome& health);

    const Settings& settings_;
    Log& log_;
    ScriptSource& script_;

    std::vector<Failure> being_judged_;
    /// A yes that was asked for before they failed would prove nothing.
    std::vector<Failure> unjudged_;

    std::optional<Standstill> outage_;
    std::string words_for_owner_;
    Clock::time_point outage_ended_ = Clock::time_point::min();
    Timer timer_;
};

} // namespace sluarun
