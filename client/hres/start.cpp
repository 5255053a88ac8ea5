#include "client/hres/start.hpp"

namespace sluarun::hres {

void undo_shares(std::string_view function, const JobRecord& job, std::vector<Share> shares,
                 Done done) {
    const Round round(function, shares.size());
    auto turn = [function, job, shares = std::move(shares)](std::size_t index, Done next) {
        const auto& [context, prep] = shares[index];
        context->call_shared(
            call_for(job, controller_invocation(function, context->resource(), job, prep)),
            [next = std::move(next)](const Verdict& verdict, const Outcome&) { next(verdict); });
    };
    play(round, std::move(turn),
         [done = std::move(done)](const Round& over) { done(over.result()); });
}

void Start::add(std::shared_ptr<Context> context, Prep prep, std::uint32_t plugin_id) {
    prep.config = context->resource().config;
    prep.plugin_id = plugin_id;
    prep.payload.clear();
    prep.async_running = false;
    shares_.push_back({std::move(context), std::move(prep)});
}

void Start::run(Answers answers) {
    answers_ = std::move(answers);
    const auto self = shared_from_this();
    play(Round(function::prerun, shares_.size()), std::bind_front(&Start::prerun, self),
         [this, self](const Round& over) {
             if (over.result().ok())
                 return answer({});
             failed_ = overtaken_ = true;
             std::vector<Share> owed = shares_;
             owed.resize(over.to_revoke());
             undo_shares(
                 function::revoke, job_, std::move(owed),
                 [self, failure = over.result()](const Verdict&) { self->answer(failure); });
         });
}

void Start::prerun(std::size_t index, Done next) {
    shares_[index].context->call_shared(
        call_of(function::prerun, index),
        [this, index, next = std::move(next)](const Verdict& verdict, const Outcome& outcome) {
            shares_[index].prep.payload = payload_of(outcome);
            if (defines_async_prerun(outcome))
                async_prerun(index);
            next(verdict);
        });
}

void Start::async_prerun(std::size_t index) {
    Call call = call_of(function::async_prerun, index);
    shares_[index].prep.async_running = async_begun_ = true;
    ++async_calls_;
    auto delivered = [this, self = shared_from_this(), index](const Verdict& verdict,
                                                              const Outcome& outcome) {
        --async_calls_;
        if (!overtaken_) {
            Prep& prep = shares_[index].prep;
            prep.async_running = false;
            if (!payload_of(outcome).empty())
                prep.payload = payload_of(outcome);
            if (async_verdict_.ok())
                async_verdict_ = verdict;
        }
        report_end();
    };
    shares_[index].context->call_apart(std::move(call), std::move(delivered));
}

void Start::answer(const Verdict& verdict) {
    answers_.prepared({verdict, packed(), async_begun_});
    answered_ = true;
    for (Undo& undo : std::exchange(early_undos_, {}))
        overtake(std::move(undo));
    report_end();
}

void Start::report_end() {
    if (!has_ended())
        return;
    const Answers answers = std::exchange(answers_, {});
    if (async_begun_)
        answers.async_done(overtaken_ ? Preparation{.preps = pack_preps({}), .dropped = true}
                                      : Preparation{async_verdict_, packed()});
    answers.ended();
}

void Start::overtake(Undo undo) {
    if (!answered_)
        return early_undos_.push_back(std::move(undo));
    overtaken_ = true;
    undo(failed_ ? std::vector<Prep>() : preps());
}

Call Start::call_of(std::string_view function, std::size_t index) const {
    const auto& [context, prep] = shares_[index];
    return call_for(job_, controller_invocation(function, context->resource(), job_, prep));
}

std::vector<Prep> Start::preps() const {
    std::vector<Prep> preps;
    preps.reserve(shares_.size());
    for (const Share& share : shares_)
        preps.push_back(share.prep);
    return preps;
}

std::string Start::packed() const {
    return pack_preps(failed_ || shares_.empty() ? PrepList() : preps());
}

} // namespace sluarun::hres
