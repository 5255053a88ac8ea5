#include "runner/supervisor/switch/waiting/fabric_health.hpp"

#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/kinds/switch/owner_text.hpp"

namespace sluarun {
namespace {

using namespace std::chrono_literals;

constexpr Duration poll_interval = 2s;

/// An edit may have removed the function, and nothing would then end the outage.
bool says_yes(const Outcome& health) {
    return is_healthy(health) || health.ending == Ending::undefined;
}

/// The runner's own trouble says nothing about the fabric.
bool says_no(const Outcome& health) {
    return !says_yes(health) && health.ending != Ending::not_run && health.ending != Ending::lost;
}

} // namespace

void FabricHealth::judge_failure(Clock::time_point began, std::shared_ptr<CallObserver> observer,
                                 Verdict verdict) {
    // A call that hangs fails only at its deadline, when the fabric may be back.
    if (outage_ || began < outage_ended_)
        return verdict(true);
    if (!script_.good() || !script_.good()->facts.defines(switch_function::health))
        return verdict(false);
    unjudged_.push_back({std::move(observer), std::move(verdict)});
    diagnose();
}

void FabricHealth::ask(std::shared_ptr<CallObserver> observer, std::function<void(Outcome)> done) {
    const Duration timeout = std::min(settings_.timeout, longest_health_call);
    script_.submit(
        {.call = {.invocation = {ScriptKind::switch_script, std::string(switch_function::health)},
                  .urgent = true,
                  .timeout = timeout},
         .observer = std::move(observer),
         .deadline = Clock::now() + longest_health_call,
         .needs_slot = false,
         .done = std::move(done)});
}

void FabricHealth::diagnose() {
    if (!being_judged_.empty() || unjudged_.empty())
        return;
    being_judged_ = std::exchange(unjudged_, {});
    ask(being_judged_.front().observer, [this](const Outcome& health) { diagnosed(health); });
}

void FabricHealth::diagnosed(const Outcome& health) {
    std::vector<Failure> judged = std::exchange(being_judged_, {});
    const bool is_outage = says_no(health);
    if (is_outage) {
        judged.append_range(std::exchange(unjudged_, {}));
        outage_ = {.since = Clock::since_1970().count()};
        note_reason(health);
        log_.note(
            LogLevel::error,
            formatted("an outage has begun, so setups and teardowns wait: {}", outage_->reason));
        poll_soon();
        on_change();
    }
    for (const Failure& failure : judged)
        failure.verdict(is_outage);
    diagnose();
}

/// A question that hangs does not put off the next.
void FabricHealth::poll_soon() {
    timer_.start(poll_interval, [this] {
        poll_soon();
        if (!is_paused())
            ask(nullptr, [this, last_end = outage_ended_](const Outcome& health) {
                if (last_end == outage_ended_)
                    polled(health);
            });
    });
}

void FabricHealth::polled(const Outcome& health) {
    if (says_no(health))
        note_reason(health);
    if (!says_yes(health))
        return;
    log_.note(LogLevel::info, formatted("the outage has ended after {} s",
                                        (Clock::since_1970().count() - outage_->since) / 1000));
    outage_.reset();
    outage_ended_ = Clock::now();
    timer_.cancel();
    on_change();
}

void FabricHealth::note_reason(const Outcome& health) {
    constexpr std::size_t longest = 1024;
    outage_->reason = formatted(
        "{} {}{}", switch_function::health,
        health.ending == Ending::error || health.ending == Ending::load_failed ? "failed: " : "",
        cut_to(describe(health), longest));
    words_for_owner_ = sluarun::words_for_owner(health);
}

} // namespace sluarun
