#include "client/hres/prerun_sequence.hpp"

#include "protocol/base/mapped.hpp"

namespace sluarun::hres {

void undo_allocations(std::string_view function, const JobRecord& job,
                      std::vector<Allocation> allocations, Done done) {
    const Round round(function, allocations.size());
    auto turn = [function, job, allocations = std::move(allocations)](std::size_t index,
                                                                      Done next) {
        const auto& [context, prep] = allocations[index];
        context->call_shared(
            call_for(job, controller_invocation(function, context->resource(), job, prep)),
            [next = std::move(next)](const Verdict& verdict, const Outcome&) { next(verdict); });
    };
    run_in_order(round, std::move(turn),
                 [done = std::move(done)](const Round& over) { done(over.result()); });
}

void PrerunSequence::add(std::shared_ptr<Context> context, Prep prep, std::uint32_t plugin_id) {
    prep.config = context->resource().config;
    prep.plugin_id = plugin_id;
    prep.payload.clear();
    prep.async_running = false;
    allocations_.push_back({std::move(context), std::move(prep)});
}

void PrerunSequence::run(Answers answers) {
    answers_ = std::move(answers);
    const auto self = shared_from_this();
    run_in_order(Round(function::prerun, allocations_.size()),
                 std::bind_front(&PrerunSequence::prerun, self), [this, self](const Round& over) {
                     if (over.result().ok())
                         return answer({});
                     failed_ = overtaken_ = true;
                     std::vector<Allocation> owed = allocations_;
                     owed.resize(over.to_revoke());
                     undo_allocations(function::revoke, job_, std::move(owed),
                                      [self, failure = over.result()](const Verdict&) {
                                          self->answer(failure);
                                      });
                 });
}

void PrerunSequence::prerun(std::size_t index, Done next) {
    allocations_[index].context->call_shared(
        call_of(function::prerun, index),
        [this, index, next = std::move(next)](const Verdict& verdict, const Outcome& outcome) {
            allocations_[index].prep.payload = payload_of(outcome);
            if (defines_async_prerun(outcome))
                async_prerun(index);
            next(verdict);
        });
}

void PrerunSequence::async_prerun(std::size_t index) {
    Call call = call_of(function::async_prerun, index);
    allocations_[index].prep.async_running = async_begun_ = true;
    ++async_calls_;
    auto delivered = [this, self = shared_from_this(), index](const Verdict& verdict,
                                                              const Outcome& outcome) {
        --async_calls_;
        if (!overtaken_) {
            Prep& prep = allocations_[index].prep;
            prep.async_running = false;
            if (!payload_of(outcome).empty())
                prep.payload = payload_of(outcome);
            if (async_verdict_.ok())
                async_verdict_ = verdict;
        }
        report_end();
    };
    allocations_[index].context->call_apart(std::move(call), std::move(delivered));
}

void PrerunSequence::answer(const Verdict& verdict) {
    answers_.prepared({verdict, packed(), async_begun_});
    answered_ = true;
    for (Undo& undo : std::exchange(early_undos_, {}))
        overtake(std::move(undo));
    report_end();
}

void PrerunSequence::report_end() {
    if (!has_ended())
        return;
    const Answers answers = std::exchange(answers_, {});
    if (async_begun_)
        answers.async_done(overtaken_ ? Preparation{.preps = pack_preps({}), .dropped = true}
                                      : Preparation{async_verdict_, packed()});
    answers.ended();
}

void PrerunSequence::overtake(Undo undo) {
    if (!answered_)
        return early_undos_.push_back(std::move(undo));
    overtaken_ = true;
    undo(failed_ ? std::vector<Prep>() : preps());
}

Call PrerunSequence::call_of(std::string_view function, std::size_t index) const {
    const auto& [context, prep] = allocations_[index];
    return call_for(job_, controller_invocation(function, context->resource(), job_, prep));
}

std::vector<Prep> PrerunSequence::preps() const {
    return mapped(allocations_, &Allocation::prep);
}

std::string PrerunSequence::packed() const {
    return pack_preps(failed_ || allocations_.empty() ? PrepList() : preps());
}

} // namespace sluarun::hres
