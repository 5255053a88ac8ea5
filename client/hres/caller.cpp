#include "client/hres/caller.hpp"

#include "protocol/base/text.hpp"

namespace sluarun::hres {
namespace {

struct RoundInProgress : std::enable_shared_from_this<RoundInProgress> {
    RoundInProgress(Round rules, Turn part, std::function<void(const Round&)> end)
        : round(std::move(rules)), turn(std::move(part)), over(std::move(end)) {}

    /// A loop, so that turns that answer at once do not pile up on the stack.
    void go_on() {
        while (const auto index = round.turn()) {
            is_inside_turn = true;
            turn(*index, [self = shared_from_this()](const Verdict& verdict) {
                self->round.record(verdict);
                if (!std::exchange(self->is_inside_turn, false))
                    self->go_on();
            });
            if (std::exchange(is_inside_turn, false))
                return;
        }
        over(round);
    }

    Round round;
    Turn turn;
    std::function<void(const Round&)> over;
    bool is_inside_turn = false;
};

Watcher output_only(const Watcher& watcher) {
    if (!watcher)
        return {};
    return [watcher](const Progress& progress) {
        if (std::holds_alternative<OutputRecord>(progress))
            watcher(progress);
    };
}

} // namespace

void run_in_order(Round round, Turn turn, std::function<void(const Round&)> over) {
    std::make_shared<RoundInProgress>(std::move(round), std::move(turn), std::move(over))->go_on();
}

Call call_for(const JobRecord& job, Invocation invocation) {
    const bool urgent = undoes(invocation.function);
    return {.invocation = std::move(invocation),
            .urgent = urgent,
            .job_id = job.job_id(),
            .sluid = job.sluid()};
}

Result<std::vector<Prep>> preps_in(std::string_view packed) {
    auto preps = unpack_preps(packed);
    if (!preps)
        return Error{"the prep list is unreadable: " + preps.error().message};
    return std::move(*preps).value_or(std::vector<Prep>());
}

void Caller::call(const std::string& resource, const Pairs& config, Call call, Judged done) {
    const std::string name = call.invocation.function;
    const Watcher watcher = options_.watch ? options_.watch(resource) : nullptr;
    if (watcher)
        watcher(CallStarted{name});
    const CallCallback ended = [self = shared_from_this(), resource, name, watcher,
                                done = std::move(done)](const Outcome& outcome) {
        Verdict verdict = judge(name, outcome);
        if (!verdict.ok()) {
            verdict.resource = resource;
            self->log(LogLevel::error, resource, formatted("{}: {}", name, verdict.message));
        }
        if (watcher)
            watcher(CallEnded{.function = name, .outcome = outcome});
        done(verdict, outcome);
    };

    const auto script = script_of(resource, config);
    if (!script)
        return ended(Outcome::of(Ending::load_failed, script.error().message));
    call.script = *script;
    client_.call(std::move(call), ended, output_only(watcher));
}

Verdict Caller::refuse(int code, const std::string& resource, std::string_view why) const {
    log(LogLevel::error, resource, why);
    return {code, resource, printable(why)};
}

void Caller::log(LogLevel level, std::string_view resource, std::string_view text) const {
    if (options_.log)
        options_.log(level, printable(formatted("HRES{}{}: {}", resource.empty() ? "" : " ",
                                                resource, text)));
}

} // namespace sluarun::hres
