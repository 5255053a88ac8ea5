#include "client/hres/context.hpp"

#include "protocol/base/text.hpp"

namespace sluarun::hres {

Context::Context(std::shared_ptr<Caller> caller, Resource resource, MaintenanceHooks hooks)
    : caller_(std::move(caller)), resource_(std::move(resource)), hooks_(std::move(hooks)),
      shared_(caller_->client().new_resident()), maintainer_(caller_->client().new_resident()) {}

void Context::create(Done done) {
    auto created = [this, self = shared_from_this(),
                    done = std::move(done)](const Verdict& verdict, const Outcome& outcome) {
        const bool accepted = verdict.ok() || starts_disabled(verdict);
        has_state_ = accepted && outcome.ending == Ending::returned;
        if (!has_state_)
            caller_->client().end_resident(shared_);
        done(verdict);
    };
    call_apart({.invocation = layers_invocation(function::create_context, resource_),
                .resident = shared_,
                .urgent = !urgent_.empty()},
               std::move(created));
}

void Context::disable_layers() {
    for (Layer& layer : resource_.layers)
        layer.disabled = true;
}

void Context::call_apart(Call call, Judged done) {
    caller_->call(resource_.name, resource_.config, std::move(call), std::move(done));
}

void Context::call_shared(Call call, Judged done) {
    call.resident = shared_;
    auto& queue = call.urgent ? urgent_ : ordinary_;
    queue.push_back({std::move(call), std::move(done)});
    serve_next();
}

void Context::serve_next() {
    if (serving_ || (urgent_.empty() && ordinary_.empty()))
        return;
    serving_ = true;
    const auto take_next = [this, self = shared_from_this()](const Verdict& creation) {
        auto& queue = urgent_.empty() ? ordinary_ : urgent_;
        Waiting next = std::move(queue.front());
        queue.pop_front();
        serve(std::move(next), creation);
    };
    if (has_state_)
        take_next({});
    else
        create(take_next);
}

void Context::serve(Waiting next, const Verdict& creation) {
    // Only once, or a child that always dies when idle would never get the call.
    next.call.needs_state = has_state_ && !next.is_repeat;
    auto served = [this, self = shared_from_this(), next](const Verdict& verdict,
                                                          const Outcome& outcome) {
        const bool had_gone = outcome.why_not_run == NotRun::state_lost;
        has_state_ = has_state_ && !had_gone && !took_the_child(outcome);
        serving_ = false;
        if (had_gone)
            (next.call.urgent ? urgent_ : ordinary_).push_front({next.call, next.done, true});
        else
            next.done(verdict, outcome);
        serve_next();
    };
    // Without its globals a pre-run would probably raise, and so get the job held.
    if (!has_state_ && next.call.invocation.function == function::prerun)
        return served(caller_->refuse(code::remote_fail, resource_.name,
                                      "the context cannot be created: " + creation.message),
                      {});
    call_apart(std::move(next.call), std::move(served));
}

void Context::maintain() {
    if (stopping_ || resource_.maintenance_cycle <= Duration::zero())
        return;
    if (hooks_.layers)
        resource_.layers = hooks_.layers(resource_.name);
    maintaining_ = true;
    const auto due = std::chrono::steady_clock::now() + resource_.maintenance_cycle;
    call_apart(
        {.invocation = layers_invocation(function::maintenance, resource_),
         .resident = maintainer_},
        [this, self = shared_from_this(), due](const Verdict& verdict, const Outcome& outcome) {
            maintained(verdict, outcome);
            if (stopping_)
                return std::exchange(stopped_, nullptr)();
            caller_->client().after(due - std::chrono::steady_clock::now(),
                                    [weak = weak_from_this()] {
                                        if (const auto context = weak.lock())
                                            context->maintain();
                                    });
        });
}

void Context::maintained(const Verdict& verdict, const Outcome& outcome) {
    maintaining_ = false;
    if (outcome.elapsed > resource_.maintenance_timeout)
        caller_->log(LogLevel::verbose, resource_.name,
                     formatted("maintenance took {:.3f} s, which is over its maintenance_timeout",
                               to_seconds(outcome.elapsed)));
    const std::vector<LayerChange> changes = layer_changes(resource_.layers, outcome);
    for (const LayerChange& change : changes)
        resource_.layers[change.index].disabled = change.disabled;
    if (hooks_.maintained)
        hooks_.maintained(resource_.name, verdict, changes);
}

void Context::stop_maintenance(std::function<void()> stopped) {
    stopping_ = true;
    if (maintaining_)
        stopped_ = std::move(stopped);
    else
        stopped();
}

void Context::destroy(Done done) {
    caller_->client().end_resident(maintainer_);
    call_apart({.invocation = destroy_invocation(resource_),
                .resident = shared_,
                .ends_resident = true,
                .urgent = true},
               [done = std::move(done)](const Verdict& verdict, const Outcome&) { done(verdict); });
}

} // namespace sluarun::hres
