#include "runner/supervisor/calls/dispatcher.hpp"

#include "protocol/text.hpp"

namespace sluarun {
namespace {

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
    return Outcome::of(Ending::not_run, std::string(resident_has_gone));
}

bool is_watched(const Order& order) {
    return order.audience && order.audience->watching();
}

} // namespace

Dispatcher::Dispatcher(Loop& loop, const Settings& settings, Log& log, ForkServerOrigin origin)
    : loop_(loop), settings_(settings), log_(log),
      pool_(loop, settings, log, std::move(origin), [this] { advance(); }),
      queue_(settings.max_calls) {}

void Dispatcher::open(Descriptor calls_lock) {
    open_ = true;
    pool_.link().start(std::move(calls_lock));
    advance();
}

CallId Dispatcher::accept(Order&& order) {
    const CallId id = ++last_call_;
    CallTag tag = tag_of(id, order.call);
    Pending& call = calls_.try_emplace(id, loop_, std::move(order), std::move(tag)).first->second;
    if (Resident* resident = resident_of(call))
        resident->calls.push_back(id);
    return id;
}

void Dispatcher::proceed(CallId id, ScriptPointer script) {
    const auto found = calls_.find(id);
    if (found == calls_.end())
        return;
    Pending& call = found->second;
    call.script = std::move(script);
    call.stage = Stage::behind_resident;
    if (const Resident* resident = resident_of(call); !resident || resident->calls.front() == id)
        enqueue(call);
    advance();

    // Most calls never wait, and are spared the timer.
    if (calls_.contains(id) && call.stage == Stage::queued && call.order.expires)
        call.limit.start(settings_.queue_timeout, [this, id] {
            end(id, Ending::not_run,
                formatted("not run: it waited {} s in the queue (queue-timeout)",
                          to_seconds(settings_.queue_timeout)));
        });
}

void Dispatcher::enqueue(Pending& call) {
    call.stage = Stage::queued;
    queue_.add(call.tag.call, call.order.call.urgent);
}

void Dispatcher::advance() {
    if (!open_ || !may_start_calls())
        return;
    while (const auto id = queue_.next())
        take_slot(calls_.at(*id));
    while (!awaiting_child_.empty()) {
        Child* child = pool_.take();
        if (!child)
            break;
        run(calls_.at(awaiting_child_.extract(awaiting_child_.begin()).value().second), *child);
    }
    pool_.demand(awaiting_child_.size());
}

void Dispatcher::take_slot(Pending& call) {
    call.since = Clock::now();
    call.stage = Stage::needs_child;
    Resident* resident = resident_of(call);
    Child* child = resident ? std::exchange(resident->child, nullptr) : nullptr;
    const bool has_state = child && child->usable();
    if (has_state && child->script() == call.script->id)
        return run(call, *child);
    if (child)
        retire(*child);
    if (call.order.call.needs_state && !has_state)
        return conclude(call.tag.call, state_has_gone());
    if (Child* ready = awaiting_child_.empty() ? pool_.take() : nullptr)
        run(call, *ready);
    else
        await_child(call);
}

void Dispatcher::await_child(Pending& call) {
    const CallId id = call.tag.call;
    call.stage = Stage::needs_child;
    awaiting_child_.emplace(!call.order.call.urgent, id);
    call.limit.start(call.since + settings_.queue_timeout - Clock::now(), [this, id] {
        const std::string& cause = pool_.problem();
        end(id, Ending::not_run,
            "not run: " + (cause.empty() ? "no child was ready within queue-timeout" : cause));
    });
}

void Dispatcher::run(Pending& call, Child& child) {
    const CallId id = call.tag.call;
    const Call& wanted = call.order.call;
    const bool is_repeat = std::exchange(call.child, &child) != nullptr;
    call.stage = Stage::running;
    call.limit.cancel();
    if (!context_.cluster.empty())
        call.tag.cluster = context_.cluster;
    if (!is_repeat && call.order.starting)
        call.order.starting(*call.script);
    if (!is_repeat && is_watched(call.order))
        call.order.audience->show(CallStarted{call.tag.function, wanted.invocation.attempt});

    const auto watcher = [this, id]() -> Audience* {
        const auto found = calls_.find(id);
        const bool watched = found != calls_.end() && is_watched(found->second.order);
        return watched ? found->second.order.audience.get() : nullptr;
    };
    const bool last = wanted.resident == ResidentId::none || wanted.ends_resident;
    child.call(
        {wanted.invocation, context_, std::nullopt, last}, *call.script,
        {.output =
             [this, watcher, tag = call.tag](const OutputRecord& record) {
                 log_.record(tag, record);
                 if (Audience* audience = watcher())
                     audience->show(record);
             },
         .congested =
             [this, watcher] { return log_.congested() || (watcher() && watcher()->congested()); },
         .done = [this, id](Outcome outcome) { child_answered(id, std::move(outcome)); }});
}

void Dispatcher::child_answered(CallId id, Outcome outcome) {
    Pending& call = calls_.at(id);
    Child& child = *call.child;
    const bool stays = child.usable();
    if (stays)
        resident_of(call)->child = &child;
    if (outcome.ending != Ending::not_run || call.stopped) {
        conclude(id, std::move(outcome));
    } else if (call.order.call.needs_state) {
        conclude(id, state_has_gone());
    } else {
        await_child(call);
        advance();
    }
    if (!stays)
        pool_.release(child);
}

void Dispatcher::end(CallId id, Ending ending, std::string message) {
    const auto found = calls_.find(id);
    if (found == calls_.end())
        return;
    Pending& call = found->second;
    if (call.stage != Stage::running)
        return conclude(id, Outcome::of(ending == Ending::cancelled ? Ending::not_run : ending,
                                        std::move(message)));
    call.stopped = true;
    call.child->stop(ending, std::move(message));
}

void Dispatcher::conclude(CallId id, Outcome outcome) {
    const auto node = calls_.extract(id);
    const Pending& call = node.mapped();
    const Call& wanted = call.order.call;
    queue_.remove(id, wanted.urgent);
    awaiting_child_.erase({!wanted.urgent, id});
    if (call.stage >= Stage::needs_child)
        queue_.free_slot(wanted.urgent);
    if (Resident* resident = resident_of(call)) {
        std::erase(resident->calls, id);
        resident->ending = resident->ending || wanted.ends_resident;
        advance_resident(wanted.resident);
    }

    if (call.order.counted) {
        statistics_.add(outcome);
        on_ended(wanted, outcome);
    }
    log_.call_ended(call.tag, outcome);
    if (is_watched(call.order))
        call.order.audience->show(CallEnded{call.tag.function, wanted.invocation.attempt, outcome});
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
    const Resident& resident = residents_.at(id);
    if (!resident.calls.empty()) {
        if (Pending& next = calls_.at(resident.calls.front()); next.stage == Stage::behind_resident)
            enqueue(next);
    } else if (resident.ending) {
        if (resident.child)
            retire(*resident.child);
        residents_.erase(id);
    }
}

/// Lets a resident run its finalizers, under the usual deadline.
void Dispatcher::retire(Child& child) {
    if (child.usable())
        child.call({.context = context_}, {.id = child.script()},
                   {.done = [this, &child](const Outcome&) { pool_.release(child); }});
    else
        pool_.release(child);
}

void Dispatcher::report(Status& status) const {
    statistics_.report(status);
    for (const auto& [id, call] : calls_)
        if (call.stage == Stage::running)
            status.calls.push_back({id, call.tag.function, call.tag.job_id, call.tag.sluid,
                                    Clock::now() - call.since});
    std::ranges::sort(status.calls, {}, &CallInFlight::call);
    status.queued += calls_.size() - status.calls.size();
}

} // namespace sluarun
