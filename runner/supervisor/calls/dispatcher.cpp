#include "runner/supervisor/calls/dispatcher.hpp"

#include "protocol/base/text.hpp"

namespace sluarun {
namespace {

// Longer than it takes to replace a fork server that has stopped.
constexpr Duration least_wait_in_slot = std::chrono::seconds(10);

CallTag tag_of(CallId id, const Call& call) {
    CallTag tag{id, call.invocation.function, call.job_id, call.sluid};
    for (const Argument& argument : call.invocation.arguments)
        if (const auto* job = std::get_if<JobRecord>(&argument)) {
            tag.cluster = job->text("cluster");
            tag.user_name = job->text("user_name");
        }
    return tag;
}

Outcome state_has_gone() {
    return Outcome::not_run(NotRun::state_lost, "not run: its Lua state has gone");
}

bool is_watched(const CallOrder& order) {
    return order.observer && order.observer->watching();
}

/// A function may come from a module, which is read anew for each call and may be cut short.
Outcome failed_if_missing(Outcome outcome, const Script& script, std::string_view function) {
    if (outcome.ending == Ending::undefined && script.facts.defines(function)) {
        outcome.ending = Ending::load_failed;
        outcome.message = gone_missing(function);
    }
    return outcome;
}

} // namespace

Dispatcher::Dispatcher(Loop& loop, const Settings& settings, Log& log, ChildSupply& children)
    : loop_(loop), settings_(settings), log_(log), children_(children), queue_(settings.max_calls) {
    children_.on_available = [this] { advance(); };
}

CallId Dispatcher::submit(CallOrder&& order) {
    const CallId id = ++last_call_;
    CallTag tag = tag_of(id, order.call);
    Pending& call = calls_.try_emplace(id, loop_, std::move(order), std::move(tag)).first->second;
    keep_deadline(call);
    Resident* resident = resident_of(call);
    if (resident)
        resident->calls.push_back(id);
    if (!resident || resident->calls.size() == 1)
        enqueue(call);
    advance();
    return id;
}

void Dispatcher::enqueue(Pending& call) {
    call.stage = Stage::queued;
    if (!call.order.needs_slot)
        without_slot_.push_back(call.tag.call);
    else
        queue_.add(call.tag.call, call.order.call.urgent);
}

/// A step may end a call, and so lead here again. That must not nest once for each queued call.
void Dispatcher::advance() {
    if (std::exchange(advancing_, true))
        return;
    queue_.set_max_calls(settings_.max_calls);
    while (advance_one()) {
    }
    advancing_ = false;
    children_.demand(awaiting_child_.size());
}

void Dispatcher::without_starting(const std::function<void()>& act) {
    const bool was_advancing = std::exchange(advancing_, true);
    act();
    advancing_ = was_advancing;
    advance();
}

bool Dispatcher::advance_one() {
    const auto take_first = [this](std::deque<CallId>& ids, void (Dispatcher::*step)(Pending&)) {
        const auto found = calls_.find(ids.front());
        ids.pop_front();
        if (found != calls_.end())
            (this->*step)(found->second);
        return true;
    };
    if (!without_slot_.empty())
        return take_first(without_slot_, &Dispatcher::take_slot);
    if (const auto id = queue_.next()) {
        take_slot(calls_.at(*id));
        return true;
    }
    if (!obstacle().empty())
        return false;
    if (!with_script_.empty())
        return take_first(with_script_, &Dispatcher::find_child);
    if (awaiting_child_.empty())
        return false;

    Pending& call = calls_.at(awaiting_child_.begin()->second);
    auto script = call.order.script();
    CallProcess* child = script ? children_.take() : nullptr;
    if (child)
        run(call, *child, std::move(*script));
    else if (!script)
        conclude(call.tag.call, Outcome::of(Ending::load_failed, script.error().message));
    return child || !script;
}

void Dispatcher::take_slot(Pending& call) {
    call.stage = Stage::needs_script;
    call.since = Clock::now();
    if (!call.order.deadline) {
        call.order.deadline = Clock::now() + std::max(settings_.queue_timeout, least_wait_in_slot);
        keep_deadline(call);
    }
    if (call.order.await_script)
        call.order.await_script(call.tag.call);
    else
        script_is_ready(call.tag.call);
}

void Dispatcher::script_is_ready(CallId id) {
    with_script_.push_back(id);
    advance();
}

void Dispatcher::find_child(Pending& call) {
    Resident* resident = resident_of(call);
    const bool has_state = resident && resident->child && resident->child->usable();
    if (has_state) {
        // What an earlier call began is finished by its own version, if an edit has lost the rest.
        const auto script = call.order.script();
        const auto defines = [&](const Script& one) {
            return one.facts.defines(call.tag.function);
        };
        const bool is_same = script && (*script)->id == resident->script->id;
        if (is_same || !script || (defines(*resident->script) && !defines(**script)))
            return run(call, *std::exchange(resident->child, nullptr), resident->script);
    }
    if (resident)
        retire(*resident);
    if (call.order.call.needs_state && !has_state)
        conclude(call.tag.call, state_has_gone());
    else
        await_child(call);
}

void Dispatcher::await_child(Pending& call) {
    call.stage = Stage::needs_child;
    awaiting_child_.emplace(!call.order.call.urgent, call.tag.call);
}

void Dispatcher::keep_deadline(Pending& call) {
    if (call.order.deadline)
        call.limit.start(*call.order.deadline - Clock::now(), [this, &call] {
            const auto [why, cause] = cause_of_wait(call);
            conclude(call.tag.call,
                     Outcome::not_run(why, not_run_in_time(settings_.queue_timeout, cause)));
        });
}

std::pair<NotRun, std::string> Dispatcher::cause_of_wait(const Pending& call) const {
    if (call.stage <= Stage::queued)
        return {NotRun::no_slot, "it waited in the queue"};
    if (!obstacle().empty())
        return {NotRun::state_dir, std::string(obstacle())};
    if (call.stage == Stage::needs_script) {
        const auto script = call.order.script();
        return {NotRun::no_script,
                script ? "the script was still being read or tried" : script.error().message};
    }
    return {NotRun::no_child,
            children_.problem().empty() ? "no child was ready" : children_.problem()};
}

void Dispatcher::run(Pending& call, CallProcess& child, ScriptPointer script) {
    const CallId id = call.tag.call;
    const Call& wanted = call.order.call;
    const bool is_repeat = std::exchange(call.child, &child) != nullptr;
    awaiting_child_.erase({!wanted.urgent, id});
    call.stage = Stage::running;
    call.since = Clock::now();
    call.script = std::move(script);
    call.limit.cancel();
    if (!context_.cluster.empty())
        call.tag.cluster = context_.cluster;
    if (!is_repeat && call.order.starting)
        call.order.starting(*call.script);
    if (!is_repeat && is_watched(call.order))
        call.order.observer->show(CallStarted{call.tag.function, wanted.invocation.attempt});

    const auto watcher = [this, id]() -> CallObserver* {
        const auto found = calls_.find(id);
        const bool watched = found != calls_.end() && is_watched(found->second.order);
        return watched ? found->second.order.observer.get() : nullptr;
    };
    const bool last = wanted.resident == ResidentId::none || wanted.ends_resident;
    child.call(
        {wanted.invocation, context_, std::nullopt, last,
         wanted.timeout.value_or(settings_.timeout)},
        *call.script,
        {.output =
             [this, watcher, tag = call.tag](const OutputRecord& record) {
                 log_.record(tag, record);
                 if (CallObserver* observer = watcher())
                     observer->show(record);
             },
         .congested =
             [this, watcher] { return log_.congested() || (watcher() && watcher()->congested()); },
         .done = [this, id](Outcome outcome) { child_answered(id, std::move(outcome)); },
         .lender = call.order.lender});
}

void Dispatcher::child_answered(CallId id, Outcome outcome) {
    Pending& call = calls_.at(id);
    CallProcess& child = *call.child;
    const bool stays = child.usable();
    if (stays) {
        resident_of(call)->child = &child;
        resident_of(call)->script = call.script;
    }
    if (outcome.ending != Ending::not_run || call.stopped) {
        conclude(id, failed_if_missing(std::move(outcome), *call.script, call.tag.function));
    } else if (call.order.call.needs_state) {
        conclude(id, state_has_gone());
    } else {
        await_child(call);
        keep_deadline(call);
        advance();
    }
    if (!stays)
        children_.release(child);
}

bool Dispatcher::withdraw(CallId id, std::string message) {
    const auto found = calls_.find(id);
    if (found != calls_.end() && found->second.stage == Stage::running)
        return false;
    if (found != calls_.end())
        conclude(id, Outcome::not_run(NotRun::withdrawn, std::move(message)));
    return true;
}

void Dispatcher::cancel(CallId id) {
    if (withdraw(id, "cancelled"))
        return;
    Pending& call = calls_.at(id);
    call.stopped = true;
    call.child->stop(Ending::cancelled, "cancelled");
}

void Dispatcher::conclude(CallId id, Outcome outcome) {
    const auto node = calls_.extract(id);
    const Pending& call = node.mapped();
    const Call& wanted = call.order.call;
    queue_.remove(id, wanted.urgent);
    awaiting_child_.erase({!wanted.urgent, id});
    if (call.stage > Stage::queued && call.order.needs_slot)
        queue_.free_slot(wanted.urgent);
    if (Resident* resident = resident_of(call)) {
        std::erase(resident->calls, id);
        resident->ending = resident->ending || wanted.ends_resident;
        advance_resident(wanted.resident);
    }

    if (!call.order.is_inspection) {
        statistics_.add(wanted.invocation, outcome);
        on_ended(wanted, outcome);
    }
    log_.call_ended(call.tag, outcome);
    if (is_watched(call.order))
        call.order.observer->show(CallEnded{call.tag.function, wanted.invocation.attempt, outcome});
    call.order.done(std::move(outcome));
    advance();
}

Dispatcher::Resident* Dispatcher::resident_of(const Pending& call) {
    const ResidentId id = call.order.call.resident;
    return id == ResidentId::none ? nullptr : &residents_[id];
}

ResidentId Dispatcher::new_resident() {
    return ResidentId{++last_resident_};
}

void Dispatcher::end_resident(ResidentId id) {
    residents_[id].ending = true;
    advance_resident(id);
}

void Dispatcher::advance_resident(ResidentId id) {
    Resident& resident = residents_.at(id);
    if (!resident.calls.empty()) {
        if (Pending& next = calls_.at(resident.calls.front()); next.stage == Stage::behind_resident)
            enqueue(next);
    } else if (resident.ending) {
        retire(resident);
        residents_.erase(id);
    }
}

/// Lets a resident's child run its finalizers, under the usual deadline.
void Dispatcher::retire(Resident& resident) {
    CallProcess* child = std::exchange(resident.child, nullptr);
    if (child && child->usable())
        child->call({.context = context_, .timeout = settings_.timeout}, *resident.script,
                    {.done = [this, child](const Outcome&) { children_.release(*child); }});
    else if (child)
        children_.release(*child);
}

void Dispatcher::report(Status& status) const {
    statistics_.report(status);
    const Pending* stalled = nullptr;
    for (const auto& [id, call] : calls_) {
        // To queue for a while is normal. In its slot a call waits only if something is wrong.
        const Duration usual =
            call.stage <= Stage::queued ? settings_.queue_timeout : 2 * stall_after;
        if (call.stage == Stage::running)
            status.calls.push_back({id, call.tag.function, call.tag.job_id, call.tag.sluid,
                                    Clock::now() - call.since});
        else if (Clock::now() - call.since > usual && (!stalled || call.since < stalled->since))
            stalled = &call;
    }
    std::ranges::sort(status.calls, {}, &CallInFlight::call);
    status.queued += calls_.size() - status.calls.size();
    if (stalled)
        status.stalls.push_back(formatted("a call has not started after {:.0f} s: {}",
                                          to_seconds(Clock::now() - stalled->since),
                                          cause_of_wait(*stalled).second));
}

} // namespace sluarun
