#include "client/hres/controller.hpp"

#include "client/hres/context.hpp"
#include "client/hres/prerun_sequence.hpp"

#include <algorithm>

namespace sluarun::hres {
namespace {

constexpr std::string_view closed = "the contexts have not been created";

template <typename Callback>
Callback after_release(std::function<void()> release, Callback done) {
    return [release = std::move(release), done = std::move(done)](const auto& result) {
        release();
        done(result);
    };
}

} // namespace

std::shared_ptr<Controller> Controller::make(Client& client, Options options,
                                             MaintenanceHooks hooks) {
    return std::shared_ptr<Controller>(
        new Controller(std::make_shared<Caller>(client, std::move(options)), std::move(hooks)));
}

Controller::Controller(std::shared_ptr<Caller> caller, MaintenanceHooks hooks)
    : caller_(std::move(caller)), hooks_(std::move(hooks)) {}

void Controller::submit(bool exclusive, std::function<void(Release)> begin) {
    const std::lock_guard lock(mutex_);
    requests_.push_back({exclusive, std::move(begin)});
    caller_->client().after({}, std::bind_front(&Controller::admit, shared_from_this()));
}

/// A request's Release also keeps this object alive for as long as the request needs it.
void Controller::admit() {
    for (;;) {
        std::unique_lock lock(mutex_);
        if (requests_.empty() || (active_ > 0 && (exclusive_ || requests_.front().exclusive)))
            return;
        const QueuedRequest request = std::move(requests_.front());
        requests_.pop_front();
        lock.unlock();

        ++active_;
        exclusive_ = request.exclusive;
        request.begin([self = shared_from_this()] {
            if (--self->active_ == 0)
                self->caller_->client().after({}, std::bind_front(&Controller::admit, self));
        });
    }
}

void Controller::create_contexts(std::vector<Resource> resources,
                                 std::function<void(const Creation&)> done) {
    submit(true, [this, resources = std::move(resources), done = std::move(done)](Release release) {
        destroy([this, resources, done = after_release(std::move(release), done)](const Verdict&) {
            create(resources, done);
        });
    });
}

void Controller::create(std::vector<Resource> resources,
                        std::function<void(const Creation&)> done) {
    const Round round(function::create_context, resources.size());
    const auto disabled = std::make_shared<std::vector<std::string>>();
    auto turn = [this, resources = std::move(resources), disabled](std::size_t index, Done next) {
        const auto context = std::make_shared<Context>(caller_, resources[index], hooks_);
        context->create([this, context, disabled, next = std::move(next)](const Verdict& verdict) {
            if (!verdict.ok() && (!starts_disabled(verdict) || verdict.cancelled))
                return next(verdict);
            if (!verdict.ok()) {
                context->disable_layers();
                disabled->push_back(context->resource().name);
            }
            contexts_.push_back(context);
            next({});
        });
    };
    run_in_order(
        round, std::move(turn), [this, disabled, done = std::move(done)](const Round& over) {
            if (!over.result().ok())
                return destroy(
                    [done, failure = over.result()](const Verdict&) { done({failure}); });
            open_ = true;
            done({.disabled = *disabled}); // The host disables them before the first maintenance.
            for (const auto& context : contexts_)
                context->maintain();
        });
}

void Controller::destroy(Done done) {
    open_ = false;
    const Contexts contexts = std::exchange(contexts_, {});
    const auto unstopped = std::make_shared<std::size_t>(contexts.size() + 1);
    const auto stopped =
        std::make_shared<std::function<void()>>([contexts, unstopped, done = std::move(done)] {
            if (--*unstopped == 0)
                run_in_order(
                    Round(function::destroy_context, contexts.size()),
                    [contexts](std::size_t index, Done next) {
                        contexts[index]->destroy(std::move(next));
                    },
                    [done](const Round& over) { done(over.result()); });
        });
    for (const auto& context : contexts)
        context->stop_maintenance([stopped] { (*stopped)(); });
    (*stopped)();
}

void Controller::stop(Done done) {
    submit(true, [this, done = std::move(done)](Release release) {
        stop_ = [this, done = after_release(std::move(release), done)] { destroy(done); };
        stop_if_idle();
    });
}

void Controller::stop_if_idle() {
    const auto has_ended = [](const auto& start) { return start.second->has_ended(); };
    if (stop_ && std::ranges::all_of(starts_, has_ended))
        std::exchange(stop_, nullptr)();
}

void Controller::validate(std::string resource, Pairs arguments, Done done) {
    submit(false, [this, resource = std::move(resource), arguments = std::move(arguments),
                   done = std::move(done)](Release release) {
        const Done answer = after_release(std::move(release), done);
        const auto context = context_of(resource);
        if (!context)
            return answer(open_ ? Verdict{} : caller_->refuse(code::remote_fail, resource, closed));
        context->call_shared({.invocation = validate_invocation(context->resource(), arguments)},
                             [answer](const Verdict& verdict, const Outcome&) { answer(verdict); });
    });
}

void Controller::prerun(JobRecord job, std::vector<Prep> preps, Prepared done,
                        Prepared async_done) {
    submit(false, [this, job = std::move(job), preps = std::move(preps), done = std::move(done),
                   async_done = std::move(async_done)](Release release) {
        const Prepared answer = after_release(std::move(release), done);
        const std::uint32_t job_id = job.job_id();
        if (!open_ || is_starting(job_id))
            return answer({caller_->refuse(code::remote_fail, "",
                                           open_ ? "the job's last pre-run has not ended" : closed),
                           pack_preps({})});

        const auto start = starts_[job_id] = std::make_shared<PrerunSequence>(job);
        for (const auto& context : contexts_)
            for (const Prep& prep : preps)
                if (prep.name == context->resource().name)
                    start->add(context, prep, caller_->plugin_id());
        start->run({answer, async_done,
                    std::bind_front(&Controller::start_ended, shared_from_this(), job_id)});
    });
}

bool Controller::is_starting(std::uint32_t job_id) const {
    const auto start = starts_.find(job_id);
    return start != starts_.end() && !start->second->has_ended();
}

/// The start is forgotten behind the requests that the host made before it had the last payloads.
void Controller::start_ended(std::uint32_t job_id) {
    submit(false, [this, job_id](const Release& release) {
        if (!is_starting(job_id))
            starts_.erase(job_id);
        release();
    });
    stop_if_idle();
}

void Controller::revoke(JobRecord job, std::string packed_preps, Done done) {
    undo(function::revoke, std::move(job), std::move(packed_preps), std::move(done));
}

void Controller::epilog(JobRecord job, std::string packed_preps, Done done) {
    undo(function::epilog, std::move(job), std::move(packed_preps), std::move(done));
}

void Controller::undo(std::string_view function, JobRecord job, std::string packed_preps,
                      Done done) {
    submit(false, [this, function, job = std::move(job), packed = std::move(packed_preps),
                   done = std::move(done)](Release release) {
        const Done answer = after_release(std::move(release), done);
        auto preps = preps_in(packed);
        if (!preps || (!open_ && !preps->empty()))
            return answer(caller_->refuse(code::error, "", preps ? closed : preps.error().message));

        const auto undo_all = [this, function, job, answer](std::vector<Prep> owed) {
            std::vector<Allocation> allocations;
            for (Prep& prep : owed)
                if (auto context = context_of(prep.name))
                    allocations.push_back({std::move(context), std::move(prep)});
                else
                    caller_->log(LogLevel::debug, prep.name, "skipped: it has no context any more");
            undo_allocations(function, job, std::move(allocations), answer);
        };
        // The host's copy is behind while pre-runs deliver.
        const auto start = starts_.find(job.job_id());
        if (start != starts_.end() && start->second->sluid() == job.sluid())
            start->second->overtake(undo_all);
        else
            undo_all(*std::move(preps));
    });
}

std::shared_ptr<Context> Controller::context_of(std::string_view resource) const {
    const auto found = std::ranges::find_if(
        contexts_, [&](const auto& context) { return context->resource().name == resource; });
    return found == contexts_.end() ? nullptr : *found;
}

} // namespace sluarun::hres
